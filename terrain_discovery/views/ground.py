"""The terrain under each view and along each edge of the causal graph."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .causal import Triple

UNLABELLED = -1
Seconds = dict[int, float]  # of moving, on each terrain that was touched


def commonest(seconds: Seconds) -> int:
    """The terrain with the most time; UNLABELLED only if there is no other."""
    labelled = (terrain for terrain in seconds if terrain != UNLABELLED)
    return max(labelled, key=seconds.__getitem__, default=UNLABELLED)


@dataclass(frozen=True)
class Ground:
    """Empty for views that were learned with no terrain model."""

    names: dict[int, str] = field(default_factory=dict)
    under: dict[int, Seconds] = field(default_factory=dict)  # in all
    crossed: dict[Triple, Seconds] = field(default_factory=dict)  # in the mean crossing

    def name(self, terrain: int) -> str:
        return self.names.get(terrain, "unlabelled")

    def describe(self, seconds: Seconds) -> str:
        longest = sorted(seconds, key=seconds.__getitem__, reverse=True)
        return ", ".join(f"{self.name(terrain)} {seconds[terrain]:.1f} s" for terrain in longest)

    def attributes(self, seconds: Seconds | None) -> dict[str, Any]:
        """For a node or an edge of a graph file, where each value is a number or a text."""
        if not self.names:
            return {}
        terrain = commonest(seconds or {})
        return {
            "terrain": terrain,
            "terrain_name": self.name(terrain),
            "terrain_seconds": json.dumps(seconds or {}),
        }

    def to_header(self) -> dict[str, Any]:
        return {"names": self.names, "under": self.under, "crossed": list(self.crossed.items())}

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "Ground":
        return cls(
            {int(terrain): str(name) for terrain, name in dict(header["names"]).items()},
            {int(view): _seconds(each) for view, each in dict(header["under"]).items()},
            {tuple(triple): _seconds(each) for triple, each in header["crossed"]},
        )


def _seconds(stored: Mapping[str, float]) -> Seconds:
    seconds = {int(terrain): float(time) for terrain, time in dict(stored).items()}
    if not all(0 <= time < math.inf for time in seconds.values()):
        raise ValueError("a time on a terrain is not valid")
    return seconds
