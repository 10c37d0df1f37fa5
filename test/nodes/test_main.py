"""Starting and stopping, and parameters."""

import signal
import time
from pathlib import Path

import pytest
from rcl_interfaces.srv import GetParameters

CONFIG = Path(__file__).parents[2] / "config"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_hail_of_stop_signals_ends_a_node_cleanly(ros, number):
    node = ros.start("clustering_node").ready()
    while node.popen.poll() is None:
        node.send(number)
        time.sleep(0.001)
    assert node.wait() == 0 and "Traceback" not in node.log


@pytest.mark.parametrize("module", ["rclpy", "numba"])
def test_ctrl_c_in_the_middle_of_starting(ros, module):
    node = ros.python(
        "import os, sys\n"
        "def interrupt(event, details):\n"
        f"    if event == 'import' and details[0].startswith('{module}.'): os.kill(0, 2)\n"
        "sys.addaudithook(interrupt)\n"
        "from terrain_discovery.nodes.main import feature_node; exit(feature_node())"
    )
    assert (node.wait(), node.log) == (0, "")


@pytest.mark.parametrize(
    ("parameter", "cure"),
    [
        ("terains:=3", "Did you mean terrains?"),
        ("terrains:=99", "nearest valid value is 32"),
        ("terrains:=many", "must be a whole number"),
        ("cluster_after:=30000", "nearest valid value is 20000"),
    ],
)
def test_a_bad_parameter_is_refused_with_the_cure(ros, parameter, cure):
    node = ros.start("clustering_node", "-p", parameter)
    assert node.wait() == 1
    assert cure in node.log and "Traceback" not in node.log


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("feture_node:\n  ros__parameters:\n    window: 2", "Did you mean feature_node?"),
        ("window: [2", "parameter file"),
        ("/**:\n  ros__parameters:\n    imu_topic: my imu", "not a valid topic name"),
    ],
)
def test_a_bad_parameter_file_is_refused(ros, text, cause):
    (ros.folder / "bad.yaml").write_text(text)
    node = ros.start("feature_node", "--params-file", ros.folder / "bad.yaml")
    assert node.wait() == 1
    assert cause in node.log and "Traceback" not in node.log


@pytest.mark.parametrize("name", ["terrain_discovery.yaml", "paper.yaml"])
def test_shipped_files_load_and_a_whole_number_serves_as_a_float(ros, name):
    arguments = "--params-file", CONFIG / name, "-r", "__ns:=/robot"
    ros.start("feature_node", *arguments, window=2).ready()
    request = GetParameters.Request(names=["window"])
    answer = ros.call("/robot/feature_node/get_parameters", GetParameters, request)
    assert answer.values[0].double_value == 2.0
    assert ros.node.count_subscribers("/robot/imu/data") == 1


def test_an_argument_outside_ros_args_is_refused(ros):
    node = ros.python(
        "import sys; sys.argv += ['--params-file', 'robot.yaml']\n"
        "from terrain_discovery.nodes.main import feature_node; exit(feature_node())"
    )
    assert node.wait() == 1
    assert "--ros-args --params-file FILE" in node.log


def test_a_node_leaves_the_other_kind_of_model_alone(ros, terrain_model):
    before = terrain_model.read_bytes()
    node = ros.start("view_node", model_path=terrain_model)
    assert node.wait() == 1
    assert "a view model is needed" in node.log and "Traceback" not in node.log
    assert terrain_model.read_bytes() == before
    assert not terrain_model.with_suffix(".buffer").exists()
