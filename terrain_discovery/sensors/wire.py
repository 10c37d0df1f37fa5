"""Reads chosen fields out of many serialized messages at once.

The type's fields are walked once for all messages together, with an array of positions. So the
cost in Python is per field, not per message, even when strings and lists differ in length.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .field_paths import EVERY, Steps, parse_path
from .message_types import SEQUENCE, Field, MessageType
from .serialized import Columns, Messages, Run, Template

_MAX_TEXT_BYTES = 256
_NUMBERS = {
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float32": "float32",
    "float64": "float64",
    "bool": "uint8",
    "byte": "uint8",
    "char": "uint8",
}
_DTYPES = {name: np.dtype(kind).newbyteorder("<") for name, kind in _NUMBERS.items()}


class _Path(NamedTuple):
    steps: Steps  # what is left to follow
    found: list[np.ndarray]
    runs: list[Run]  # where that lies in the first message


class FieldReader:
    """Reads a path for each key, or several with commas between them, as in `gx, gy, gz`.

    A path that ends at a nested message gives everything in it, in order.
    """

    def __init__(
        self,
        message_type: MessageType,
        numbers: Mapping[str, str],
        texts: Mapping[str, str],
        max_items: int,
    ) -> None:
        self._ros1, self._max_items = message_type.ros1, max_items
        self._blank = {**dict.fromkeys(numbers, "f8"), **dict.fromkeys(texts, "S1")}
        self._paths = {
            key: [parse_path(message_type, key, part, key in texts) for part in path.split(",")]
            for key, path in {**numbers, **texts}.items()
        }
        names = [field.name for field in message_type.fields]
        last = max(names.index(steps[0][0]) for parts in self._paths.values() for steps in parts)
        self._fields = message_type.fields[: last + 1]
        self._template: Template | None = None

    def read(self, messages: Messages) -> Columns:
        with np.errstate(invalid="ignore"):  # the padding can hold signalling NaNs
            return (self._template and self._template.read(messages)) or self._walk(messages)

    def _walk(self, messages: Messages) -> Columns:
        paths = {key: [_Path(s, [], []) for s in parts] for key, parts in self._paths.items()}
        walk = _Walk(messages, self._ros1, self._max_items)
        walk.message(self._fields, [path for parts in paths.values() for path in parts])
        values = {}
        for key, parts in paths.items():
            found = [column for path in parts for column in path.found]
            found = found or [np.empty((len(messages.starts), 0), self._blank[key])]
            values[key] = np.concatenate(found, axis=1)
        columns = Columns(values, walk.lengths, walk.finish())
        if columns.intact.all() and walk.swapped is None:
            runs = {key: [run for p in parts for run in p.runs] for key, parts in paths.items()}
            template = Template(messages, columns, walk.marks, runs)
            if template.read(messages):  # or the columns may be padded for a longer message
                self._template = template
        return columns


class _Walk:
    """A position in every message: an array of anchors, plus one offset that they share."""

    def __init__(self, messages: Messages, ros1: bool, max_items: int) -> None:
        self._messages, self._ros1, self._max_items = messages, ros1, max_items
        self._origin, self._sizes = messages.starts, messages.sizes
        self._ends = messages.starts + messages.sizes
        self._anchor, self._offset, self._alignment = self._origin, 0, 8
        self._present: np.ndarray | None = None  # the messages whose list has the current item
        self.swapped: np.ndarray | None = None
        self._intact = np.ones(len(self._origin), bool)
        self.lengths: dict[str, np.ndarray] = {}
        self.marks: list[int] = []  # the first message's bytes that are lengths or wanted text
        if not ros1:
            self._mark(2)
            encapsulation = self._gather(np.dtype(">u2"), 1)[:, 0]
            self._intact = encapsulation <= 1
            if not encapsulation.all():
                self.swapped = encapsulation == 0
            self._anchor = self._origin = self._origin + 4

    def finish(self) -> np.ndarray:
        return self._intact & (self._anchor + self._offset <= self._ends)

    def message(self, fields: tuple[Field, ...], paths: list[_Path]) -> None:
        for field in fields:
            here = [
                (steps[0][1] if steps else EVERY, _Path(steps[1:], found, runs))
                for steps, found, runs in paths
                if not steps or steps[0][0] == field.name
            ]
            if field.kind in ("wstring", "wchar", "long double", "float128", "fixed"):
                raise InputError(f"Field {field.name} is a {field.kind}, which cannot be read.")
            if isinstance(field.kind, str) and field.kind != "string":
                self._numbers(field, _DTYPES[field.kind], here)
            elif field.length == SEQUENCE:
                self._sequence(field, here)
            else:
                for index in range(field.length or 1):
                    self._item(field, [path for items, path in here if index in items])

    def _item(self, field: Field, paths: list[_Path]) -> None:
        if not isinstance(field.kind, str):
            self.message(field.kind, paths)
            return
        lengths = self._length()
        if paths:
            width = min(max(int(lengths.max()), 1), _MAX_TEXT_BYTES)
            self._mark(min(width, int(lengths[0])))
            letters = self._gather(_DTYPES["uint8"], width)
            letters *= np.arange(width) < lengths[:, None]
            for path in paths:
                path.found.append(letters.view(f"S{width}"))
        self._move(self._anchor + lengths + self._offset, 1)

    def _sequence(self, field: Field, here: list[tuple[range, _Path]]) -> None:
        lengths = self._length(limited=bool(here))
        outer, shortest = self._present, int(lengths.min())
        for index in range(int(lengths.max())):
            paths = [path for items, path in here if index in items]
            if index < shortest:
                self._item(field, paths)
                continue
            self._present = present = index < lengths
            before = self._anchor + self._offset
            self._item(field, paths)
            self._move(np.where(present, self._anchor + self._offset, before), 1)
        self._present = outer

    def _numbers(self, field: Field, dtype: np.dtype, here: list[tuple[range, _Path]]) -> None:
        if field.length != SEQUENCE:
            self._align(dtype.itemsize)
            if here:
                values = self._floats(dtype, field.length or 1, here)
                if self._present is not None:
                    values[~self._present] = np.nan
            self._offset += dtype.itemsize * (field.length or 1)
            return
        lengths = self._length(dtype.itemsize, limited=bool(here))
        before = self._anchor + self._offset
        self._align(dtype.itemsize)
        if here:
            self.lengths[field.name] = lengths
            if width := int(lengths.max()):
                values = self._floats(dtype, width, here)
                if lengths.min() < width:
                    values[np.arange(width) >= lengths[:, None]] = np.nan
        after = self._anchor + lengths * dtype.itemsize + self._offset
        self._move(np.where(lengths, after, before), min(dtype.itemsize, 4))  # empty: no padding

    def _floats(self, dtype: np.dtype, count: int, here: list[tuple[range, _Path]]) -> np.ndarray:
        values = self._gather(dtype, count)
        if dtype.kind != "f":
            values = values.astype(np.float64)
        for items, path in here:
            path.found.append(values[:, items.start : items.stop])
            if size := path.found[-1].shape[1]:
                path.runs.append(
                    Run(self._first_position() + items.start * dtype.itemsize, dtype, size)
                )
        return values

    def _length(self, item_size: int = 1, limited: bool = False) -> np.ndarray:
        """Read the length that leads a string or list. An impossible one marks its message."""
        self._align(4)
        self._mark(4)
        lengths = self._gather(_DTYPES["uint32"], 1)[:, 0].astype(np.int64)
        self._offset += 4
        if self._present is not None:
            lengths *= self._present
        possible = lengths * item_size <= self._sizes
        if limited:
            possible &= lengths <= self._max_items
        self._intact &= possible
        return lengths * self._intact

    def _gather(self, dtype: np.dtype, count: int) -> np.ndarray:
        """(n, count) values from the current positions, by one copy a message."""
        width = dtype.itemsize * count
        if width > len(self._messages.buffer):
            self._intact[:] = False
            return np.zeros((len(self._origin), 1), dtype)
        windows = self._messages.windows(width)
        rows = windows[np.minimum(self._anchor + self._offset, len(windows) - 1)]
        values = rows.view(dtype).reshape(-1, count)
        if self.swapped is not None:
            values[self.swapped] = values[self.swapped].byteswap()
        return values

    def _first_position(self) -> int:
        return int(self._anchor[0] - self._messages.starts[0]) + self._offset

    def _mark(self, width: int) -> None:
        start = self._first_position()
        self.marks += range(start, start + width)

    def _align(self, size: int) -> None:
        if self._ros1:
            return
        if size <= self._alignment:
            self._offset += -self._offset % size
        else:
            position = self._anchor + self._offset
            self._move(position + ((self._origin - position) & (size - 1)), size)

    def _move(self, anchor: np.ndarray, alignment: int) -> None:
        self._anchor, self._offset, self._alignment = anchor, 0, alignment
