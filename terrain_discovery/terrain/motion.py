"""How the body moved in each row, whichever way the IMU is mounted."""

import math

import numpy as np

from ..sensors.cleaning import Summary
from .layout import Layout

MIN_TURN_RATE = 0.1  # rad/s: slower may be the gyro's bias


def size(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(axis=-1))


def magnitudes(means: np.ndarray, spreads: np.ndarray, currents: np.ndarray) -> tuple[float, ...]:
    """`Layout.magnitudes`, from the IMU in several spans and the typical size of each current."""
    gyro = np.hypot(size(means[:, :3]), size(spreads[:, :3])).mean()
    current = currents.mean() if currents.size else 0.0
    return tuple(float(f"{value:.3g}") for value in (gyro, size(means[:, 3:]).mean(), current))


class Body:
    def __init__(self, layout: Layout) -> None:
        self._up = np.array(layout.gravity) / (math.hypot(*layout.gravity) or 1.0)
        self._radians = math.pi / 180 if layout.sensor_units["gyro"] == "deg/s" else 1.0
        self._across = np.argsort(np.abs(self._up), kind="stable")[:2]

    def turn_rate(self, imu: Summary) -> np.ndarray:
        """About the vertical, in rad/s; positive to the left."""
        return (imu.mean[:, :3] * self._up).sum(axis=1) * self._radians

    def slope(self, imu: Summary) -> np.ndarray:
        """The tilt from rest, in rad; positive where the axis that tilts most points uphill."""
        along = (imu.mean[:, 3:] * self._up).sum(axis=1)
        tilt = imu.mean[:, 3:] - along[:, None] * self._up
        first, second = tilt[:, self._across].T
        return np.copysign(np.arctan2(size(tilt), along), first + second)

    def rests(self, imu: Summary, min_vibration: float) -> np.ndarray:
        calm = size(imu.spread[:, 3:]) < min_vibration * size(imu.mean[:, 3:])
        return calm & (np.abs(self.turn_rate(imu)) < MIN_TURN_RATE)
