# Each target does its own set-up, inside the checkout. docs/install.md describes them.
SHELL := bash
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
IN_ENV := source scripts/env.sh &&

.PHONY: build tools test clean

build:
	@scripts/build.sh $(VENV)

tools: build
	@$(VENV)/bin/python -m pip install --quiet -r scripts/requirements/test.txt -r scripts/requirements/lint.txt

test: tools
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(IN_ENV) pytest -ra

clean:
	rm -rf .venv .venv-*
