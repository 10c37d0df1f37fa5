"""The table of stride records: what a model learns from and labels. Owes nothing to a model."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import InputError
from .features import SAMPLES, STATISTICS
from .layout import Layout

FORMAT_VERSION = 1


class Reason(IntEnum):
    """Why a stride has no label."""

    NONE = 0
    STOPPED = 1
    MANOEUVRE = 2
    GAP = 3
    UNKNOWN = 4

    @property
    def text(self) -> str:
        return self.name.lower() if self else ""


@dataclass(frozen=True, eq=False)
class Strides:
    """A row for each stride or fixed window, and about one a period while there are none."""

    layout: Layout
    recording: np.ndarray  # (n,) index of the bag; 0 live
    start: np.ndarray  # (n,) s; equal to the previous row's end unless time jumped
    end: np.ndarray  # (n,) s
    reason: np.ndarray  # (n,) Reason
    motion: np.ndarray  # (n, 3): joint speed (rad/s, NaN if unknown), turn (rad/s), slope (rad)
    pose: np.ndarray  # (n, 3): odometry x, y, yaw; NaN without
    waveforms: np.ndarray  # (n, channels, SAMPLES); may be NaN in a row that is not usable
    statistics: np.ndarray  # (n, channels, STATISTICS); likewise

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Any) -> "Strides":
        """The rows picked by a slice, a mask or an array of indices."""
        return Strides(self.layout, *(getattr(self, name)[rows] for name in _COLUMNS))

    @classmethod
    def concatenate(cls, parts: Sequence["Strides"]) -> "Strides":
        """One table, with the layout of the first part. The others must match it."""
        layout = parts[0].layout
        for other in {part.layout for part in parts}:
            layout.require_match(other)
        return cls(layout, *(np.concatenate([getattr(p, c) for p in parts]) for c in _COLUMNS))

    @property
    def usable(self) -> np.ndarray:
        return self.reason == Reason.NONE

    def follows(self, previous: "Strides | None" = None) -> np.ndarray:
        """For each row, whether it continues a run: it and the row before are usable and touch.

        The row before the first is the last of `previous`.
        """
        follows, usable = np.zeros(len(self), bool), self.usable
        follows[1:] = usable[:-1] & (self.start[1:] == self.end[:-1])
        follows[1:] &= self.recording[1:] == self.recording[:-1]
        if previous and len(self):
            before = previous.reason[-1], previous.end[-1], previous.recording[-1]
            follows[0] = before == (Reason.NONE, self.start[0], self.recording[0])
        return follows & usable

    def lengths(self) -> np.ndarray:
        """The lengths of the unbroken runs among the usable rows."""
        begins = ~self.follows()[self.usable]
        return np.diff(np.flatnonzero(np.append(begins, True)))

    def to_bytes(self) -> bytes:
        """A line of JSON that describes the rows, then the rows, packed and little-endian."""
        rows = np.empty(len(self), _row_type(len(self.layout.channels)))
        for name in _COLUMNS:
            rows[name] = getattr(self, name)
        return _header(self.layout) + b"\n" + rows.tobytes()

    @classmethod
    def from_bytes(cls, payload: bytes) -> "Strides":
        header, _, packed = bytes(payload).partition(b"\n")
        try:
            layout = _read_header(header)
            rows = np.frombuffer(packed, _row_type(len(layout.channels)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"These are not stride records of this release ({error}). "
                "Use one release of terrain_discovery throughout."
            ) from error
        return cls(layout, *(rows[name].copy() for name in _COLUMNS))


_COLUMNS = tuple(column.name for column in fields(Strides))[1:]


@lru_cache(maxsize=8)
def _row_type(channels: int) -> np.dtype:
    return np.dtype(
        [
            ("recording", "<i4"),
            ("start", "<f8"),
            ("end", "<f8"),
            ("reason", "i1"),
            ("motion", "<f4", (3,)),
            ("pose", "<f8", (3,)),
            ("waveforms", "<f4", (channels, SAMPLES)),
            ("statistics", "<f4", (channels, len(STATISTICS))),
        ]
    )


@lru_cache(maxsize=8)
def _header(layout: Layout) -> bytes:
    content = {
        "format_version": FORMAT_VERSION,
        "row": _row_type(len(layout.channels)).descr,
        "statistics": STATISTICS,
        "layout": asdict(layout),
    }
    return json.dumps(content).encode()


@lru_cache(maxsize=8)
def _read_header(header: bytes) -> Layout:
    content = json.loads(header)
    if (content["format_version"], tuple(content["statistics"])) != (FORMAT_VERSION, STATISTICS):
        raise ValueError("they hold other features")
    return Layout.from_stored(content["layout"])
