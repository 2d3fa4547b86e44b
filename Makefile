EXPERIMENT ?= quick
RESULTS ?= results/latest
SCALE ?= reduced
PYTHON ?= python3
# With LOCK= a new .venv gets the newest versions that pyproject.toml allows.
LOCK = requirements.lock

BIN := .venv/bin
INSTALLED := .venv/installed
INSTALLED_DEV := .venv/installed-dev

# Through the environment, a path stays text whatever it holds.
override EXPERIMENT := $(value EXPERIMENT)
override RESULTS := $(value RESULTS)
export EXPERIMENT RESULTS SCALE LOCK SHARD

.PHONY: help lab box run report down clean docs lock bench bench-calibration lint test-fast test test-kvm test-full test-shard test-status
.NOTPARALLEL:

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-17s %s\n", $$1, $$2 }' Makefile
	@echo "EXPERIMENT= takes a shipped name or a path (default quick). RESULTS= takes a folder."
	@echo "SCALE=full runs a study at its own sizes."

lab: $(INSTALLED) ## Install what the experiment needs, and build and start its VMs
	@$(BIN)/cryptbench up "$$EXPERIMENT" --scale "$$SCALE"

box: $(INSTALLED) ## Pack the image as a box, for `vagrant up` in vagrant/
	@$(BIN)/cryptbench box "$$EXPERIMENT" --scale "$$SCALE"

run: $(INSTALLED) ## Run the experiment and write its results folder
	@$(BIN)/cryptbench run "$$EXPERIMENT" --scale "$$SCALE"

report: $(INSTALLED) ## Rewrite the summary and the report of the latest run
	@$(BIN)/cryptbench report "$$RESULTS"

down: $(INSTALLED) ## Remove the machines and their disks
	@$(BIN)/cryptbench down

clean: ## Also remove .venv and build files. Results and cached images stay
	@if [ -e $(INSTALLED) ]; then $(BIN)/cryptbench down; fi
	rm -rf .venv dist .hypothesis .mypy_cache .pytest_cache .ruff_cache

docs: $(INSTALLED) ## Rewrite the two reference pages in docs/ from the source
	$(BIN)/python -m cryptbench.experiment.writing.reference >docs/reference.md
	$(BIN)/python -m cryptbench.report.answer.model >docs/answer.schema.json
	$(BIN)/python scripts/plugin_reference.py >docs/plugin-reference.md

lock: ## Rewrite requirements.lock with the newest versions that pyproject.toml allows
	@sh scripts/lock.sh $(PYTHON) >requirements.lock.new
	@mv requirements.lock.new requirements.lock

bench: $(INSTALLED_DEV) ## Time a fresh clone, a run and a report, beside earlier releases
	@$(BIN)/python -m bench.turnaround

bench-calibration: $(INSTALLED_DEV) ## Set the counted clock beside this machine's real CPU
	@$(BIN)/python -m bench.calibration results/calibration

lint: $(INSTALLED_DEV) ## Run ruff, import-linter and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

test-fast: $(INSTALLED_DEV) ## Run the quick tests, which need no VM and no other program
	$(BIN)/pytest -q -n auto --dist worksteal -m "not (tools or vm or lengthy or full)"

test: lint ## Run the linters and the tests, with a real build, boot, run and teardown
	$(BIN)/pytest -q -n 3 --dist loadgroup -m "not full" --durations=10

test-full: lint ## Also run the slow suites
	$(BIN)/pytest -q -n 3 --dist loadgroup --durations=20

test-shard: $(INSTALLED_DEV) $(if $(filter default,$(SHARD)),lint) ## Run one part of test-full: SHARD=NAME
	@$(BIN)/python -m tests.shards "$$SHARD"

test-status: $(INSTALLED_DEV) ## List the shards, and show which have passed on this commit
	@$(BIN)/python -m tests.shards

test-kvm: $(INSTALLED_DEV) ## Run only the tests of KVM and passthrough, if need be in an emulated host
	$(BIN)/pytest -v tests/kvm --durations=0

$(INSTALLED): pyproject.toml $(LOCK)
	@sh scripts/make-venv.sh $(PYTHON) --editable .
	@touch $@

$(INSTALLED_DEV): pyproject.toml $(LOCK)
	@sh scripts/make-venv.sh $(PYTHON) --editable '.[dev]'
	@touch $(INSTALLED) $@
