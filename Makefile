PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint check-install bench-env

demo: .venv/.installed
	$(BIN)/lockon demo

test: .venv/.installed-dev .venv-vot/.installed .venv-datumaro/.installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

check-install: | .venv/bin/pip
	$(BIN)/python .ci/check_install.py

bench-env: .venv-bench/.installed

.venv/bin/pip .venv-bench/bin/pip .venv-datumaro/bin/pip:
	$(PYTHON) -m venv $(@:/bin/pip=)

.venv/.installed: pyproject.toml | .venv/bin/pip
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | .venv/bin/pip
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

# vot-toolkit is GPL-3 and asks for a second OpenCV. It goes in a folder that only its adapter's test reads,
# with just those of its needs that .venv lacks.
.venv-vot/.installed: Makefile | .venv/bin/pip
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv-vot vot-toolkit==0.9.0 attributee==0.1.9 \
		bidict cachetools colorama lazy-object-proxy phx-class-registry pyyaml tqdm vot-trax
	touch $@

# Datumaro reads our exports back. It asks for older releases of OpenCV and pandas than the tests should run on.
.venv-datumaro/.installed: Makefile | .venv-datumaro/bin/pip
	.venv-datumaro/bin/python -m pip install --quiet --no-compile datumaro==1.13.12
	touch $@

# OpenCV's own trackers are in its contrib package, which writes the same cv2 folder as the plain one.
.venv-bench/.installed: pyproject.toml | .venv-bench/bin/pip
	.venv-bench/bin/python -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
		extras = (need for name in ('console', 'plots', 'ptz') for need in project['optional-dependencies'][name]); \
		print(*project['dependencies'], *extras, sep='\n')" \
		| sed 's/^opencv-python/opencv-contrib-python/' > .venv-bench/requirements.txt
	.venv-bench/bin/python -m pip install --quiet --requirement .venv-bench/requirements.txt playwright
	.venv-bench/bin/python -m pip install --quiet --no-deps --editable .
	touch $@
