export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo development)
GOBUILD := go build -ldflags '-s -w -X custody/shared/release.version=$(VERSION)'
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
MODULES := . localstack
PLATFORMS ?= $(foreach system,linux windows darwin,$(system)/amd64 $(system)/arm64)

.PHONY: build install dist test test-race simulate fuzz bench lint clean

build:
	$(GOBUILD) -o bin/custody ./cmd/custody

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/custody '$(DESTDIR)$(PREFIX)/bin/custody'
	@echo 'Installed $(PREFIX)/bin/custody'

dist:
	tools/dist '$(VERSION)' $(PLATFORMS)

test:
	go test -timeout 40m ./...
	@# Go's test cache cannot see the template and the programs that these tests run.
	go test -C localstack -count=1 -timeout 40m ./...

# The race detector needs a C compiler, and is ten times slower, so it gets the packages
# whose goroutines share state, and fewer seeds.
RACY := $(addprefix ./shared/,backend/ledger backend/ledger/memledger backend/ledger/sqlite backend/queue/memqueue \
	backend/store/folder backend/store/memstore backend/store/packed backend/store/spool backend/metrics \
	extract/subprocess intake/upload internal/sqlitedb matter/embedded audit/seal)

test-race: export CGO_ENABLED := 1
test-race:
	go test -race -timeout 30m $(RACY)
	go test -race -timeout 30m ./shared/pipeline -seeds 10
	go test -race -timeout 30m ./shared/extract/disk -run E01

simulate:
	go test -timeout 0 -run 'TestSimulation(OfASet)?$$' ./shared/pipeline -seeds 10000

fuzz:
	tools/fuzz

bench: build
	go run ./tools/bench $(BENCH)

# golangci-lint's cache keeps each finding's absolute path. Shared with a checkout that
# has since been removed, it reports findings whose nolint comments it cannot read.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.local/lint-cache
lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go run ./tools/ifheaders .
	set -e; for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run --allow-serial-runners); done
	infra/lint-template

clean:
	rm -rf bin dist

-include localstack/*.mk infra/*.mk tools/*.mk
