"""What a robot is made of, as far as strides go. Resolved once, then frozen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError

ROTATING, SWINGING, WINDOWS = "rotating", "swinging", "windows"
IMU_CHANNELS = ("gyro_x", "gyro_y", "gyro_z", "accel_x", "accel_y", "accel_z")
CURRENT = "current_"
POSITION, VELOCITY, EFFORT = range(3)
PERIODS = 0.05, 60.0  # s: the shortest and longest

# Each sensor's usual unit, its other one, and the magnitude above which the second is suspected.
_UNITS = {
    "gyro": ("rad/s", "deg/s", 3.0),
    "accel": ("g", "m/s^2", 3.1),
    "current": ("A", "mA", 150.0),
}
_AMPLE_RATE, _SLOWER = 200.0, 1.7  # Hz, and a ratio: a slower IMU misses bands that a model needs
_QUICKER = 8.0  # times a model's cadence, which no gait reaches


@dataclass(frozen=True)
class Layout:
    channels: tuple[str, ...] = IMU_CHANNELS
    gait: str = WINDOWS
    period: float = 1.0  # s: of a typical stride, or of every window
    joints: tuple[str, ...] = ()  # the legs or wheels; strides follow the first
    signs: tuple[int, ...] = ()  # -1 for a leg that counts down as it swings through the air
    swing: float = 0.0  # rad: the range of the first leg, if it swings
    lopsided: bool = False  # whether it swings quicker one way, which then shows reversing
    joint_field: int = POSITION  # what tells how the joints move
    current_role: str = "joints"  # "joints" for their efforts, "currents" for a topic of their own
    gravity: tuple[float, ...] = (0.0, 0.0, 9.81)  # the acceleration at rest, as sent
    magnitudes: tuple[float, ...] = (0.5, 9.81, 1.0)  # of gyro, accel and current, on the move
    imu_rate: float = 0.0  # Hz; 0 if unknown

    def __post_init__(self) -> None:
        if (
            self.gait not in (ROTATING, SWINGING, WINDOWS)
            or not all(name in IMU_CHANNELS or name.startswith(CURRENT) for name in self.channels)
            or not PERIODS[0] <= self.period <= PERIODS[1]
            or (self.gait != WINDOWS and not self.joints)
            or (len(self.signs), len(self.gravity), len(self.magnitudes))
            != (len(self.joints), 3, 3)
            or self.joint_field not in (POSITION, VELOCITY)
            or self.current_role not in ("joints", "currents")
        ):
            raise ValueError("its robot layout is not valid")

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Layout":
        """From the fields as JSON gives them back, with lists for tuples."""
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()
        }
        return cls(**fields)

    @property
    def noun(self) -> str:
        """What people would call a row."""
        return "window" if self.gait == WINDOWS else "stride"

    @property
    def motors(self) -> tuple[str, ...]:
        """The joints, or the places in an array, whose currents are channels."""
        return tuple(c.removeprefix(CURRENT) for c in self.channels if c.startswith(CURRENT))

    @property
    def sensor_units(self) -> dict[str, str]:
        """The suspected units of gyro, accel and current."""
        return {
            sensor: larger if magnitude > limit else smaller
            for (sensor, (smaller, larger, limit)), magnitude in zip(
                _UNITS.items(), self.magnitudes, strict=True
            )
        }

    @property
    def units(self) -> tuple[str, ...]:
        """The suspected unit of each channel. Values are kept as they were sent."""
        units = self.sensor_units
        return tuple(units[channel.partition("_")[0]] for channel in self.channels)

    def describe(self) -> str:
        """The layout in words."""
        signs = zip(self.joints, self.signs, strict=True)
        joints = ", ".join(name + " (counts down)" * (sign < 0) for name, sign in signs)
        if self.gait == WINDOWS:
            cut = f"No rotating or swinging legs, so using fixed {self.period:g} s windows"
            cut += f"; the wheels are {joints}" if joints else ""
        else:
            cut = f"Strides of about {self.period:.2f} s from the {self.gait} legs {joints}"
        units = zip(self.channels, self.units, strict=True)
        by_unit: dict[str, list[str]] = {}
        for channel, unit in units:
            by_unit.setdefault(unit, []).append(channel)
        channels = "; ".join(f"{', '.join(names)} ({unit}?)" for unit, names in by_unit.items())
        return f"{cut}. Channels: {channels}."

    def require_match(self, other: "Layout") -> None:
        """Refuse data, laid out as `other`, that a model of this layout cannot read."""
        if other == self:
            return
        faults = []
        if missing := [name for name in self.channels if name not in other.channels]:
            faults.append(f"it lacks the channels {', '.join(missing)}")
        if extra := [name for name in other.channels if name not in self.channels]:
            faults.append(f"it has the further channels {', '.join(extra)}")
        if not faults and self.channels != other.channels:
            faults.append(f"its channels are in the order {', '.join(other.channels)}")
        if self._cut != other._cut:
            faults.append(f"it is cut into {other._cut}, not {self._cut}")
        for sensor, ours, theirs in zip(_UNITS, self.magnitudes, other.magnitudes, strict=True):
            unit, found = self.sensor_units[sensor], other.sensor_units[sensor]
            names = [c for c in self.channels if c.startswith(sensor) and c in other.channels]
            # Magnitudes that merely straddle the limit are no evidence.
            if names and unit != found and max(ours, theirs) > 5 * min(ours, theirs):
                faults.append(f"{', '.join(names)} seem to be in {found}, not {unit}")
        ours, theirs = np.linalg.norm([self.gravity, other.gravity], axis=1)
        if max(ours, theirs) > 5 * min(ours, theirs) and not any("accel" in f for f in faults):
            faults.append(f"gravity on the accel channels is {theirs:.3g}, not {ours:.3g}")
        if 0 < other.imu_rate < min(self.imu_rate, _AMPLE_RATE) / _SLOWER:
            faults.append(f"its IMU runs at {other.imu_rate:.0f} Hz, not {self.imu_rate:.0f} Hz")
        if self._cut == other._cut and other.period < self.period / _QUICKER:
            faults.append(f"{self.joints[0]} turns so fast that its angle cannot be in radians")
        if np.dot(self.gravity, other.gravity) < 0.5 * ours * theirs:
            faults.append("gravity points another way, so its IMU is mounted differently")
        if faults:
            raise mismatch(faults)

    @property
    def _cut(self) -> str:
        if self.gait == WINDOWS:
            return f"{self.period:g} s windows"
        return f"strides of the {self.gait} leg {self.joints[0]}"


def mismatch(faults: list[str]) -> InputError:
    return InputError(
        f"This data does not match the robot that was learned: {'; '.join(faults)}. "
        "Set the topics and scales so that it does, or learn a model from this data alone."
    )
