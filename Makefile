PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
SOURCE ?= demo
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check --constraint $(CONSTRAINTS)
KERNELS := $(shell grep -rl --include='*.py' '^[\#] cython:' engine) $(shell find engine -name '*.pxd')

.PHONY: demo run test bench check theory

# SOURCE reaches the shell as a variable, so a name or URL with quotes or a password is neither run nor echoed.
export FOVEAL_SOURCE = $(value SOURCE)
unexport SOURCE

demo: $(VENV)/installed
	$(BIN)/foveal-hub demo "$$FOVEAL_SOURCE"

run: $(VENV)/installed
	$(BIN)/foveal run "$$FOVEAL_SOURCE"

test: $(VENV)/installed $(VENV)/tools
	$(BIN)/pytest -n 2 --dist loadfile $(TESTS)

bench: $(VENV)/installed $(VENV)/tools
	$(BIN)/python -m benchmarks $(ONLY)

# mypy and import-linter need the three folders laid out as they are when installed.
check: $(VENV)/installed $(VENV)/tools
	mkdir -p build/typing/foveal
	for part in engine device hub; do ln -sfn ../../../$$part build/typing/foveal/$$part; done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=build/typing $(BIN)/lint-imports --no-cache

theory: $(VENV)/installed
	$(BIN)/python -m foveal.engine.logic.rebuild

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml setup.py $(CONSTRAINTS) $(KERNELS) | $(BIN)/python
	@echo "Installing Foveal and compiling its kernels. This takes a minute or two."
	$(INSTALL) --editable '.[hub]'
	@touch $@

# picamera2 cannot run off a Pi. The tests use its real signatures.
$(VENV)/tools: requirements-dev.txt $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) --requirement requirements-dev.txt
	$(INSTALL) --no-deps picamera2==0.3.38
	@touch $@
