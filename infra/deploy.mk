# Deploying: see docs/aws/deploy.md.

ARCH ?= arm64

.PHONY: deploy smoke image-programs test-image test-arm64

deploy: ## Build and deploy a matter's stack on AWS (MATTER=acme)
	@VERSION='$(VERSION)' infra/deploy "$$MATTER"

smoke: build ## Check a throwaway stack on made-up files (MATTER=trial, ITEMS=2000)
	@go run ./tools/smoke $(if $(ITEMS),-items '$(ITEMS)') "$$MATTER"

# The context of infra/Dockerfile.
image-programs:
	$(call linux-build,$(ARCH)) -o dist/image/ ./functions/longtask ./functions/ocr ./functions/redact
	GOOS=linux tools/licences dist/image/licenses ./functions/longtask ./functions/ocr ./functions/redact

test-image: ## Build the image with buildah, and run the long task, OCR and redaction from it (as root)
	@infra/test-image

test-arm64: build ## Run the arm64 build under qemu, and compare its rows with this machine's
	@infra/test-arm64

.PHONY: cost

cost: ## Measure a bill in the emulator, and print the tables of docs/cost.md (MAILS=5000)
	go test -C localstack -tags cost -count=1 -timeout 60m -v -run TestBill ./e2e $(if $(MAILS),-mails '$(MAILS)')
