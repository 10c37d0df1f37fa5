"""Serialized messages in bulk, and the quick way to read those that are all laid out alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Messages:
    """Serialized messages that lie in one buffer."""

    buffer: bytes  # ends in spare bytes, more than the longest message has
    starts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def join(cls, raws: list[bytes]) -> "Messages":
        sizes = np.fromiter(map(len, raws), np.int64, len(raws))
        spare = bytes(int(sizes.max()) + 16)
        return cls(b"".join([*raws, spare]), sizes.cumsum() - sizes, sizes)

    def select(self, rows: np.ndarray) -> "Messages":
        return Messages(self.buffer, self.starts[rows], self.sizes[rows])

    def windows(self, width: int) -> np.ndarray:
        """The `width` bytes from each position in the buffer, as one item."""
        return np.ndarray(len(self.buffer) - width + 1, f"V{width}", self.buffer, 0, (1,))


class Columns(NamedTuple):
    values: dict[str, np.ndarray]  # (n, k): floats padded with NaN, or bytes padded with b""
    lengths: dict[str, np.ndarray]  # (n,): of each list of numbers, by its field's name
    intact: np.ndarray  # (n,) bool: the rows that hold a well-formed message

    def select(self, rows: np.ndarray) -> "Columns":
        if rows.all():
            return self
        values = {key: column[rows] for key, column in self.values.items()}
        lengths = {key: column[rows] for key, column in self.lengths.items()}
        return Columns(values, lengths, self.intact[rows])


class Run(NamedTuple):
    """Numbers that follow one another in a message."""

    start: int
    dtype: np.dtype
    size: int

    def of(self, table: np.ndarray) -> np.ndarray:
        """The numbers in each row of bytes, with no copy."""
        steps = table.shape[1], self.dtype.itemsize
        return np.ndarray((len(table), self.size), self.dtype, table, self.start, steps)


class Template:
    """Where the numbers lie in one message, and so in all with its size, list lengths and text.

    Most drivers send nothing else, and a live node reads too few at once to pay for a walk.
    """

    def __init__(
        self, messages: Messages, read: Columns, marks: list[int], runs: Mapping[str, list[Run]]
    ) -> None:
        """From the first of the `messages`, whose lengths and text are the bytes at `marks`."""
        self._size, self._marks = int(messages.sizes[0]), np.array(marks, int)
        self._marked = np.frombuffer(messages.buffer, np.uint8)[messages.starts[0] + self._marks]
        self._runs = {key: _merged(each) for key, each in runs.items() if each}
        self._values = {key: column[:1].copy() for key, column in read.values.items()}
        self._lengths = {key: column[:1].copy() for key, column in read.lengths.items()}

    def read(self, messages: Messages) -> Columns | None:
        """None unless every message is laid out as this one."""
        count, size = len(messages.sizes), self._size
        if (messages.sizes != size).any():
            return None
        table = messages.windows(size)[messages.starts].view(np.uint8).reshape(count, size)
        if (table.take(self._marks, axis=1) != self._marked).any():
            return None
        values = {}
        for key, first in self._values.items():
            if runs := self._runs.get(key):
                values[key] = np.concatenate([run.of(table) for run in runs], 1, dtype=first.dtype)
            else:
                values[key] = first.repeat(count, 0)
        lengths = {key: first.repeat(count) for key, first in self._lengths.items()}
        return Columns(values, lengths, np.ones(count, bool))


def _merged(runs: Iterable[Run]) -> list[Run]:
    merged: list[Run] = []
    for run in runs:
        last = merged[-1] if merged else None
        if last and (last.start + last.size * last.dtype.itemsize, last.dtype) == run[:2]:
            merged[-1] = last._replace(size=last.size + run.size)
        else:
            merged.append(run)
    return merged
