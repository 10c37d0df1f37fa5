"""The launch files, the rviz layout and the rqt perspective."""

import ast
import json
import os
import re
import shutil
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest
from rcl_interfaces.srv import GetParameters
from ruamel.yaml import YAML
from support.ros import wait_until

from terrain_discovery.config import GROUPS
from terrain_discovery.nodes.__main__ import NODES
from terrain_discovery.nodes.sensor_inputs import USUAL_TOPICS
from terrain_discovery.nodes.sim_node import SimSettings

ROOT = Path(__file__).parents[2]
OURS = ("feature_node", "clustering_node", "view_node")
needs_launch = pytest.mark.skipif(
    not shutil.which("ros2") or "terrain_discovery" not in os.environ.get("AMENT_PREFIX_PATH", ""),
    reason="needs ros2 launch, and this package in a sourced workspace",
)


def constant(file, name):
    """A literal of a launch file, read without running it."""
    tree = ast.parse((ROOT / "launch" / file).read_text())
    return next(n.value for n in tree.body if isinstance(n, ast.Assign) and n.targets[0].id == name)


def test_launch_files_name_real_executables_parameters_and_topics():
    main = "terrain_discovery.launch.py"
    arguments = {key.value for key in constant(main, "ARGUMENTS").keys}
    nodes = ast.literal_eval(constant(main, "NODES"))
    assert tuple(nodes) == OURS
    for executable, (switch, parameters) in nodes.items():
        taken = {name for group in GROUPS if executable in group.NODES for name in group.names()}
        assert set(parameters.values()) <= taken
        assert {switch, *parameters} <= arguments
    demo = ast.literal_eval(constant("demo.launch.py", "ARGUMENTS"))
    assert set(demo) <= arguments | set(SimSettings.names())
    recorded = ast.literal_eval(constant("replay.launch.py", "RECORDED_TOPICS"))
    assert set(recorded) == {topic for topic, _ in USUAL_TOPICS.values() if topic[0] != "/"}
    installed = re.findall(r"\w+_node", (ROOT / "setup.py").read_text())
    assert {*nodes, "sim_node"} == set(NODES) == set(installed)


def test_rviz_and_rqt_show_topics_that_exist_with_the_right_types(ros):
    for node in [ros.start(name) for name in OURS]:
        node.ready()
    layout = YAML(typ="safe").load(ROOT / "config" / "terrain_discovery.rviz")
    displays = [d for d in layout["Visualization Manager"]["Displays"] if "Topic" in d]
    shown = {f"/{d['Topic']['Value']}": d["Class"].split("/")[1] for d in displays}
    perspective = json.loads((ROOT / "config" / "terrain_discovery.perspective").read_text())
    plots = perspective["groups"]["pluginmanager"]["groups"].values()
    curves = [ast.literal_eval(p["groups"]["plugin"]["keys"]["topics"]["repr"])[0] for p in plots]
    plotted = [curve.removesuffix("/data") for curve in curves]

    def types():
        found = {name: kinds[0] for name, kinds in ros.node.get_topic_names_and_types()}
        return found if {*shown, *plotted} <= set(found) else None

    found = wait_until(types, "every topic")
    assert len(shown) == 3 and all(found[t].endswith(f"/{kind}") for t, kind in shown.items())
    assert [found[topic].split("/")[-1] for topic in plotted] == ["Int32", "Float32", "Int32"]


def launch(ros, file, **arguments):
    """A real `ros2 launch`, in this process's place so that the time limit holds."""
    words = [f"{name}:={value}" for name, value in arguments.items() if value != ""]
    code = f"import os, sys; os.chdir({str(ros.folder)!r}); os.execvp('ros2', sys.argv[1:])"
    ros.env["PYTHONUNBUFFERED"] = "1"
    return ros.python(code, "ros2", "launch", "terrain_discovery", file, *words)


def assert_ends_cleanly(launched, nodes):
    launched.popen.send_signal(signal.SIGINT)
    assert launched.wait() == 0 and "Traceback" not in launched.log, launched.log
    assert len(re.findall(r"_node-\d+\]: process has finished cleanly", launched.log)) == nodes


def reported(ros, node, check, key):
    values = {pair.key: pair.value for pair in ros.diagnostic(f"{node}: {check}").values}
    return int(values[key])


@needs_launch
@pytest.mark.parametrize("namespace", ["", "/robot"])
def test_beside_a_driver_with_no_laser(ros, walking, namespace):
    launched = launch(
        ros, "terrain_discovery.launch.py", namespace=namespace[1:], terrains=3, cluster_after=120
    ).wait_for("Ready.", times=3)
    ros.replay([(t, f"{namespace}/{topic}", *rest) for t, topic, *rest in walking], 30)
    launched.wait_for("Training finished")
    request = GetParameters.Request(names=["terrains"])
    answer = ros.call(f"{namespace}/clustering_node/get_parameters", GetParameters, request)
    assert answer.values[0].integer_value == 3
    assert (ros.folder / f"terrain_discovery{namespace}" / "terrain_model.npz").exists()
    assert_ends_cleanly(launched, 3)


@needs_launch
def test_with_only_a_laser(ros):
    launched = launch(ros, "terrain_discovery.launch.py", use_terrain="false").ready()
    assert_ends_cleanly(launched, 1)


@needs_launch
def test_a_missing_parameter_file_is_refused(ros):
    launched = launch(ros, "terrain_discovery.launch.py", params_file="absent.yaml")
    assert launched.wait() != 0 and "absent.yaml is not a file" in launched.log


@needs_launch
@pytest.mark.skipif(not find_spec("ros2bag"), reason="needs ros2 bag")
@pytest.mark.parametrize("namespace", ["", "robot"])
def test_replaying_a_bag(ros, hexapod_bag, namespace):
    launched = launch(ros, "replay.launch.py", namespace=namespace, bag=hexapod_bag, rate=10)
    wait_until(lambda: reported(ros, "clustering_node", "buffer", "held") > 20, "strides")
    assert_ends_cleanly(launched, 3)


@needs_launch
@pytest.mark.parametrize("namespace", ["", "robot"])
def test_the_demo(ros, namespace):
    launched = launch(ros, "demo.launch.py", namespace=namespace, time_scale=10)
    wait_until(lambda: reported(ros, "clustering_node", "buffer", "held") > 20, "strides")
    wait_until(lambda: reported(ros, "view_node", "scan", "messages") > 20, "scans")
    assert_ends_cleanly(launched, 4)
