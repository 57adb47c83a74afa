# The emulator: see docs/aws/emulator.md. The Makefile includes this from the root.

EMULATOR = .local/emulator

.PHONY: local-up local-down emulator test-large bench-emulator

emulator:
	CGO_ENABLED=0 go build -C localstack -o ../$(EMULATOR) ./cmd/emulator

local-up: build emulator ## Start the emulator, with the matter aws://local (ENDPOINT=URL, PARAMETERS="Name=value ...")
	@$(EMULATOR) $(if $(ENDPOINT),-endpoint '$(ENDPOINT)') $(addprefix -set ,$(PARAMETERS)) up

local-down: ## Stop the emulator and discard its data
	@if [ -x $(EMULATOR) ]; then $(EMULATOR) down; else echo "The emulator is not running."; fi

test-large: ## Send a 1 GB archive and 1,000 small files through the emulator, and kill the task
	CGO_ENABLED=0 CUSTODY_TEST_LARGE=1 go test -C localstack -count=1 -timeout 60m -v -run TestLongLane ./e2e

bench-emulator: ## Time ranged reads with and without 30 ms on each request
	CGO_ENABLED=0 go test -C localstack -run '^$$' -bench . -benchtime 3x ./conformance
