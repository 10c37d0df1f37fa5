"""ROS parameters, derived from the groups of settings."""

import sys
from dataclasses import fields
from itertools import pairwise
from pathlib import Path

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from ..config import NodeSettings, check_names, load_config
from ..config.schema import Group


def check_parameters(node: Node, own_names: list[str]) -> None:
    """Refuse what ROS would silently ignore: a misspelt setting, or a misspelt node in a file."""
    check_names(name for name in node._parameter_overrides if name not in own_names)
    if node.get_name() in NodeSettings.NODES:
        load_config(*(Path(path) for flag, path in pairwise(sys.argv) if flag == "--params-file"))


def declare_group(node: Node, group: type[Group]) -> Group:
    """Check the given values by the group's own rules, and show them as read-only parameters."""
    given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    settings = group.pick({name: value for name, value in given.items() if value is not None})
    for declared in fields(settings):
        if node.has_parameter(declared.name):
            continue
        value = getattr(settings, declared.name)
        if isinstance(value, tuple):
            value = list(value) or [""]
        descriptor = ParameterDescriptor(description=declared.metadata["help"], read_only=True)
        node.declare_parameter(declared.name, value, descriptor, ignore_override=True)
    return settings
