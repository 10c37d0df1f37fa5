"""How strides are clustered into terrains."""

from dataclasses import dataclass

from .schema import Settings, setting


@dataclass(frozen=True)
class TerrainSettings(Settings):
    NODES = ("clustering_node",)

    terrains: int = setting(0, "Number of terrains. 0 finds it from the data.", low=0, high=32)
    seed: int = setting(0, "The same seed and data give the same model.", low=0, high=2**32 - 1)
    terrain_recipe: str = setting(
        "default",
        "paper: principal components of 23 raw samples a channel, and each stride judged alone.",
        choices=("default", "paper"),
    )
    paper_components: int = setting(
        2, "Principal components that the paper's recipe keeps.", low=1, high=50
    )
