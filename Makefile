# Each target does its own set-up, inside the checkout. docs/install.md describes them.
SHELL := bash
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
IN_ENV := source scripts/env.sh &&
# `python -m pytest` would let the source folder shadow the built package, and ROS's plugins fail under a newer pytest.
PYTEST := PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python "$$(command -v pytest)"
# A file name reaches the demo through the environment, so that neither make nor the shell interprets it.
override INPUT := $(value INPUT)
export INPUT

.PHONY: demo test bench build clean

demo: build
	@$(IN_ENV) scripts/demo $${INPUT:+-- "$$INPUT"}

test: build
	@scripts/pip.sh $(VENV) -r scripts/requirements/test.txt -r scripts/requirements/lint.txt
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(IN_ENV) $(PYTEST) -ra $(ARGS)

bench: build .venv-peers/vision/ready .venv-peers/series/ready
	$(IN_ENV) python benchmarks/run.py --peers .venv-peers $(ARGS)

build:
	@scripts/build.sh $(VENV)

clean:
	rm -rf .venv .venv-*

# The peers need different versions of numpy, so they get an environment each. MediaPipe has no wheel after 3.12.
.venv-peers/%/ready: benchmarks/peers-%.txt
	@python=$$(scripts/find_python.sh 3.12 3.11 3.10) && "$$python" -m venv --clear $(@D)
	@scripts/pip.sh $(@D) -r $<
	@touch $@
