"""How scans become views."""

from dataclasses import dataclass

from .schema import Settings, setting


@dataclass(frozen=True)
class ViewSettings(Settings):
    NODES = ("view_node",)

    views: int = setting(0, "Number of views. 0 grows the map as needed.", low=0, high=10_000)
    seed: int = setting(0, "The same seed and data give the same model.", low=0, high=2**32 - 1)
