PYTHON ?= python3
TORCH = torch==2.13.0
SENTENCE ?= Laura Vidal told the mayor of Oslo about the Bank of Peru.

# PyTorch is installed uncompiled, and each of the tests' processes would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test chromium

demo: .venv-demo/installed
	.venv-demo/bin/nestner tag "$(SENTENCE)"

test: .venv/installed chromium
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	$(PYTHON) -m venv .venv-base
	.venv-base/bin/python -m pip install --quiet .
	.venv-base/bin/nestner tag "The Bank of Peru hired Ana." | grep LOC
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# For the page's tests, which skip without it.
chromium:
	-command -v chromium || command -v chromium-browser || { apt-get update -qq && apt-get install -qq --no-install-recommends chromium fonts-dejavu-core; } > /dev/null

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile $(TORCH) --editable ".[dev]"
	touch $@
