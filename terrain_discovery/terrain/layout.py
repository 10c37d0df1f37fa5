"""What a robot is made of, as far as strides go. Resolved once, then frozen."""

import json
from dataclasses import asdict, dataclass

from ..errors import InputError

ROTATING, SWINGING, WINDOWS = "rotating", "swinging", "windows"
IMU_CHANNELS = ("gyro_x", "gyro_y", "gyro_z", "accel_x", "accel_y", "accel_z")


@dataclass(frozen=True)
class Layout:
    channels: tuple[str, ...] = IMU_CHANNELS
    units: tuple[str, ...] = ("rad/s",) * 3 + ("m/s^2",) * 3  # suspected, one for each channel
    gait: str = WINDOWS
    period: float = 1.0  # s: of a typical stride, or of every window
    joints: tuple[str, ...] = ()  # the legs or wheels; strides follow the first
    signs: tuple[int, ...] = ()  # -1 for a joint that counts backwards
    gravity: tuple[float, ...] = (0.0, 0.0, 9.81)  # mean acceleration on level ground, as sent

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Layout":
        items = json.loads(text).items()
        return cls(**{name: tuple(v) if isinstance(v, list) else v for name, v in items})  # type: ignore[arg-type]

    def describe(self) -> str:
        """The layout in words."""
        joints = ", ".join(self.joints)
        if self.gait == WINDOWS:
            cut = f"No rotating or swinging legs: using fixed {self.period:g} s windows"
        else:
            cut = f"Strides of about {self.period:.2f} s from the {self.gait} legs {joints}"
        return f"{cut}. Channels: {', '.join(self.channels)}."

    def require_match(self, other: "Layout") -> None:
        """Refuse data, laid out as `other`, that a model of this layout cannot read."""
        faults = []
        if self.channels != other.channels:
            faults.append(f"it has the channels {other.channels}, not {self.channels}")
        theirs = dict(zip(other.channels, other.units, strict=True))
        for channel, unit in zip(self.channels, self.units, strict=True):
            if theirs.get(channel, unit) != unit:
                faults.append(f"{channel} seems to be in {theirs[channel]}, not {unit}")
        if faults:
            raise InputError(f"This data does not match the robot learned: {'; '.join(faults)}.")
