"""Which topics to read, and how."""

from dataclasses import dataclass

from .schema import Settings, setting


@dataclass(frozen=True)
class SensorSettings(Settings):
    NODES = ("feature_node", "view_node")

    imu_topic: str = setting("", "IMU topic. Empty: by type in a bag, imu/data live.")
    joint_topic: str = setting("", "Leg encoder topic. Empty: by type in a bag, joint_states live.")
    current_topic: str = setting(
        "", "Motor currents on their own topic. Empty: by type in a bag, motor_currents live."
    )
    odom_topic: str = setting("", "Odometry topic. Empty: by type in a bag, odom live.")
    scan_topics: tuple[str, ...] = setting((), "Laser topics. Empty: by type in a bag, scan live.")
