"""What every kind of bag file gives: its topics, and their messages in the order of arrival."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

_BLOCK_MESSAGES = 4096
_BLOCK_BYTES = 2**20
_OUT_OF_ORDER = 20_000_000  # ns
_CLOCK_STEP = 1_000_000_000  # ns


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    definition: str = ""
    encoding: str = "cdr"
    count: int = 0


class Block(NamedTuple):
    """Consecutive messages, as Decoder.extend takes them."""

    topics: list[str]
    raws: list[bytes]
    received: list[float]


def in_blocks(messages: Iterable[tuple[Any, bytes, Any]]) -> Iterator[Block]:
    rows, size = [], 0
    for row in messages:
        rows.append(row)
        size += len(row[1])
        if size > _BLOCK_BYTES or len(rows) == _BLOCK_MESSAGES:
            yield Block(*map(list, zip(*rows, strict=True)))
            rows, size = [], 0
    if rows:
        yield Block(*map(list, zip(*rows, strict=True)))


class BagFile:
    """A subclass fills `channels`, and passes every message through `_count`, when it is made."""

    def __init__(self) -> None:
        self.channels: dict[int, Topic] = {}
        self.counts: Counter[int] = Counter()
        self.start, self.end = 2**63 - 1, 0  # ns
        self.damaged = False
        self._last: dict[int, int] = {}
        self._out_of_order = self._clock_stepped = False

    def blocks(self, topics: Collection[str]) -> Iterator[Block]:
        """A recorder writes in the order of arrival, even if its clock steps back. But a script
        may write one topic after another, and then only their times can merge them."""
        names = {key: topic.name for key, topic in self.channels.items() if topic.name in topics}
        names = {key: name for key, name in names.items() if self.counts[key]}
        if not names:
            return iter(())
        if self._clock_stepped or not self._out_of_order:
            return self._stored(names)
        streams = (self._stored({key: name}) for key, name in names.items())
        rows = (chain.from_iterable(zip(*b, strict=True) for b in blocks) for blocks in streams)
        return in_blocks(heapq.merge(*rows, key=itemgetter(2)))

    def _stored(self, names: dict[int, str]) -> Iterator[Block]:
        """The messages of these channels, in the order of the file."""
        raise NotImplementedError

    def _count(self, channels: np.ndarray, times: np.ndarray) -> None:
        """Take note of the next messages in the file."""
        if not len(times):
            return
        newest = np.maximum(np.maximum.accumulate(times), self.end)
        self._out_of_order |= bool((newest - times).max() > _OUT_OF_ORDER)
        self.start, self.end = min(self.start, int(times.min())), int(newest[-1])
        for channel in np.unique(channels).tolist():
            own = times[channels == channel]
            steps = np.diff(own, prepend=self._last.get(channel, own[0]))
            self._clock_stepped |= bool(steps.min() < -_CLOCK_STEP)
            self._last[channel] = own[-1]
            self.counts[channel] += len(own)
