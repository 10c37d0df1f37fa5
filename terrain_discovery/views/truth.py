"""True poses or place names from a CSV file, joined to scans by time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..tables import read_csv
from .scores import place_scores, places_of

_HEADERS = ("start", "end", "place"), ("stamp", "place"), ("stamp", "x", "y", "yaw")
_STAMP_TOLERANCE = 0.05  # s


@dataclass(frozen=True)
class Truth:
    """Rows in order of time. A row with one stamp has it as both its start and its end."""

    path: Path
    starts: np.ndarray
    ends: np.ndarray
    places: np.ndarray
    poses: np.ndarray | None

    def rows_at(self, stamps: np.ndarray) -> np.ndarray:
        """The row for each stamp, or -1."""
        before = np.maximum(np.searchsorted(self.starts, stamps, side="right") - 1, 0)
        rows = np.array([before, np.minimum(before + 1, len(self.starts) - 1)])
        misses = np.maximum(self.starts[rows] - stamps, stamps - self.ends[rows]).clip(0)
        nearest = rows[misses.argmin(axis=0), np.arange(len(stamps))]
        return np.where(misses.min(axis=0) <= _STAMP_TOLERANCE, nearest, -1)

    def score(self, stamps: np.ndarray, views: np.ndarray) -> dict[str, Any]:
        rows = self.rows_at(stamps)
        views, rows = views[rows >= 0], rows[rows >= 0]
        if not len(rows):
            raise InputError(
                f"{self.path} covers {self.starts[0]:.1f} to {self.ends.max():.1f} s, and no scan "
                f"({stamps.min():.1f} to {stamps.max():.1f} s) has a row. Use the scans' stamps."
            )
        poses = None if self.poses is None else self.poses[rows]
        return place_scores(views, self.places[rows], poses)


def read_truth(path: Path) -> Truth:
    table = read_csv(path, *_HEADERS)
    numbers = table.numbers(*(name for name in table.columns if name != "place"))
    starts, ends = numbers[0], numbers[int("end" in table.columns)]
    if (ends < starts).any():
        raise table.error(int(np.argmax(ends < starts)), "end is before start. Swap them.")
    order = np.argsort(starts, kind="stable")
    if "place" not in table.columns:
        poses = numbers[1:].T[order]
        return Truth(path, starts[order], ends[order], places_of(poses), poses)
    names = table.columns["place"]
    if "" in names:
        raise table.error(names.index(""), "place is empty. Name it, or remove the row.")
    places = np.array([name.casefold() for name in names], object)
    return Truth(path, starts[order], ends[order], places[order], None)
