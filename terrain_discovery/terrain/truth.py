"""Time spans that people marked, used only to score or name a finished result."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..tables import read_csv
from .records import Strides


@dataclass(frozen=True)
class Spans:
    """In time order, and never overlapping."""

    start: np.ndarray
    end: np.ndarray
    names: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "Spans":
        table = read_csv(path, ("start", "end", "terrain"))
        start, end = table.numbers("start", "end")
        # "Grass" and "grass" are one ground, under its most used spelling.
        typed = [name.rstrip(".") for name in table.columns["terrain"]]
        spelling = {name.casefold(): name for name, _ in reversed(Counter(typed).most_common())}
        names = [spelling[name.casefold()] for name in typed]
        kept: list[int] = []
        for row in np.argsort(start, kind="stable"):
            if names[row] == "-1":  # no label, as in labels.csv
                continue
            if not names[row]:
                raise table.error(row, "the terrain has no name. Give it one, or remove the line.")
            if end[row] <= start[row]:
                raise table.error(row, "the end must come after the start, both in full seconds.")
            if not kept or start[row] >= end[kept[-1]]:
                kept.append(row)
            elif names[row] == names[kept[-1]]:
                end[kept[-1]] = max(end[kept[-1]], end[row])
            else:
                line = table.lines[kept[-1]]
                raise table.error(row, f"this span overlaps another terrain's, on line {line}.")
        if not kept:
            raise InputError(f"{path} marks no terrain: every row has -1.")
        return cls(start[kept], end[kept], np.array(names)[kept])

    def names_of(self, strides: Strides) -> np.ndarray:
        """The name at the middle of each stride; empty outside every span."""
        middle = (strides.start + strides.end) / 2
        span = np.searchsorted(self.start, middle, side="right") - 1
        inside = (span >= 0) & (middle < self.end[span])
        if not inside.any():
            raise InputError(
                f"No marked span ({self.start[0]:.1f} to {self.end[-1]:.1f}) holds a stride "
                f"({strides.start.min():.1f} to {strides.end.max():.1f}). "
                "Give times as the messages' own stamps, in seconds."
            )
        return np.where(inside, self.names[span], "")


def confusion(truth: np.ndarray, terrain: np.ndarray) -> tuple[list[str], list[int], np.ndarray]:
    """The names, the IDs and their counts (names, IDs), over strides that have both."""
    judged = (truth != "") & (terrain >= 0)
    names, rows = np.unique(truth[judged], return_inverse=True)
    ids, columns = np.unique(terrain[judged], return_inverse=True)
    counts = np.zeros((len(names), len(ids)), int)
    np.add.at(counts, (rows, columns), 1)
    return names.tolist(), ids.tolist(), counts


def score(truth: np.ndarray, terrain: np.ndarray) -> dict[str, Any]:
    """Accuracy under the best one-to-one pairing of terrains with names."""
    from scipy.optimize import linear_sum_assignment

    names, ids, counts = confusion(truth, terrain)
    rows, columns = linear_sum_assignment(-counts)
    return {
        "accuracy": float(counts[rows, columns].sum() / max(counts.sum(), 1)),
        "coverage": float(counts.sum() / np.sum(truth != "")),
        "pairing": {names[row]: ids[column] for row, column in zip(rows, columns, strict=True)},
        "names": names,
        "terrains": ids,
        "confusion": counts.tolist(),
    }


def majority_names(truth: np.ndarray, terrain: np.ndarray) -> dict[int, str]:
    """A terrain takes a name when each is most of the other, so stray strides name nothing."""
    names, ids, counts = confusion(truth, terrain)
    marked = np.array([np.sum(truth == name) for name in names])
    agrees = (2 * counts > counts.sum(axis=0)) & (3 * counts > marked[:, None])
    return {ids[column]: names[row] for row, column in np.argwhere(agrees)}
