"""How strides are clustered into terrains."""

from dataclasses import dataclass

from .schema import Settings, setting


@dataclass(frozen=True)
class TerrainSettings(Settings):
    NODES = ("clustering_node",)

    terrains: int = setting(0, "Number of terrains. 0 finds it from the data.", low=0, high=32)
    seed: int = setting(0, "The same seed and data give the same model.", low=0, high=2**32 - 1)
