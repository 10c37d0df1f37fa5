"""Which of a bag's topics plays which role."""

import json
import logging
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from ..config.sensors import NO_TOPIC, SensorSettings
from ..errors import InputError, nearest
from .formats.base import Topic
from .samples import Batch

_log = logging.getLogger(__name__)

SETTINGS = {
    "imu": "imu_topic",
    "joints": "joint_topic",
    "currents": "current_topic",
    "odom": "odom_topic",
    "scans": "scan_topics",
}
_FIELDS = {
    "imu": ("gyro_field", "acceleration_field"),
    "joints": ("position_field", "velocity_field", "effort_field"),
    "currents": ("current_field",),
}
TYPES = {
    "imu": "sensor_msgs/msg/Imu",
    "joints": "sensor_msgs/msg/JointState",
    "currents": r"std_msgs/msg/(Float|U?Int)\d+MultiArray",
    "odom": "nav_msgs/msg/Odometry",
    "scans": "sensor_msgs/msg/LaserScan",
    "actions": "std_msgs/msg/String",
    "mounts": "tf2_msgs/msg/TFMessage|tf/msg/tfMessage",
}
# Where the type says too little, the name must agree.
_NAMES = {
    "currents": r"(^|[/_])(currents|amps|(motor|leg|joint)s?[/_]current)([/_]|$)"
    r"|(^|[/_])(current(_m?a)?|torques?|efforts?)$",
    "actions": "(^|/)view/action$",
    "mounts": "(^|/)tf_static$",
}
_NOT_MEASURED = (
    r"(^|[/_])(cmds?|commands?|commanded|desired|goal|target|setpoints?|limits?|battery)([/_]|$)"
)
_USUAL = {
    "joints": ("^/?joint_states$",),
    "currents": ("(^|/)motor_currents$", "current"),
    "odom": ("^/?odom$", "filtered", "(^|/)odom$"),
}
_FEWEST_LEGS = 4


class AmbiguousTopics(InputError):
    """Several topics could play a role that the result depends on."""

    def __init__(self, role: str, topics: list[Topic]) -> None:
        self.role, self.topics = role, topics
        lines = [f"    {setting_line(role, [t.name])}  # {t.count} messages" for t in topics]
        if role == "scans":
            lines.append(f"    {setting_line(role, [t.name for t in topics])}  # all as one view")
        super().__init__(
            f"The bag has {len(topics)} topics that could be the {role}. Put this in a file, keep "
            "one of the choices, and pass it with --config:\n\n/**:\n  ros__parameters:\n"
            + "\n".join(lines)
        )


def quoted(text: str) -> str:
    """Text as a YAML string, whatever it holds."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped)


def setting_line(role: str, names: list[str]) -> str:
    value = ", ".join(map(quoted, names))
    return f"{SETTINGS[role]}: {f'[{value}]' if role == 'scans' else value}"


def of_type(role: str, topics: Iterable[Topic]) -> list[Topic]:
    return [topic for topic in topics if topic.count and re.fullmatch(TYPES[role], topic.type)]


def choose(
    role: str,
    topics: Mapping[str, Topic],
    settings: SensorSettings,
    peek: Callable[[Topic], Batch],
) -> list[Topic]:
    """The topics for a role: none, one, or several scanners. `peek` reads a topic's start."""
    setting = getattr(settings, SETTINGS[role]) if role in SETTINGS else ""
    if setting:
        names = dict.fromkeys([setting] if isinstance(setting, str) else setting)
        return [topic for name in names if name != NO_TOPIC for topic in _named(role, name, topics)]
    found = [t for t in of_type(role, topics.values()) if re.search(_NAMES.get(role, ""), t.name)]
    measured = [topic for topic in found if not re.search(_NOT_MEASURED, topic.name)]
    if role == "currents":
        found = measured
    for field in _FIELDS.get(role, ()):
        if not found and getattr(settings, field) != getattr(SensorSettings, field):
            raise InputError(f"{field} is set, so set {SETTINGS[role]} to the topic that has it.")
    if len(found) < 2:
        return found
    best = found
    if role == "joints":
        best = measured or found
        best = [topic for topic in best if _could_be_legs(peek(topic))] or best
    if role == "scans" and choose("mounts", topics, settings, peek):
        # Topics in one frame are versions of one scanner, such as raw and filtered.
        frames = {run.frame for topic in found for run in peek(topic).scans[:1]}
        if len(frames) == len(found):
            combined = ", ".join(topic.name for topic in found)
            _log.info(f"Combining {combined} into one view. Set scan_topics to change that.")
            return found
    for pattern in _USUAL.get(role, ()):
        best = [topic for topic in best if re.search(pattern, topic.name)] or best
    if len(best) > 1 and role in ("imu", "joints", "scans"):
        raise AmbiguousTopics(role, best)
    chosen = max(best, key=lambda topic: topic.count)
    others = ", ".join(topic.name for topic in found if topic is not chosen)
    cure = f" Set {SETTINGS[role]} to change that." if role in SETTINGS else ""
    _log.info(f"Taking {role} from {chosen.name}, not {others}.{cure}")
    return [chosen]


def _could_be_legs(batch: Batch) -> bool:
    return batch.joints is not None and len(batch.joints.names) >= _FEWEST_LEGS


def _named(role: str, name: str, topics: Mapping[str, Topic]) -> list[Topic]:
    """A relative name, as the nodes take, also matches inside a namespace."""
    filled = [topic for topic in topics.values() if topic.count]
    found = [topic for topic in filled if topic.name.lstrip("/") == name.lstrip("/")]
    found = found or [topic for topic in filled if topic.name.endswith(f"/{name}")]
    if len(found) > 1:
        raise AmbiguousTopics(role, found)
    if not found:
        likely = [topic.name for topic in of_type(role, filled) or filled * (role in _FIELDS)]
        problem = f"{SETTINGS[role]} is {name}, but the bag has no messages on that topic."
        problem += f" Did you mean {nearest(name, likely)}?" if likely else ""
        if role != "odom":
            raise InputError(problem)
        _log.warning(f"{problem} Going on without odometry.")
    return found


def nothing_to_read(roles: Collection[str], topics: Collection[Topic]) -> str:
    """Why a bag is of no use, and the cure."""
    filled = [f"{topic.name} ({topic.type})" for topic in topics if topic.count]
    if not filled:
        return "The bag holds no messages. Record it again."
    types = " or ".join(TYPES[role] for role in roles)
    shown = ", ".join(filled[:8]) + (f" and {len(filled) - 8} more" if len(filled) > 8 else "")
    cure = "Record one" + (
        ", or set imu_topic and field paths for a custom message" * ("imu" in roles)
    )
    return f"The bag has no {types} messages to use. {cure}. It has: {shown}."
