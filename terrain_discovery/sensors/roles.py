"""What each role takes from its messages, and how that becomes a field of a Batch."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..config import SensorSettings
from ..errors import InputError
from .message_types import MessageType
from .samples import Samples, Scans
from .serialized import Columns, Messages
from .wire import FieldReader

MAX_JOINTS = 256
MAX_BEAMS = 16_384
_JOINT_STATE = "sensor_msgs/msg/JointState"


class Source(NamedTuple):
    """A topic in a role, which is the name of a Batch field. One topic can have several roles."""

    role: str
    topic: str
    type: MessageType


class Role:
    """Reads one source. Subclasses name the fields, and build the result from them."""

    MAX_ITEMS = MAX_JOINTS

    def __init__(self, source: Source, settings: SensorSettings) -> None:
        self.source, self.settings = source, settings
        self._fields = {field.name: field.kind for field in source.type.fields}
        try:
            numbers, texts = self.paths()
            self._reader = FieldReader(source.type, numbers | self._stamp(), texts, self.MAX_ITEMS)
        except InputError as error:
            raise InputError(f"Cannot read {source.role} from {source.topic}: {error}") from None

    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        """The paths to numbers and to text, by key."""
        raise NotImplementedError

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> Any:
        raise NotImplementedError

    def read(self, messages: Messages) -> tuple[Columns, np.ndarray]:
        """The fields, and the header stamps: NaN where there is none, or it is zero."""
        columns = self._reader.read(messages)
        if (stamp := columns.values.get("stamp")) is None:
            return columns, np.full(len(columns.intact), np.nan)
        seconds = stamp[:, 0] + stamp[:, 1] * 1e-9
        return columns, np.where(seconds > 0, seconds, np.nan)

    def _stamp(self) -> dict[str, str]:
        def is_time(kind: Any) -> bool:
            return isinstance(kind, tuple) and [field.name for field in kind] == ["sec", "nanosec"]

        header = self._fields.get("header")
        if isinstance(header, tuple) and any(f.name == "stamp" and is_time(f.kind) for f in header):
            return {"stamp": "header.stamp"}
        return {"stamp": "stamp"} if is_time(self._fields.get("stamp")) else {}

    def _optional(self, setting: str, *usual: str) -> dict[str, str]:
        """The path that the setting gives, or else the first usual field that the type has."""
        present = (name for name in usual if name in self._fields)
        path = getattr(self.settings, setting) or next(present, "")
        return {setting: path} if path else {}


class ImuRole(Role):
    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        names = ("gyro_field", "acceleration_field")
        return {name: getattr(self.settings, name) for name in names}, {}

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> Samples:
        values = np.full((len(order), 6), np.nan)
        for first, name in ((0, "gyro"), (3, "acceleration")):
            found = columns.values[f"{name}_field"]
            if found.shape[1] not in (0, 3):
                raise InputError(
                    f"{name}_field gives {found.shape[1]} numbers from {self.source.topic}, "
                    "not 3. Choose three, as in data[0:3] or x, y, z."
                )
            values[:, first : first + found.shape[1]] = found
            values[:, first : first + 3] *= getattr(self.settings, f"{name}_scale")
        values[np.isinf(values)] = np.nan
        return Samples(order, stamps, values)


class JointsRole(Role):
    """Each joint keeps the column that it got when first seen, whatever order messages use."""

    def __init__(self, source: Source, settings: SensorSettings) -> None:
        super().__init__(source, settings)
        self._columns: dict[bytes, int] = {}

    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        # Beside a custom path to the angles, a field called velocity may well be the body's.
        usual = self.source.type.name == _JOINT_STATE or not self.settings.position_field
        numbers: dict[str, str] = {}
        for name in ("position", "velocity", "effort"):
            numbers |= self._optional(f"{name}_field", *[name] * usual)
        if not numbers:
            raise InputError(
                f"set position_field to one of the fields of {self.source.type.name}: "
                f"{', '.join(self._fields)}."
            )
        return numbers, self._names()

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> Samples | None:
        settings = self.settings
        count = 2 * math.pi / settings.encoder_counts if settings.encoder_counts else 1.0
        turn = count / settings.gear_ratio
        scales = {
            "position_field": settings.position_scale * turn,
            "velocity_field": settings.velocity_scale * turn,
            "effort_field": settings.effort_scale,
        }
        return self._by_name(columns, order, stamps, scales)

    def _names(self) -> dict[str, str]:
        named = any(
            field[:2] == ("name", "string") and field.length for field in self.source.type.fields
        )
        return self._optional("joint_name_field", *["name"] * named)

    def _by_name(
        self, columns: Columns, order: np.ndarray, stamps: np.ndarray, scales: dict[str, float]
    ) -> Samples | None:
        found = [columns.values.get(key, np.empty((len(order), 0))) for key in scales]
        names = columns.values.get("joint_name_field", np.empty((len(order), 0), "S1"))
        width = max(part.shape[1] for part in (names, *found))
        sent = np.full((len(order), width, len(scales)), np.nan)
        for index, part in enumerate(found):
            sent[:, : part.shape[1], index] = part
        sent *= list(scales.values())
        sent[np.isinf(sent)] = np.nan
        places = self._places(_complete(names, sent))
        values = np.full((len(order), len(self._columns) + 1, len(scales)), np.nan)
        if len(places) == 1:
            values[:, places[0]] = sent
        else:
            values[np.arange(len(order))[:, None], places] = sent
        values = values[:, :-1]  # the spare column took whatever has no name
        kept = ~np.isnan(values).all(axis=(1, 2))
        if not kept.any():
            return None
        joints = tuple(name.decode(errors="replace") for name in self._columns)
        return Samples(order[kept], stamps[kept], values[kept], joints)

    def _places(self, names: np.ndarray) -> np.ndarray:
        """The column for each name; one row if every message agrees."""
        letters = names.view(np.uint8)
        if (letters == letters[0]).all():
            names = names[:1]
        flat = names.ravel().tolist()
        for name in dict.fromkeys(flat):
            if name and len(self._columns) < MAX_JOINTS:
                self._columns.setdefault(name, len(self._columns))
        return np.array([self._columns.get(name, -1) for name in flat], int).reshape(names.shape)


def _complete(names: np.ndarray, sent: np.ndarray) -> np.ndarray:
    """A name for each value. A message that names nothing has its joints numbered."""
    width = sent.shape[1]
    complete = np.zeros(sent.shape[:2], f"S{max(names.itemsize, 12)}")
    complete[:, : names.shape[1]] = names
    nameless = ~names.view(np.uint8).any(axis=1)
    if nameless.any():
        numbered = np.array([b"joint_%d" % index for index in range(width)], complete.dtype)
        # Up to each message's last value, so that padding makes no joints.
        has_value = ~np.isnan(sent[nameless]).all(axis=2)
        reached = np.logical_or.accumulate(has_value[:, ::-1], axis=1)[:, ::-1]
        complete[nameless] = np.where(reached, numbered, b"")
    return complete


class CurrentsRole(JointsRole):
    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        numbers = self._optional("current_field", "data", "effort") or {"current_field": "data"}
        named = self.source.type.name == _JOINT_STATE
        return numbers, {"joint_name_field": "name"} if named else {}

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> Samples | None:
        found = self._by_name(
            columns, order, stamps, {"current_field": self.settings.current_scale}
        )
        if found is None:
            return None
        names = found.names if "joint_name_field" in columns.values else ()
        return Samples(found.order, found.stamps, found.values[:, :, 0], names)


class OdomRole(Role):
    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        return {"position": "pose.pose.position", "orientation": "pose.pose.orientation"}, {}

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> Samples:
        x, y, z, w = columns.values["orientation"].T
        yaw = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        values = np.column_stack([columns.values["position"][:, :2], yaw])
        values[np.isinf(values)] = np.nan
        return Samples(order, stamps, values)


class ScansRole(Role):
    MAX_ITEMS = MAX_BEAMS

    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        geometry = "angle_min, angle_increment, range_min, range_max"
        return {"geometry": geometry, "ranges": "ranges"}, {"frame": "header.frame_id"}

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> list[Scans]:
        geometry, ranges = columns.values["geometry"], columns.values["ranges"]
        frames, beams = columns.values["frame"][:, 0], columns.lengths["ranges"]
        bits = geometry.view(np.uint8)  # so that NaN equals itself
        changed = (bits[1:] != bits[:-1]).any(axis=1)
        changed |= (frames[1:] != frames[:-1]) | (beams[1:] != beams[:-1])
        return [
            Scans(
                self.source.topic,
                _frame(frames[first]),
                order[first:stop],
                stamps[first:stop],
                np.ascontiguousarray(ranges[first:stop, : beams[first]], np.float32),
                *geometry[first].tolist(),
            )
            for first, stop in pairwise([0, *(np.flatnonzero(changed) + 1), len(order)])
        ]


class ActionsRole(Role):
    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        return {}, {"text": "data"}

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> tuple[Any, ...]:
        texts = (text.decode(errors="replace") for text in columns.values["text"][:, 0])
        return tuple(zip(order.tolist(), stamps.tolist(), texts, strict=True))


class MountsRole(Role):
    MAX_ITEMS = 4096

    def paths(self) -> tuple[dict[str, str], dict[str, str]]:
        frames = {"parent": "transforms[].header.frame_id", "child": "transforms[].child_frame_id"}
        return {"pose": "transforms[].transform"}, frames

    def build(self, columns: Columns, order: np.ndarray, stamps: np.ndarray) -> dict[str, Any]:
        parents, children = columns.values["parent"].ravel(), columns.values["child"].ravel()
        poses = columns.values["pose"].reshape(-1, 7)
        return {
            _frame(child): (_frame(parent), _matrix(pose[:3], pose[3:]))
            for parent, child, pose in zip(parents, children, poses, strict=True)
            if child and np.isfinite(pose).all()
        }


def _frame(name: bytes) -> str:
    """ROS 1 drivers often lead a frame with a slash, which tf ignores."""
    return name.decode(errors="replace").lstrip("/")


def _matrix(translation: np.ndarray, quaternion: np.ndarray) -> np.ndarray:
    x, y, z, w = quaternion / (np.linalg.norm(quaternion) or 1.0)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = translation
    return matrix


# In the order in which they lend each other their stamps.
ROLES: dict[str, Callable[[Source, SensorSettings], Role]] = {
    "imu": ImuRole,
    "joints": JointsRole,
    "currents": CurrentsRole,
    "scans": ScansRole,
    "odom": OdomRole,
    "actions": ActionsRole,
    "mounts": MountsRole,
}
