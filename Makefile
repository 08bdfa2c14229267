PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
SOURCE ?= demo
BIN = $(VENV)/bin
KERNELS := $(shell grep -rl --include='*.py' '^\# cython:' engine) $(shell find engine -name '*.pxd')

.PHONY: run test check bench

run: $(VENV)/installed
	$(BIN)/foveal run '$(SOURCE)'

test: $(VENV)/installed
	$(BIN)/pytest -n 2 --dist loadfile $(TESTS)

bench: $(VENV)/installed
	$(BIN)/python -m benchmarks $(ONLY)

# mypy and import-linter need the three folders laid out as they are when installed.
check: $(VENV)/installed
	mkdir -p build/typing/foveal
	for part in engine device hub; do ln -sfn ../../../$$part build/typing/foveal/$$part; done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=build/typing $(BIN)/lint-imports --no-cache

$(VENV)/installed: pyproject.toml setup.py $(CONSTRAINTS) $(KERNELS)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint $(CONSTRAINTS) --editable '.[hub,test,check]'
	$(BIN)/pip install --quiet --no-deps picamera2==0.3.38  # for its signatures; it cannot run off a Pi
	touch $@
