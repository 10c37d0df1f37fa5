"""Sensor messages as arrays: what bags and live topics both produce."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Samples:
    """Messages of one topic, a row each, in the order of arrival and not yet cleaned."""

    order: np.ndarray  # (n,) int64: place in the order of arrival, over all topics
    stamps: np.ndarray  # (n,) s; a message with no stamp has the newest header time seen
    values: np.ndarray  # (n, ...) float64, as Batch describes; NaN where a message has no value
    names: tuple[str, ...] = ()  # the joints along axis 1, where messages name them


@dataclass(frozen=True)
class Scans:
    """Consecutive messages of one laser topic that share a geometry."""

    topic: str
    frame: str
    order: np.ndarray
    stamps: np.ndarray
    ranges: np.ndarray  # (n, beams) float32, as sent
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float

    @property
    def reach(self) -> float:
        """range_max, where the driver gives a sensible one."""
        return self.range_max if 0 < self.range_max < 1e4 else 1e4

    def returned(self, ranges: np.ndarray) -> np.ndarray:
        """Where a beam hit something. Drivers send 0, NaN, infinity or too much where none did."""
        return (ranges > 0) & ~(ranges < self.range_min) & (ranges < self.reach)


@dataclass(frozen=True)
class Batch:
    """Whatever arrived in some stretch of time. Results never depend on where batches are cut."""

    imu: Samples | None = None  # (n, 6): gyro x, y, z, then acceleration x, y, z
    joints: Samples | None = None  # (n, joints, 3): position, velocity, effort
    currents: Samples | None = None  # (n, motors)
    odom: Samples | None = None  # (n, 3): x, y, yaw
    scans: tuple[Scans, ...] = ()
    actions: tuple[tuple[int, float, str], ...] = ()  # order, stamp and text of view/action
    # From /tf_static: child frame -> its parent frame and its 4x4 pose there.
    mounts: dict[str, tuple[str, np.ndarray]] = field(default_factory=dict)
