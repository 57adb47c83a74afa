# Athena: see docs/aws/athena.md.

# A conda environment with trino-server and duckdb-cli. It is made if it is absent.
ENGINES ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/custody-ci/engines-trino-434

.PHONY: athena test-athena

athena: ## Write the manifest's columns and infra/athena/*.sql into template.yaml
	go run ./infra/athena

test-athena: ## Run every named query on Trino and DuckDB, over an export from the emulator
	@infra/test-athena '$(ENGINES)'
