"""Puts the messages of several topics back into the order in which they were sent.

When the middleware drops a reliable message, its whole topic stalls until it is sent again. In a
fast replay the other topics run seconds of message time ahead meanwhile, which would look like a
gap. So they are held back until the stalled topic catches up, or has evidently gone quiet.
"""

import heapq
import math
from collections import deque
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

LONGEST_STALL = 3.5  # s: Fast DDS offers a lost message again within 3 s
_STALL_MESSAGES = 20
_SAME_CLOCK, _SAME_CLOCK_FOR = 0.02, 10.0  # s


class Message(NamedTuple):
    topic: str
    raw: bytes
    time: float  # on this computer's wall clock: when it was sent if that is known, else received


class Lane:
    """One topic's waiting messages. Others wait for a lane that `sets_pace`."""

    def __init__(self, topic: str) -> None:
        self.sets_pace = False
        self.waiting: deque[Message] = deque()
        self._topic = topic
        self._times: deque[float] = deque(maxlen=_STALL_MESSAGES)
        self._same_clock_until = self._received = -math.inf

    def add(self, raw: bytes, sent: float, received: float) -> None:
        if abs(received - sent) < _SAME_CLOCK:
            self._same_clock_until = received + _SAME_CLOCK_FOR
        time = min(sent, received) if received < self._same_clock_until else received
        if received < self._received - _SAME_CLOCK_FOR:  # the wall clock was set back
            self._times.clear()
            self._received = received
        if not self._times or time > self._times[-1]:
            self._times.append(time)
        self._received = max(self._received, received)
        self.waiting.append(Message(self._topic, raw, time))

    def horizon(self, now: float) -> float:
        """The time up to which other lanes may go: about twenty of this one's messages ahead."""
        if not (self.sets_pace and 0 <= now - self._received < LONGEST_STALL):
            return math.inf
        return 2 * self._times[-1] - self._times[0]


def release(lanes: Sequence[Lane], now: float) -> list[Message]:
    """The messages that need wait no longer, oldest first. Each topic keeps its own order."""
    if not (busy := [lane.waiting for lane in lanes if lane.waiting]):
        return []
    horizon = min(lane.horizon(now) for lane in lanes)
    ready: list[list[Message]] = []
    for waiting in busy:
        ready.append([])
        # A time in the future is from before the wall clock was set back.
        while waiting and not horizon < waiting[0].time <= now:
            ready[-1].append(waiting.popleft())
    return ready[0] if len(ready) == 1 else list(heapq.merge(*ready, key=attrgetter("time")))
