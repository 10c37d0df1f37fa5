"""Which topics to read, and how."""

from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from .schema import Settings, setting

NO_TOPIC = "none"


def _topic(what: str, live: str) -> Any:
    return setting("", f"{what} Empty: found in a bag, {live} live. {NO_TOPIC}: not used.")


def _scale(what: str) -> Any:
    return setting(1.0, f"Multiplies {what}.", low=-1e9, high=1e9)


@dataclass(frozen=True)
class SensorSettings(Settings):
    NODES = ("feature_node", "view_node")

    imu_topic: str = _topic("IMU topic.", "imu/data")
    joint_topic: str = _topic("Leg encoder topic.", "joint_states")
    current_topic: str = _topic("Motor currents on their own topic.", "motor_currents")
    odom_topic: str = _topic("Odometry topic.", "odom")
    scan_topics: tuple[str, ...] = setting((), "Laser topics. Empty: found in a bag, scan live.")

    gyro_field: str = setting("angular_velocity", "Path to the three turn rates in imu_topic.")
    acceleration_field: str = setting(
        "linear_acceleration", "Path to the three accelerations in imu_topic."
    )
    joint_name_field: str = setting(
        "", "Path to the joints' names in joint_topic. Empty: name, or else joint_0, joint_1, ..."
    )
    position_field: str = setting(
        "", "Path to the angles in joint_topic, such as leg_positions. Empty: position, if any."
    )
    velocity_field: str = setting(
        "", "Path to the joint speeds in joint_topic. Empty: velocity, if any."
    )
    effort_field: str = setting(
        "", "Path to the efforts in joint_topic, such as motor_state[].tau_est. Empty: effort."
    )
    current_field: str = setting(
        "", "Path to the currents in current_topic. Empty: data, or effort in a JointState."
    )
    message_folders: tuple[str, ...] = setting(
        (), "Folders of message packages, for a bag that lacks a custom message's definition."
    )

    encoder_counts: float = setting(
        0.0, "Counts in one turn of an encoder. 0: joints report angles.", low=0.0, high=1e12
    )
    gear_ratio: float = setting(1.0, "Encoder turns in one turn of a joint.", low=1e-6, high=1e6)
    position_scale: float = _scale("joint angles: 0.0174533 for degrees")
    velocity_scale: float = _scale("joint speeds: 0.10472 for turns a minute")
    effort_scale: float = _scale("joint efforts")
    current_scale: float = _scale("the values in current_topic: 0.001 for mA")
    gyro_scale: float = _scale("turn rates: 0.0174533 for degrees a second")
    acceleration_scale: float = _scale("accelerations: 9.80665 for g")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.names():
            if name.endswith("_scale") and getattr(self, name) == 0:
                raise InputError(f"Setting {name} cannot be 0. Use 1.0 to leave values as sent.")
