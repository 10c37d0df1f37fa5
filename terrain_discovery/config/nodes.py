"""Settings that only running nodes have."""

from dataclasses import dataclass

from .schema import Settings, setting


@dataclass(frozen=True)
class NodeSettings(Settings):
    NODES = ("feature_node", "clustering_node", "view_node")

    model_path: str = setting("", "Model to load and save. Empty: a file under ROS_HOME.")
