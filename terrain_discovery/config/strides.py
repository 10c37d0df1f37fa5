"""How sensor streams are cut into strides."""

from dataclasses import dataclass

from ..errors import InputError
from .schema import Settings, setting


@dataclass(frozen=True)
class StrideSettings(Settings):
    NODES = ("feature_node",)

    gait: str = setting(
        "auto",
        "What makes a stride: a leg's rotation, a leg's swing, or a fixed window.",
        choices=("auto", "rotating", "swinging", "windows"),
    )
    leg_joints: tuple[str, ...] = setting(
        (), "Names of the legs or wheels; strides follow the first. Empty: found from their motion."
    )
    leg_signs: tuple[int, ...] = setting(
        (),
        "For each of leg_joints, 1 if it counts up in a forward swing, else -1. Empty: found.",
        low=-1,
        high=1,
    )
    channels: tuple[str, ...] = setting(
        (), "Channels to use, such as gyro_x, accel_* or current_<joint>. Empty: all with data."
    )
    window: float = setting(
        1.0, "Length of a window, for a robot without strides.", unit="s", low=0.2, high=10.0
    )
    max_turn_rate: float = setting(
        0.4, "A stride that turns faster is a manoeuvre.", unit="rad/s", low=0.01, high=100.0
    )
    max_slope: float = setting(
        15.0, "A stride on a steeper slope is a manoeuvre.", unit="deg", low=1.0, high=180.0
    )
    min_vibration: float = setting(
        0.06, "An IMU that shakes less is standing still.", unit="g", low=0.0, high=1.0
    )
    max_wait: float = setting(
        1.5,
        "How long to wait for a silent topic, in message time. Larger clock skew is corrected.",
        unit="s",
        low=0.3,
        high=10.0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.leg_signs and (len(self.leg_signs) != len(self.leg_joints) or 0 in self.leg_signs):
            raise InputError("Setting leg_signs needs a 1 or a -1 for each name in leg_joints.")
        if len(set(self.leg_joints)) < len(self.leg_joints):
            raise InputError("Setting leg_joints names a joint twice. Name each one once.")
