PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)
ALSO_ON_WINDOWS := tests/cli/test_wildcards.py tests/data/faces/test_cascade.py tests/engine/test_held_files.py \
	tests/verbs/test_other_systems.py tests/verbs/test_predict_video.py

.PHONY: demo studio test test-slow test-cuda test-windows test-arm test-wheels lint docs notebooks catalogue messages saved-runs

demo: .venv/installed
	$(BIN)/hornbook train gpt --time 30s --out $(DEMO)
	$(BIN)/hornbook generate $(DEMO) --prompt "The "
	@echo "Report: $(abspath $(DEMO))/report.html"

studio: .venv/installed
	$(BIN)/hornbook studio

test: .venv/installed-dev
	$(BIN)/python -m compileall -q -j 2 src
	$(BIN)/pytest -q --numprocesses 2 --dist loadgroup

test-slow: .venv/installed-dev
	$(BIN)/pytest -q tests/slow
	$(BIN)/pytest -q -m slow

test-cuda: .venv/installed-dev
	HORNBOOK_TEST_CUDA=1 $(BIN)/pytest -q -m "" tests/contract tests/slow/test_cuda.py

test-windows:
	tests/windows/wine.sh -q tests/windows $(ALSO_ON_WINDOWS)

test-arm:
	tests/arm/qemu.sh -q tests/kernels

test-wheels: .venv/installed-dev
	$(BIN)/pytest -q tests/slow/test_wheels.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/installed-dev
	$(BIN)/mkdocs build
	@echo "The site is in site/. To browse and search it, run: $(BIN)/mkdocs serve"

notebooks: .venv/installed-dev
	$(BIN)/python docs/notebooks.py build/notebooks

catalogue: .venv/installed
	$(BIN)/python docs/catalogue.py > docs/reference/catalogue.md

messages: .venv/installed-dev
	$(BIN)/python translations/update.py

saved-runs: .venv/installed-dev
	$(BIN)/python tests/verbs/save_runs.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
