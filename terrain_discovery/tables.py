"""CSV output that a spreadsheet opens as data."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .storage import atomic_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """Write equally long columns: floats to six decimals, NaN as an empty cell, text as text."""
    with atomic_file(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*map(_cells, columns.values()), strict=True))


def _cells(column: Iterable[Any]) -> list[Any]:
    values = np.asarray(column)
    if values.dtype.kind == "f":
        return ["" if value != value else f"{value:.6f}" for value in values.tolist()]
    if values.dtype.kind in "iub":
        return values.tolist()
    return [f"'{text}" if text.startswith(_FORMULA_STARTS) else text for text in values.tolist()]
