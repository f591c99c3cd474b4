PYTHON ?= python3
TORCH = torch==2.13.0
SENTENCE ?= Laura Vidal met the governor of the Bank of Chile in Madrid.

.PHONY: demo test chromium

demo: .venv-demo/installed
	rm -f build/demo-model.checkpoint
	.venv-demo/bin/nestner train examples/news.jsonl --preset span-light --out build/demo-model
	.venv-demo/bin/nestner tag "$(SENTENCE)" --model build/demo-model

test: .venv/installed chromium
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	$(PYTHON) -m venv .venv-base
	.venv-base/bin/python -m pip install --quiet .
	.venv-base/bin/nestner tag "The Bank of Peru hired Ana." --model tests/stored/span-1-encoder | grep LOC
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# For the page's tests, which skip without it.
chromium:
	-command -v chromium || command -v chromium-browser || { apt-get update -qq && apt-get install -qq --no-install-recommends chromium fonts-dejavu-core; } > /dev/null

.venv-demo/installed: EXTRA = train
.venv/installed: EXTRA = dev
.venv-demo/installed .venv/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile $(TORCH) --editable ".[$(EXTRA)]"
	touch $@
