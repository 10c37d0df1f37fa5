"""A parameter file that fixes what inspect found, for the commands and the nodes alike."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from ..config import Config
from ..config.schema import Settings
from ..errors import InputError
from ..sensors.topics import SETTINGS, quoted, setting_line
from ..terrain.layout import WINDOWS
from .inspection import Inspection

_TO_SI = {
    "deg/s": ("gyro_scale", 0.0174533),
    "g": ("acceleration_scale", 9.80665),
    "mA": ("current_scale", 0.001),
}


def starter_config(found: Inspection, config: Config) -> str:
    """Settings that were given are kept. Guesses that nothing depends on are comments."""
    topics: dict[str, Any] = {
        setting: names if role == "scans" else names[0]
        for role, setting in SETTINGS.items()
        if (names := found.topics_of(role))
    }
    if not topics:
        raise InputError("No config was written, as the bag has no topic that can be used.")
    strides, layout = config.strides, found.layout
    if layout and layout.gait != WINDOWS:
        strides = replace(
            strides, gait=layout.gait, leg_joints=layout.joints, leg_signs=layout.signs
        )
    sections = {
        "/**": [*_changed(replace(config.sensors, **topics)), *_changed(strides), *_hints(found)],
        "/**/clustering_node": list(_changed(config.terrain)),
        "/**/view_node": list(_changed(config.views)),
    }
    text = "# Written by terrain-discovery inspect. The commands and the nodes both read it.\n"
    for node, lines in sections.items():
        if lines:
            text += "\n    ".join([f"{node}:\n  ros__parameters:", *lines]) + "\n"
    return text


def _changed(settings: Settings) -> Iterator[str]:
    for declared in fields(settings):
        if (value := getattr(settings, declared.name)) != declared.default:
            yield f"{declared.name}: {_yaml(value)}"


def _yaml(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_yaml, value or ['']))}]"
    return quoted(value) if isinstance(value, str) else repr(value).lower()


def _hints(found: Inspection) -> Iterator[str]:
    for role, names in found.choices.items():
        yield f"# The {role} above is only the busiest of several. The others:"
        yield from (f"# {setting_line(role, [n])}" for n in names if n not in found.topics_of(role))
    if layout := found.layout:
        for unit in dict.fromkeys(layout.units):
            if unit in _TO_SI:
                name, scale = _TO_SI[unit]
                if name == "current_scale" and layout.current_role == "joints":
                    name = "effort_scale"
                yield f"# {name}: {scale}  # if it is in {unit}, as it seems; either unit will do"
