BIN := .venv/bin
export FLEET_PEERS ?= $(CURDIR)/.peers

# tests/conftest.py makes the groups, and puts the long ones first.
GROUPS_IN_ORDER := --dist loadgroup --no-loadscope-reorder

.PHONY: demo test peers exhaustive containers peer-setup peer-installs lint schemas setup

demo: setup ## Take the example brief to a merged, browser-verified service
	@# It runs only Fleet's own code, so it goes ahead on a machine that has no sandbox.
	$(BIN)/python -m fleet.sandbox.kinds || export FLEET_SANDBOX="$${FLEET_SANDBOX:-off}"; \
	FLEET_HOME="$${FLEET_HOME:-.fleet}" $(BIN)/fleet run --config examples/fleet.toml examples/taskboard

setup:
	@bash scripts/setup.sh demo

test: ## Everything that needs no more than Redis, Node and Chromium
	@bash scripts/setup.sh test
	$(BIN)/pytest -q -n 3 $(GROUPS_IN_ORDER) -m "not peer and not exhaustive"

peers: peer-setup ## The long tests, and those against PostgreSQL, agent CLIs, Backstage and Gitea
	@# Many of these tests wait, so two cores have room for four.
	$(BIN)/pytest -q -n 4 $(GROUPS_IN_ORDER) --durations 20 -m "peer and not exhaustive"

exhaustive: peer-setup ## The cases of long matrices that CI has no time for
	$(BIN)/pytest -q -n 3 --dist worksteal -m exhaustive

containers: ## Build the image and run compose.yaml, with Docker or else Podman; not in CI
	@bash scripts/setup.sh test
	bash scripts/containers/run.sh

peer-setup:
	@bash scripts/setup.sh peers
	@$(MAKE) --no-print-directory peer-installs

peer-installs:
	for script in scripts/peers/*.sh; do bash "$$script" || exit; done

lint:
	@bash scripts/setup.sh test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: setup ## Regenerate schemas/ and the manual's reference from the code
	$(BIN)/python scripts/schemas.py
	$(BIN)/python scripts/reference.py
	$(BIN)/python -m tests.sandbox.contract
