PYTHON ?= python3

# A sourced ROS brings its own rclpy, which must never meet the wheels.
ifdef ROS_DISTRO
VENV ?= .venv-$(ROS_DISTRO)
VENV_FLAGS := --system-site-packages
else
VENV ?= .venv
ROS := ros,
endif
RUN := $(VENV)/bin/python -m

.PHONY: demo live-demo test benchmarks

demo: $(VENV)/for-demo
	$(RUN) terrain_discovery demo --out demo_output

live-demo: $(VENV)/for-live-demo
	$(RUN) terrain_discovery.nodes.live_demo

test: $(VENV)/for-test
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(VENV)/bin/lint-imports --no-cache
	$(RUN) mypy
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(RUN) pytest -n 3 --dist loadfile

benchmarks: $(VENV)/for-benchmarks
	$(RUN) benchmarks $(ONLY)

$(VENV)/for-demo: EXTRAS := sim
$(VENV)/for-live-demo: EXTRAS := $(ROS)sim
$(VENV)/for-test: EXTRAS := $(ROS)sim,dask,test
$(VENV)/for-benchmarks: EXTRAS := $(ROS)sim,benchmarks

$(VENV)/for-%: setup.py $(VENV)/constraints.txt
	$(RUN) pip install --quiet --constraint $(VENV)/constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

# The system's packages are built for its numpy and scipy, so pip must not replace those.
$(VENV)/constraints.txt:
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(RUN) pip install --quiet --upgrade pip
	$(RUN) pip list --format freeze | sed -nE '/^(numpy|scipy)==/p' > $@
