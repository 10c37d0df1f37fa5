"""The one path from serialized messages to a Batch, for bags and for live topics."""

import logging
import struct
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..config import SensorSettings
from .message_types import MessageType
from .roles import ROLES, Role, Source
from .samples import Batch
from .serialized import Columns, Messages
from .stamps import Stamper, Times

__all__ = ["Decoder", "MessageType", "Source"]

_log = logging.getLogger(__name__)


class Decoder:
    """Collects messages as bytes, and decodes all that are waiting in one go.

    A source is refused with an InputError if the settings' field paths don't fit its type.
    """

    def __init__(self, settings: SensorSettings, sources: Iterable[Source] = ()) -> None:
        self._settings = settings
        self._roles: list[Role] = []
        self._ids: dict[str, int] = {}
        self._led_by_header: dict[str, bool] = {}
        self._stamper = Stamper()
        self._topics: list[str] = []
        self._raws: list[bytes] = []
        self._received: list[float] = []
        self._newest: dict[str, bytes] = {}
        self._taken = 0
        self.malformed: Counter[str] = Counter()  # messages left out, by topic
        self.unstamped: Counter[str] = Counter()  # messages that had to be given a time, by role
        for source in sources:
            self.add_source(source)

    def add_source(self, source: Source) -> None:
        """Read a topic in a role, from now on as this type."""
        others = [role for role in self._roles if role.source[:2] != source[:2]]
        roles = [*others, ROLES[source.role](source, self._settings)]
        self._roles = sorted(roles, key=lambda role: list(ROLES).index(role.source.role))
        self._ids.setdefault(source.topic, len(self._ids))
        self._led_by_header[source.topic] = _starts_with_header(source.type)
        body = {role.source.topic for role in roles if role.source.role in ("imu", "joints")}
        self._stamper.imu_and_joints_apart = len(body) > 1

    def __len__(self) -> int:
        """The number of messages waiting."""
        return len(self._raws)

    def add(self, topic: str, raw: bytes, received: float | None = None) -> None:
        """`received` (default: now) only matters where stamps are missing."""
        self._topics.append(topic)
        self._raws.append(raw)
        self._received.append(time.time() if received is None else received)
        self._newest[topic] = raw

    def extend(self, topics: list[str], raws: list[bytes], received: list[float]) -> None:
        """Add many recorded messages."""
        self._topics += topics
        self._raws += raws
        self._received += received

    def newest_stamp(self, topic: str) -> float | None:
        """The header stamp of the last live message, with no decoding; None if it has none."""
        raw = self._newest.get(topic, b"")
        if len(raw) < 12 or not self._led_by_header[topic]:
            return None
        seconds, nanoseconds = struct.unpack_from("<iI" if raw[1] else ">iI", raw, 4)
        stamp = seconds + nanoseconds * 1e-9
        return stamp if stamp > 0 else None

    def take(self) -> Batch:
        """Everything added since the last call."""
        if not self._raws:
            return Batch()
        read = self._read()
        stamps = self._stamps(read)
        fields: dict[str, Any] = {}
        scans = []
        for role, (columns, times) in read.items():
            placed = ~np.isnan(stamps[role])
            if not placed.any():
                continue
            with np.errstate(invalid="ignore", over="ignore"):
                built = role.build(
                    columns.select(placed), times.order[placed], stamps[role][placed]
                )
            if role.source.role == "scans":
                scans += built
            else:
                fields[role.source.role] = built
        return Batch(scans=tuple(sorted(scans, key=lambda run: run.order[0])), **fields)

    def _read(self) -> dict[Role, tuple[Columns, Times]]:
        messages, received = Messages.join(self._raws), np.array(self._received, float)
        ids = np.fromiter(map(self._ids.__getitem__, self._topics), np.int64, len(received))
        first, self._taken = self._taken, self._taken + len(ids)
        self._topics, self._raws, self._received = [], [], []
        read = {}
        for role in self._roles:
            rows = np.flatnonzero(ids == self._ids[role.source.topic])
            if not len(rows):
                continue
            columns, stamps = role.read(messages.select(rows))
            times = Times(first + rows, stamps, received[rows])
            if not columns.intact.all():
                self._note_malformed(role, int((~columns.intact).sum()))
                columns, times = columns.select(columns.intact), times.select(columns.intact)
            self.unstamped[role.source.role] += int(np.isnan(times.stamps).sum())
            read[role] = columns, times
        return read

    def _stamps(self, read: dict[Role, tuple[Columns, Times]]) -> dict[Role, np.ndarray]:
        arrived: dict[str, Times] = {}
        for role, (_, times) in read.items():
            if (other := arrived.get(role.source.role)) is not None:  # a second scanner
                times = Times(*map(np.concatenate, zip(other, times, strict=True)))
                times = times.select(np.argsort(times.order))
            arrived[role.source.role] = times
        filled = self._stamper.fill(arrived)
        return {
            role: filled[name][np.searchsorted(arrived[name].order, times.order)]
            for role, (_, times) in read.items()
            for name in [role.source.role]
        }

    def _note_malformed(self, role: Role, count: int) -> None:
        topic = role.source.topic
        if topic not in self.malformed:
            _log.warning(
                f"Leaving out messages on {topic} that are not a well-formed "
                f"{role.source.type.name} with lists of at most {role.MAX_ITEMS} items."
            )
        self.malformed[topic] += count


def _starts_with_header(message_type: MessageType) -> bool:
    first = message_type.fields[0]
    while not isinstance(first.kind, str) and first.name in ("header", "stamp"):
        first = first.kind[0]
    return first.name == "sec"
