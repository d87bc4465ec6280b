PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# DATA names a folder of reference data; the tests that need it are skipped without it.
PYTEST = $(BIN)/pytest $(if $(DATA),--data=$(DATA))
# Every kernel set that this CPU can run.
KERNEL_SETS = $$($(BIN)/python -P -c 'from fastfit._kernels.dispatch import *; print(*KERNEL_SETS)')
SOURCES := pyproject.toml setup.py $(shell find fastfit -type f ! -name '*.so' ! -name '*.pyc')

.PHONY: demo test lint bench sweep sanitize wheels emulated clean

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py

test: $(VENV)/installed $(VENV)/extra-test
	set -e; for kernels in $(KERNEL_SETS); do FASTFIT_KERNELS=$$kernels $(PYTEST) -n auto $(ARGS); done
	cd $(VENV) && bin/stubtest fastfit --mypy-config-file $(CURDIR)/pyproject.toml \
		--allowlist $(CURDIR)/tests/stubtest.txt --ignore-unused-allowlist

lint: $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $$(find fastfit tests -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy

bench: $(VENV)/installed $(VENV)/extra-bench
	$(PYTEST) bench -q --benchmark-quiet --benchmark-columns=min $(ARGS)

sweep: $(VENV)/installed $(VENV)/extra-bench
	$(BIN)/python bench/sweep.py $(ARGS)
	FASTFIT_KERNELS=baseline $(BIN)/python bench/sweep.py $(ARGS)

sanitize: $(VENV)/extra-test
	.ci/sanitize $(BIN)/python $(if $(DATA),--data=$(DATA)) $(ARGS)

# PYTHONS names the interpreters to build for; by default, every supported one on the machine.
wheels: $(VENV)/extra-wheels
	PATH="$(abspath $(BIN)):$$PATH" .ci/wheels all $(PYTHONS)

emulated: $(VENV)/extra-wheels
	PATH="$(abspath $(BIN)):$$PATH" .ci/wheels emulated

clean:
	rm -rf $(VENV) build dist *.egg-info
	find fastfit -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile .
	touch $@

# An extra's packages alone, so that adding them does not compile fastfit again.
$(VENV)/extra-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c "import tomllib; p = tomllib.load(open('$<', 'rb'))['project']; \
		print(*p['dependencies'], *p['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/python -m pip install --quiet -r $@.txt
	touch $@
