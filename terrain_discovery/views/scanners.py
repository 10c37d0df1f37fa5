"""Scans of any geometry, from any number of scanners, as sensory images with their odometry."""

import logging
import math
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..config import ViewSettings
from ..errors import InputError
from ..sensors.samples import Batch, Samples, Scans
from .images import BEARING_COUNT, BEARINGS, STEP, seen_from

ROLES = frozenset({"scans", "odom", "actions", "mounts"})
STOP = "stop"
_ACTION_BYTES = 64
# One image. Its bytes are also what the node buffers.
RECORD = np.dtype(
    [
        ("stamp", "<f8"),
        ("pose", "<f8", 3),  # odometry x, y, yaw; NaN without
        ("action", f"S{_ACTION_BYTES}"),  # UTF-8: what the controller began since the last image
        ("reach", "<f4"),  # m: the scanners' maximum range
        ("image", "<f2", BEARING_COUNT),
    ]
)
_BASE_FRAME = "base_link"
_MAX_WAITING = 500

_log = logging.getLogger(__name__)


def unpack_records(buffered: list[bytes]) -> np.ndarray:
    if any(len(record) != RECORD.itemsize for record in buffered):
        raise InputError("The buffer holds other records than scans. Use view_node's, or reset it.")
    return np.frombuffer(b"".join(buffered), RECORD)


class Mount(NamedTuple):
    x: float
    y: float
    yaw: float
    upside_down: bool


class _Scanner:
    def __init__(self) -> None:
        self.frame: str | None = None
        self.waiting: deque[tuple[float, np.ndarray]] = deque()
        self.stamps: deque[float] = deque(maxlen=3)

    def period(self) -> float:
        return float(np.diff(self.stamps).min(initial=math.inf))


