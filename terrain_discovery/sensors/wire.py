"""Reads chosen fields out of many serialized messages at once.

The type's fields are walked once for all messages together, with an array of positions. So the
cost in Python is per field, not per message, even when strings and lists differ in length.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError, nearest
from .message_types import SCALAR, SEQUENCE, Field, MessageType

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
_STEP = re.compile(r"(\w+)(?:\[(?:(\d+)|(\d*):(\d*))?\])?")
_EVERY = range(2**32)


class _Path(NamedTuple):
    steps: tuple[tuple[str, range], ...]  # what is left to follow: field names and list items
    found: list[np.ndarray]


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


class Columns(NamedTuple):
    values: dict[str, np.ndarray]  # (n, k): floats padded with NaN, or bytes padded with b""
    lengths: dict[str, np.ndarray]  # (n,): of each list of numbers, by its field's name
    intact: np.ndarray  # (n,) bool: the rows that hold a well-formed message


class FieldReader:
    """Reads paths such as `position`, `motor_state[].tau_est`, `legs[0:6].q` or `gx, gy, gz`.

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
            key: [_steps(message_type, key, part, key in texts) for part in path.split(",")]
            for key, path in {**numbers, **texts}.items()
        }
        names = [field.name for field in message_type.fields]
        last = max(names.index(steps[0][0]) for parts in self._paths.values() for steps in parts)
        self._fields = message_type.fields[: last + 1]

    def read(self, messages: Messages) -> Columns:
        paths = {key: [_Path(steps, []) for steps in parts] for key, parts in self._paths.items()}
        walk = _Walk(messages, self._ros1, self._max_items)
        with np.errstate(invalid="ignore"):  # the padding can hold signalling NaNs
            walk.message(self._fields, [path for parts in paths.values() for path in parts])
            values = {}
            for key, parts in paths.items():
                found = [column for path in parts for column in path.found]
                found = found or [np.empty((len(messages.starts), 0), self._blank[key])]
                values[key] = np.concatenate(found, axis=1)
        return Columns(values, walk.lengths, walk.finish())


def _steps(
    message_type: MessageType, key: str, path: str, text: bool
) -> tuple[tuple[str, range], ...]:
    steps = []
    kind: str | tuple[Field, ...] = message_type.fields
    problem = f"{key} is {path.strip()!r}, but"
    for step in path.strip().split("."):
        if not (match := _STEP.fullmatch(step)):
            raise InputError(f"{problem} a path looks like leg_positions or motor_state[0:12].q.")
        name, index, first, stop = match.groups()
        fields = {} if isinstance(kind, str) else {field.name: field for field in kind}
        if name not in fields:
            cure = (
                f"Did you mean {nearest(name, fields)}? It has: {', '.join(fields)}."
                if fields
                else "End the path before it."
            )
            raise InputError(f"{problem} {message_type.name} has no {name} there. {cure}")
        if "[" in step and fields[name].length == SCALAR:
            raise InputError(f"{problem} {name} is not a list. Remove its brackets.")
        items = range(int(first or 0), int(stop or _EVERY.stop))
        items = range(int(index), int(index) + 1) if index else items
        if not items:
            raise InputError(f"{problem} that range is empty. [0:6] means the first six.")
        if items.start >= fields[name].length > 0:
            raise InputError(f"{problem} {name} has only {fields[name].length} items, from 0.")
        steps.append((name, items))
        kind = fields[name].kind
    if any((leaf == "string") != text for leaf in _leaves(kind)):
        raise InputError(f"{problem} it must lead to {'text' if text else 'numbers'} only.")
    return tuple(steps)


def _leaves(kind: str | tuple[Field, ...]) -> Iterator[str]:
    if isinstance(kind, str):
        yield kind
    else:
        for field in kind:
            yield from _leaves(field.kind)


class _Walk:
    """A position in every message: an array of anchors, plus one offset that they share."""

    def __init__(self, messages: Messages, ros1: bool, max_items: int) -> None:
        self._buffer, self._ros1, self._max_items = messages.buffer, ros1, max_items
        self._origin, self._sizes = messages.starts, messages.sizes
        self._ends = messages.starts + messages.sizes
        self._anchor, self._offset, self._alignment = self._origin, 0, 8
        self._present: np.ndarray | None = None  # the messages whose list has the current item
        self._swapped: np.ndarray | None = None
        self._intact = np.ones(len(self._origin), bool)
        self.lengths: dict[str, np.ndarray] = {}
        if not ros1:
            encapsulation = self._gather(np.dtype(">u2"), 1)[:, 0]
            self._intact = encapsulation <= 1
            if not encapsulation.all():
                self._swapped = encapsulation == 0
            self._anchor = self._origin = self._origin + 4

    def finish(self) -> np.ndarray:
        return self._intact & (self._anchor + self._offset <= self._ends)

    def message(self, fields: tuple[Field, ...], paths: list[_Path]) -> None:
        for field in fields:
            here = [
                (steps[0][1] if steps else _EVERY, _Path(steps[1:], found))
                for steps, found in paths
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
        return values

    def _length(self, item_size: int = 1, limited: bool = False) -> np.ndarray:
        """Read the length that leads a string or list. An impossible one marks its message."""
        self._align(4)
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
        places = len(self._buffer) - width + 1
        if places < 1:
            self._intact[:] = False
            return np.zeros((len(self._origin), 1), dtype)
        windows: np.ndarray = np.ndarray(places, f"V{width}", self._buffer, 0, (1,))
        rows = windows[np.minimum(self._anchor + self._offset, places - 1)]
        values = rows.view(dtype).reshape(-1, count)
        if self._swapped is not None:
            values[self._swapped] = values[self._swapped].byteswap()
        return values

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
