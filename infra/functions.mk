# What `sam build` calls for each zip function in template.yaml. It sets
# ARTIFACTS_DIR, and does not say which processor the template chose.

# linux-build PROCESSOR is the start of a go build for arm64 or x86_64.
linux-build = CGO_ENABLED=0 GOOS=linux GOARCH=$(subst x86_64,amd64,$(1)) $(GOBUILD) -trimpath -tags lambda.norpc
artifacts = $(or $(ARTIFACTS_DIR),$(error set ARTIFACTS_DIR))

# make deploy knows the processor, and sets LAMBDA_ARCH. For `sam build` by hand, the
# function is built for both, behind a script that starts the right one.
ifdef LAMBDA_ARCH
bootstrap = $(call linux-build,$(LAMBDA_ARCH)) -o '$(artifacts)/bootstrap' ./functions/$(1)
else
define bootstrap
$(call linux-build,arm64) -o '$(artifacts)/bootstrap-aarch64' ./functions/$(1)
$(call linux-build,x86_64) -o '$(artifacts)/bootstrap-x86_64' ./functions/$(1)
cp infra/bootstrap '$(artifacts)/bootstrap'
endef
endif

.PHONY: build-IngestFunction build-DeadLetterFunction build-SweeperFunction build-SealerFunction

build-IngestFunction:
	$(call bootstrap,ingest)

build-DeadLetterFunction:
	$(call bootstrap,deadletter)

build-SweeperFunction:
	$(call bootstrap,sweeper)

build-SealerFunction:
	$(call bootstrap,sealer)
