PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: verify prove test lint floors newest benchmark docs

verify: $(INSTALLED)
	$(BIN)/convcost verify $(ARGS)

prove: $(INSTALLED)
	.ci/install coq
	$(BIN)/convcost verify --prove $(ARGS)

test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

floors newest: $(INSTALLED)
	PYTHON=$(BIN)/python .ci/versions $@ $(ARGS)

benchmark: $(INSTALLED)
	$(BIN)/pytest tests/benchmarks $(ARGS)

# Every warning is an error, so a link to a missing page, heading or file fails the build.
docs: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt furo myst-parser sphinx
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . site
	cp site/README.html site/index.html
	@echo "Open site/index.html"

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train,cluster,dev]"
	touch $@
