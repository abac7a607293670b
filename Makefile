PYTHON ?= python3
BIN := .venv/bin
DEMO_REPRO := scenarios/gsd/held/repros/equivalence-3f1804b850b8.toml
DEMO_FINDING := a661ddfa3c33
READY := .venv/.ready
# The tests start Python hundreds of times, and each start would compile loopwalk again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo validate test lint unit qa

demo: $(READY)
	$(BIN)/loopwalk run gsd full-loop mutation-empty $(DEMO_REPRO) --html .loopwalk/demo.html
	@printf '\nThe held violations are real defects of GSD. They are known, so the run passed. A mutation showed this one:\n\n'
	$(BIN)/loopwalk show $(DEMO_FINDING)
	@printf '\nTo see every step, open .loopwalk/demo.html in a browser.\n'

validate: $(READY)
	$(BIN)/loopwalk validate $(ARGS)

# In one session no core waits for a lane's last test, and the lanes share their fixtures and results.
test: lint
	$(BIN)/pytest -q -n 4 --dist worksteal -m "qa or not qa"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Many tests wait on a child, so a third worker keeps two cores busy.
unit: $(READY)
	$(BIN)/pytest -q -n 3 --dist worksteal

qa: $(READY)
	$(BIN)/pytest -q -n 3 -m qa --dist loadgroup

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
