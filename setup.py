from glob import glob
from runpy import run_path

from setuptools import find_packages, setup

PACKAGE = "terrain_discovery"
NODES = ("feature_node", "clustering_node", "view_node", "sim_node")

setup(
    name=PACKAGE,
    # Not `attr:` in setup.cfg, which makes setuptools print a line that colcon cannot parse.
    version=run_path(f"{PACKAGE}/__init__.py")["__version__"],
    description="Learns, with no labels, which grounds a robot crossed and which views it saw.",
    license="Apache-2.0",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "report/templates/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    install_requires=[
        "numpy>=1.21",
        "scipy>=1.8",
        "numba>=0.55,!=0.58.0",  # that one accepts numpy 1.21, then fails to import with it
        # numba imports coverage if it is there, and fails on the one in Ubuntu 24.04.
        'coverage>=7.6.1; python_version == "3.12"',
        "scikit-learn>=1.0.2",
        "rosbags>=0.11",
        "charset-normalizer>=2",
        "jinja2>=3",
        "matplotlib>=3.5",
        "joblib>=1.3",
        "lz4",
        "mcap>=1.2.2",
        "networkx>=2.4",
        "ruamel.yaml>=0.17",
        "threadpoolctl>=3.1",
        "tqdm>=4.60",
        "zstandard",
    ],
    extras_require={
        # Community builds of Kilted, for machines without ROS. Never beside a sourced ROS.
        "ros": [
            "ros-rclpy[fastrtps]==9.1.2",
            "ros-diagnostic-msgs==5.5.1",
            "ros-nav-msgs==5.5.1",
            "ros-sensor-msgs==5.5.1",
            "ros-std-msgs==5.5.1",
            "ros-std-srvs==5.5.1",
            "ros-visualization-msgs==5.5.1",
        ],
        "sim": ["mujoco>=3.1"],
        "dask": ["dask[distributed]"],
        "test": [
            "pytest>=7",
            "pytest-timeout",
            "pytest-xdist",
            "import-linter~=2.5",
            "mypy~=2.5.0",
            "ruff~=0.17.0",
        ],
        "benchmarks": ["hmmlearn", "jumpmodels", "minisom", "xpysom"],
    },
    entry_points={
        "console_scripts": [
            f"terrain-discovery = {PACKAGE}.cli.main:run_process",
            *(f"{node} = {PACKAGE}.nodes.main:{node}" for node in NODES),
        ]
    },
    zip_safe=False,
)
