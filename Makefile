PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# The editable install links each file, so it is redone when the list of files changes.
FILES := $(shell find conf core jobs native udfs -type f ! -name '*.pyc' | sort | cksum | cut -d' ' -f1)
INSTALLED := .venv/installed-$(FILES)
RUNNABLE := .venv/runnable-$(FILES)
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
EDITABLE := --reinstall-package habitus --config-settings-package habitus:editable_mode=strict

.PHONY: demo quick test lint bench docs install java pins

demo: $(RUNNABLE)  ## A synthetic city through every job
	$(BIN)/habitus demo

quick: install  ## The suite on the embedded engine alone, with no Java
	$(BIN)/pytest -q --numprocesses 2

test: quick java  ## That, and then the comparison of the engines and the tests of Spark itself
	HABITUS_ENGINE=spark $(BIN)/pytest -q -m spark

lint: install  ## ruff, mypy and the import rule
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install java  ## The measurements of docs/performance.md; ONLY=name picks one
	$(INSTALL) --requirement pyproject.toml --extra bench
	$(BIN)/python -m benchmarks $(ONLY)

docs: install  ## Rewrite the reference pages from their declarations
	$(BIN)/python tools/reference.py

pins: $(BIN)/uv  ## Pin the newest versions that fit pyproject.toml
	$(BIN)/uv pip compile --quiet --all-extras --universal --upgrade \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

install: $(INSTALLED)

java:
	@sh tools/ensure-java.sh

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# habitus alone, without the tools that test it.
$(RUNNABLE): pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable . $(EDITABLE)
	@rm -f .venv/runnable-*
	@touch $@

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable '.[dev]' $(EDITABLE)
	@rm -f .venv/installed-* .venv/runnable-*
	@touch $@ $(RUNNABLE)

# ---- Deployment. The checks take minutes and make environments of their own, so `make test` skips them.

.PHONY: dist env check-install check-cluster check-connect check-airflow

dist: $(BIN)/uv  ## The wheel and the sdist, in dist/
	rm -rf dist/habitus-*.whl dist/habitus-*.tar.gz
	$(BIN)/uv build --quiet

env: dist  ## dist/habitus-env.tar: what executors need beside Spark, for this platform and Python
	rm -rf build/env
	$(INSTALL) --compile-bytecode --target build/env --link-mode copy dist/habitus-*.whl
	rm -rf build/env/pyspark* build/env/py4j* build/env/pysail* build/env/deltalake*
	cd build/env && tar -cf ../../dist/habitus-env.tar *

check-install check-airflow: dist
check-cluster: env
check-install check-cluster check-connect check-airflow: install java
	$(BIN)/pytest -q tests/deployment/check_$(@:check-%=%).py
