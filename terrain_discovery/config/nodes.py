"""Settings that only running nodes have."""

from dataclasses import dataclass

from .schema import Settings, setting


@dataclass(frozen=True)
class NodeSettings(Settings):
    NODES = ("feature_node", "clustering_node", "view_node")

    model_path: str = setting(
        "",
        "Model to load and save. Empty: a file under ROS_HOME. Set it under each node's name: "
        "one file for feature_node and clustering_node, another for view_node.",
    )


@dataclass(frozen=True)
class ClusteringNodeSettings(Settings):
    NODES = ("clustering_node",)

    cluster_after: int = setting(
        0,
        "With no model, cluster once this many are buffered. 0 waits for terrain/cluster.",
        unit="strides",
        low=0,
        high=200_000,
    )
    buffer_strides: int = setting(
        20_000,
        "Most usable strides kept for clustering. The oldest are dropped.",
        unit="strides",
        low=100,
        high=200_000,
    )
    odom_frame: str = setting("odom", "Frame of the odometry's poses, for the trail in rviz.")
    base_frame: str = setting("base_link", "The robot's frame, for the other markers.")
