SHELL := bash
.SHELLFLAGS := -ec
.PHONY: setup demo test

ROS_SOURCES := $(shell find src/railsense_msgs src/railsense_ros launch config -type f -not -name '*.pyc')
# Loopback only, and a domain of their own, so that neither meets a running stack.
ISOLATED := source activate.sh && export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=$$((20 + $$$$ % 40))

setup: .venv/built

.venv/built: pyproject.toml colcon.meta scripts/setup.sh scripts/ros-wheels.txt $(ROS_SOURCES)
	@scripts/setup.sh
	@touch $@

# PyTorch would otherwise bring a setuptools that colcon cannot use.
.venv/test-tools: pyproject.toml | .venv/built
	.venv/bin/python -m pip install --quiet --editable '.[test,train]' 'setuptools<80'
	@touch $@

demo: setup
	@echo "Driving a simulated HXD1 through the live nodes, for about a minute"
	@$(ISOLATED); run=out/demo-$$(date +%Y%m%d-%H%M%S); \
	railsense-live sim --record $$run/bag; railsense report $$run/bag -o $$run

test: setup .venv/test-tools
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	$(ISOLATED) && OPENBLAS_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile
