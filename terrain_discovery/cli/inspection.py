"""What inspect finds in a bag, and how that is put to a person."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..sensors.decoding import Source
from ..sensors.formats.base import Topic
from ..sensors.tally import Tally
from ..sensors.topics import of_type, setting_line
from ..terrain.layout import WINDOWS, Layout
from ..terrain.records import Reason

_SLOWEST_IMU = 24.0  # Hz: 25, less the error of measuring it
_MOST_PATHS = 8


@dataclass
class Inspection:
    path: Path
    files: int
    duration: float
    topics: dict[str, Topic]
    sources: list[Source] = field(default_factory=list)
    choices: dict[str, list[str]] = field(default_factory=dict)  # the topics of an ambiguous role
    choice_texts: list[str] = field(default_factory=list)
    custom_lists: dict[str, list[str]] = field(default_factory=dict)  # field paths by topic
    tally: Tally = field(default_factory=Tally)
    unstamped: Counter[str] = field(default_factory=Counter)
    layout: Layout | None = None
    reasons: Counter[int] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def topics_of(self, role: str) -> list[str]:
        return [source.topic for source in self.sources if source.role == role]


def describe(found: Inspection) -> str:
    count = sum(topic.count for topic in found.topics.values())
    files = f", in {found.files} files" if found.files > 1 else ""
    problems = [f"- {line}" for line in (*found.problems, *_problems(found))]
    sections = {
        "Topics": _topics(found),
        "Timing": _timing(found),
        "Joints": _joints(found),
        "Strides": list(_strides(found)),
        "Scans": list(_scans(found)),
        "Problems and notes": problems or ["See below." if found.choices else "None."],
    }
    parts = [_printable(f"{found.path}: {count} messages over {found.duration:.1f} s{files}")]
    for title, lines in sections.items():
        if lines:
            parts.append("\n  ".join([title, *map(_printable, lines)]))
    return "\n\n".join(parts + found.choice_texts)


def _topics(found: Inspection) -> list[str]:
    rows = [
        (name, topic.type, topic.count, ", ".join(s.role for s in found.sources if s.topic == name))
        for name, topic in sorted(found.topics.items())
    ]
    return _table(("topic", "type", "messages", "used as"), rows)


def _timing(found: Inspection) -> list[str]:
    rows: list[Sequence[object]] = []
    for (role, scanner), stream in found.tally.streams.items():
        timing = stream.timing()
        name = scanner or found.topics_of(role)[0]
        if _is_unstamped(found, role) and role != "imu":
            rate = stream.count / found.duration if found.duration else math.nan
            rows.append((role, name, _number(rate, ".1f"), "no stamps", "", "", "", ""))
            continue
        gaps = f"{timing.gaps}, up to {timing.longest_gap:.2f} s" if timing.gaps else 0
        faults = (gaps, timing.repeated, timing.disordered, timing.jumps_back)
        rows.append(
            (role, name, _number(timing.rate, ".1f"), *faults, _number(timing.skew, "+.3f"))
        )
    header = ("role", "topic", "Hz", "gaps", "repeated", "disordered", "jumps back", "skew (s)")
    return _table(header, rows)


def _is_unstamped(found: Inspection, role: str) -> bool:
    count = sum(tally.count for (name, _), tally in found.tally.streams.items() if name == role)
    return found.unstamped[role] > count / 2


def _joints(found: Inspection) -> list[str]:
    layout, rows = found.layout or Layout(), []
    for name, joint in sorted(found.tally.joints.items()):
        kind = "not used" if found.layout else ""
        if name in layout.joints:
            kind = "wheel" if layout.gait == WINDOWS else f"{layout.gait} leg"
            kind += ", counts backwards" * (layout.signs[layout.joints.index(name)] < 0)
        elif name in layout.motors:
            kind = "current only"
        rows.append((name, kind, joint.count, *map(_extent, joint.low, joint.high)))
    return _table(("joint", "taken as", "messages", "position", "velocity", "effort"), rows)


def _strides(found: Inspection) -> Iterator[str]:
    if layout := found.layout:
        yield layout.describe()
        used = {channel.partition("_")[0] for channel in layout.channels}
        units = (f"{name} in {unit}" for name, unit in layout.sensor_units.items() if name in used)
        yield f"Suspected units: {', '.join(units)}."
        reasons = sorted(found.reasons.items())
        others = ", ".join(f"{count} {Reason(key).text}" for key, count in reasons if key)
        usable = found.reasons[Reason.NONE]
        yield f"Found {usable} usable {layout.noun}s. Left out: {others or 'none'}."


def _scans(found: Inspection) -> Iterator[str]:
    for topic, tally in found.tally.scanners.items():
        run, counts = tally.last, tally.beam_counts
        beams = f"{min(counts)} to {max(counts)}" if len(counts) > 1 else max(counts)
        first, step = np.degrees([run.angle_min, run.angle_increment])
        last = first + step * (run.ranges.shape[1] - 1)
        yield (
            f"{topic}: {beams} beams from {first:.1f} to {last:.1f} degrees in steps of "
            f"{step:.3g}, ranges {run.range_min:.3g} to {run.range_max:.3g} m, "
            f"{1 - tally.returns / max(tally.beams, 1):.0%} with no return."
        )
        parent = found.tally.parents.get(run.frame)
        mount = f"mounted on {parent} by /tf_static" if parent else "with no mount in /tf_static"
        yield f"  Its frame is {run.frame!r}, {mount}."


def _problems(found: Inspection) -> Iterator[str]:
    if not any(topic.count for topic in found.topics.values()):
        yield "The bag holds no messages. Record it again."
        return
    if not found.topics_of("imu"):
        yield (
            "No IMU, so no terrains: discover needs sensor_msgs/msg/Imu messages. Record them, or "
            "set imu_topic, gyro_field and acceleration_field for a custom message."
        )
    elif not found.topics_of("joints"):
        yield "No joints, so terrains come from fixed windows of the IMU, not from strides."
    elif not found.topics_of("currents") and found.layout and not found.layout.motors:
        yield "No motor currents are used: efforts are missing, zero or left out of channels."
    if not found.topics_of("scans") and not found.topics_of("imu"):
        yield "No laser, so no views: views learn needs sensor_msgs/msg/LaserScan messages."
    elif found.topics_of("scans") and not found.topics_of("odom") + found.topics_of("actions"):
        yield "No odometry or view/action, so the graph of views has no actions. Record either."
    if found.topics_of("imu") and not found.topics_of("currents"):
        for topic in of_type("currents", found.topics.values()):
            cure = setting_line("currents", [topic.name])
            yield f"If {topic.name} holds motor currents, set {cure}"
    for name, paths in found.custom_lists.items():
        yield (
            f"If {name} holds the legs, set {setting_line('joints', [name])} and position_field "
            f"to one of: {', '.join(paths[:_MOST_PATHS])}{', ...' * (len(paths) > _MOST_PATHS)}"
        )
    yield from _timing_problems(found)
    for name, scanner in found.tally.scanners.items():
        if not scanner.returns:
            yield f"No beam of {name} has a return. Check its range_min, range_max and driver."


def _timing_problems(found: Inspection) -> Iterator[str]:
    for (role, scanner), stream in found.tally.streams.items():
        name, timing = scanner or found.topics_of(role)[0], stream.timing()
        if found.unstamped[role]:
            yield (
                f"{found.unstamped[role]} messages on {name} have no stamp, so they are timed by "
                "their arrival. Stamps from the driver would be more exact."
            )
        if _is_unstamped(found, role) and role != "imu":
            continue
        if timing.gaps:
            yield (
                f"{name} falls silent for up to {timing.longest_gap:.2f} s. Nothing is learned "
                "from its gaps; check the driver, and the recorder's load."
            )
        if timing.jumps_back:
            yield f"Time on {name} jumps back, as when a clock steps. Each jump starts afresh."
        if role == "imu" and (stale := found.tally.stale_readings / stream.count) > 0.2:
            yield f"{stale:.0%} of {name} repeats the last reading. Raise the sensor's own rate."
        if role == "imu" and timing.rate < _SLOWEST_IMU:
            yield f"At {timing.rate:.0f} Hz, {name} misses vibration. Publish at 25 Hz or more."


def _extent(low: float, high: float) -> str:
    if math.isnan(low):
        return "none"
    return f"always {low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"


def _number(value: float, form: str) -> str:
    return "" if math.isnan(value) else format(value, form)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells] if rows else []


def _printable(line: str) -> str:
    """Names from a bag must not steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