class Imager:
    """Gives one record for each scan, or for each set of simultaneous scans of several scanners.

    Images face the way that the robot does, and are centred between its scanners.
    """

    def __init__(self, settings: ViewSettings, topics: Iterable[str] = ()) -> None:
        """`topics` are the scanners to wait for, besides those that have been heard."""
        self._timeout = settings.scan_timeout
        self._given = {frame: Mount(*mount) for frame, mount in settings.mounts().items()}
        self._tree: dict[str, tuple[str, np.ndarray]] = {}
        self._scanners = {topic: _Scanner() for topic in topics}
        self._mounts: dict[str, Mount] = {}
        self._odometry = Samples(np.array([-1]), np.array([np.nan]), np.full((1, 3), np.nan))
        self._action = b""
        self._said_quiet = False

    def push(self, batch: Batch) -> np.ndarray:
        """The records that the batch completes."""
        self._note_scanners(batch)
        if len(batch.scans) == 1:  # as it mostly is live, where joining would cost as much again
            records, order = self._resampled(batch.scans[0]), batch.scans[0].order
            arrival = np.arange(len(order))
        else:
            records = np.concatenate([np.empty(0, RECORD), *map(self._resampled, batch.scans)])
            order = np.concatenate([np.empty(0, np.int64), *(run.order for run in batch.scans)])
            arrival = np.argsort(order)
            records, order = records[arrival], order[arrival]
        if len(self._scanners) > 1:
            topics = [run.topic for run in batch.scans for _ in run.order]
            records, order = self._combined(records, order, [topics[i] for i in arrival])
        self._add_poses(records, order, batch.odom)
        self._add_actions(records, order, batch.actions)
        return records

    def scanner_points(self, image: np.ndarray) -> tuple[str, np.ndarray]:
        """A scanner's frame, and the (n, 2) points in it where the image has a return."""
        frame, mount = min(self._mounts.items())
        returned = np.isfinite(image)
        points = image[returned] * np.exp(1j * BEARINGS[returned]) - complex(mount.x, mount.y)
        points *= np.exp(-1j * mount.yaw)
        return frame, np.column_stack([points.real, points.imag * (-1) ** mount.upside_down])

    def _note_scanners(self, batch: Batch) -> None:
        self._tree.update(batch.mounts)
        for run in batch.scans:
            self._scanners.setdefault(run.topic, _Scanner()).frame = run.frame
        frames = {run.frame for run in batch.scans}
        if not batch.mounts and frames <= self._mounts.keys():
            return
        frames |= {s.frame for s in self._scanners.values() if s.frame is not None}
        found = {frame: self._locate(frame) for frame in frames}
        if len({root for root, _ in found.values()} - {None}) > 1:
            raise InputError(
                f"Nothing says how the scanners {' and '.join(sorted(frames))} are mounted. "
                "Publish /tf_static, set scanner_poses, or choose one with scan_topics."
            )
        if found:
            x, y = np.mean([mount[:2] for _, mount in found.values()], axis=0)
            self._mounts = {f: m._replace(x=m.x - x, y=m.y - y) for f, (_, m) in found.items()}

    def _locate(self, frame: str) -> tuple[str | None, Mount]:
        """The frame that the mount is measured in (None if it is a setting), and the mount."""
        if frame in self._given:
            return None, self._given[frame]
        pose = np.eye(4)
        for _ in self._tree:  # bounded, in case the frames form a loop
            if frame == _BASE_FRAME or frame not in self._tree:
                break
            frame, step = self._tree[frame]
            pose = step @ pose
        yaw = math.atan2(pose[1, 0], pose[0, 0])
        return frame, Mount(pose[0, 3], pose[1, 3], yaw, bool(pose[2, 2] < 0))

    def _resampled(self, run: Scans) -> np.ndarray:
        mount, sign = self._mounts[run.frame], (-1) ** self._mounts[run.frame].upside_down
        first, step = mount.yaw + sign * run.angle_min, sign * run.angle_increment
        bearings, beams = _beams_by_bearing(first, step, run.ranges.shape[1])
        images = np.full((len(run.ranges), BEARING_COUNT), np.nan, np.float32)
        ranges = np.full((len(images), len(bearings)), np.inf, np.float32)
        for choice in beams[::-1]:
            sent = run.ranges[:, choice]
            np.copyto(ranges, sent, where=run.returned(sent))
        images[:, bearings] = ranges
        if math.hypot(mount.x, mount.y) > 0.01:
            images = seen_from(images, np.tile([-mount.x, -mount.y, 0], (len(images), 1)))
        records = np.zeros(len(images), RECORD)
        records["stamp"], records["reach"], records["image"] = run.stamps, run.reach, images
        return records

    def _combined(
        self, records: np.ndarray, order: np.ndarray, topics: list[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        done = [
            (record, order[row])
            for row, topic in enumerate(topics)
            for record in self._completed(self._scanners[topic], records[row : row + 1].copy())
        ]
        combined = np.concatenate([records[:0], *(record for record, _ in done)])
        return combined, np.array([place for _, place in done], np.int64)

    def _completed(self, scanner: _Scanner, record: np.ndarray) -> Iterable[np.ndarray]:
        """Queue a scan. Gives the sets that it completes, and alone the scans that found none."""
        stamp, scanners = float(record["stamp"][0]), self._scanners.values()
        if scanner.stamps and stamp < scanner.stamps[-1]:
            scanner.stamps.clear()
            for each in scanners:  # time jumped back: forget what waits from before the jump
                each.waiting = deque(w for w in each.waiting if w[0] <= stamp + self._timeout)
        scanner.stamps.append(stamp)
        waiting = scanner.waiting
        waiting.append((stamp, record))
        while all(each.waiting for each in scanners):
            newest = max(each.waiting[0][0] for each in scanners)
            # A scan is stale if its scanner's next one will be nearer in time.
            stale = [
                each
                for each in scanners
                if newest - each.waiting[0][0] > min(0.6 * each.period(), self._timeout)
            ]
            taken = [each.waiting.popleft()[1] for each in stale or scanners]
            if not stale:
                yield _joined(np.concatenate(taken))
        while waiting and (stamp - waiting[0][0] > self._timeout or len(waiting) > _MAX_WAITING):
            if not self._said_quiet:
                self._said_quiet = True
                _log.warning(
                    f"One of {', '.join(self._scanners)} went quiet, or has another clock. "
                    "Scans get -1 while part of the field of view is missing."
                )
            yield waiting.popleft()[1]

    def _add_poses(self, records: np.ndarray, order: np.ndarray, odom: Samples | None) -> None:
        known = self._odometry
        if odom is not None:
            known = Samples(
                np.concatenate([known.order, odom.order]),
                np.concatenate([known.stamps, odom.stamps]),
                np.concatenate([known.values, odom.values]),
            )
            self._odometry = Samples(known.order[-1:], known.stamps[-1:], known.values[-1:])
        newest = np.searchsorted(known.order, order) - 1
        fresh = abs(records["stamp"] - known.stamps[newest]) <= self._timeout
        records["pose"] = np.where(fresh[:, None], known.values[newest], np.nan)

    def _add_actions(
        self, records: np.ndarray, order: np.ndarray, actions: tuple[tuple[int, float, str], ...]
    ) -> None:
        if len(records):
            records["action"][0], self._action = self._action, b""
        for place, _, text in actions:
            printable = "".join(filter(str.isprintable, text[: 4 * _ACTION_BYTES])).strip()
            name, row = (printable or STOP).encode(), np.searchsorted(order, place)
            if row < len(records):
                records["action"][row] = name
            else:
                self._action = name


def _joined(parts: np.ndarray) -> np.ndarray:
    record = parts[:1]
    record["image"] = np.fmin.reduce(parts["image"])
    record["stamp"], record["reach"] = parts["stamp"].max(), parts["reach"].max()
    return record


@lru_cache(maxsize=64)
def _beams_by_bearing(first: float, step: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The bearings in view, and for each its nearest beam followed by any spare ones."""
    if not (count and 1e-6 < abs(step) < 1 and math.isfinite(first)):
        return np.empty(0, int), np.empty((0, 0), int)
    margin = max(abs(step), STEP) / 2 + 1e-5
    turned = ((BEARINGS - first) * np.sign(step) + margin) % (2 * math.pi) - margin
    bearings = np.flatnonzero(turned <= (count - 1) * abs(step) + margin)
    spares = [0, 1, -1] if abs(step) < 0.51 * STEP else [0]
    nearest = np.round(turned[bearings] / abs(step)).astype(int)
    return bearings, np.clip(nearest + np.array(spares)[:, None], 0, count - 1)
