"""The executables. Nothing heavy is imported until Ctrl-C is safe."""

import os
import signal
import sys
from importlib import import_module
from typing import Any

from ..errors import InputError


def feature_node() -> int:
    return run("feature_node", "FeatureNode")


def clustering_node() -> int:
    return run("clustering_node", "ClusteringNode")


def view_node() -> int:
    return run("view_node", "ViewNode")


def sim_node() -> int:
    return run("sim_node", "SimNode")


def run(module: str, class_name: str) -> int:
    """Run a node until SIGINT or SIGTERM, and return the exit status."""
    _on_stop_signal(lambda *_: os._exit(0))  # a node that is starting has nothing to save
    try:
        rclpy = import_module("rclpy")
        _start_ros(rclpy)
        node = getattr(import_module(f".{module}", __package__), class_name)()
    except ModuleNotFoundError as error:
        print(f"error: {error}. Source ROS 2, or see docs/install.md.", file=sys.stderr)
        return 1
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    _on_stop_signal(lambda *_: node.stop())
    try:
        node.spin()
    finally:
        # Python restores the deadly default while it exits, unless the signal is ignored.
        _on_stop_signal(signal.SIG_IGN)
        node.close()
        node.destroy_node()
        rclpy.shutdown(uninstall_handlers=False)
    return 0


def _start_ros(rclpy: Any) -> None:
    try:
        rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        others = import_module("rclpy.utilities").remove_ros_args(sys.argv)[1:]
    except RuntimeError as error:
        raise InputError(f"ROS refused the arguments or a parameter file: {error}") from error
    if strays := [word for word in others if word.startswith("-")]:
        raise InputError(
            f"A node does not take {' '.join(strays)}. Give settings as --ros-args -p NAME:=VALUE "
            "or --ros-args --params-file FILE."
        )


def _on_stop_signal(handler: Any) -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
