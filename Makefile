PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench-env

demo: .venv/.installed
	$(BIN)/lockon demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench-env: .venv-bench/.installed

.venv/bin/pip .venv-bench/bin/pip:
	$(PYTHON) -m venv $(@:/bin/pip=)

.venv/.installed: pyproject.toml | .venv/bin/pip
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | .venv/bin/pip
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

# OpenCV's own trackers are in its contrib package, which writes the same cv2 folder as the plain one.
.venv-bench/.installed: pyproject.toml | .venv-bench/bin/pip
	.venv-bench/bin/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
		| sed 's/^opencv-python/opencv-contrib-python/' > .venv-bench/requirements.txt
	.venv-bench/bin/python -m pip install --quiet --requirement .venv-bench/requirements.txt
	.venv-bench/bin/python -m pip install --quiet --no-deps --editable .
	touch $@
