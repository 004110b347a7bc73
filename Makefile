BIN := .venv/bin
export FLEET_PEERS ?= $(CURDIR)/.peers

.PHONY: demo test peers lint schemas setup

demo: setup ## Take the example brief to a merged, browser-verified service
	FLEET_HOME="$${FLEET_HOME:-.fleet}" $(BIN)/fleet run --config examples/fleet.toml examples/taskboard

setup:
	@bash scripts/setup.sh demo

test: ## Everything that needs no more than Redis, Node and Chromium
	@bash scripts/setup.sh test
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not peer"

peers: ## The long tests, and those against PostgreSQL, agent CLIs, Backstage and Gitea
	@bash scripts/setup.sh peers
	for script in scripts/peers/*.sh; do bash "$$script" || exit; done
	$(BIN)/pytest -q -n 2 --dist worksteal -m peer

lint:
	@bash scripts/setup.sh test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: setup ## Regenerate schemas/ from the models
	$(BIN)/python scripts/schemas.py
