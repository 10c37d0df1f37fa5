PYTHON ?= python3

# A sourced ROS brings its own rclpy, which must never meet the wheels.
ifdef ROS_DISTRO
VENV ?= .venv-$(ROS_DISTRO)
VENV_FLAGS := --system-site-packages
EXTRAS := sim,dask,test
else
VENV ?= .venv
EXTRAS := ros,sim,dask,test
endif
RUN := $(VENV)/bin/python -m

.PHONY: demo live-demo test benchmarks

demo: $(VENV)/installed
	$(RUN) terrain_discovery demo --out demo_output

live-demo: $(VENV)/installed
	$(RUN) terrain_discovery.nodes.live_demo

test: $(VENV)/installed
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) pytest

benchmarks: $(VENV)/installed
	$(RUN) pip install --quiet --editable '.[benchmarks]'
	$(RUN) benchmarks $(ONLY)

$(VENV)/installed: setup.py
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(RUN) pip install --quiet --upgrade pip
	$(RUN) pip install --quiet --editable '.[$(EXTRAS)]'
	touch $@
