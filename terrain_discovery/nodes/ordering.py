"""Puts the messages of several topics back into the order in which they were sent.

When the middleware drops a reliable message, its whole topic stalls until it is sent again. In a
fast replay the other topics run seconds of message time ahead meanwhile, which would look like a
gap. So they are held back until the stalled topic catches up, or has evidently gone quiet.
"""

import math
from collections import deque
from statistics import median_high
from typing import NamedTuple

LONGEST_STALL = 3.5  # s: Fast DDS offers a lost message again within 3 s
OPENING = 0.5  # s: a topic's first messages can be lost to discovery, and are soon sent again
_SLACK_MESSAGES = 3
_OVERRUN_MESSAGES = 24  # may pass the horizon, so that the tail of a burst is never held
_SAME_CLOCK, _SAME_CLOCK_FOR = 0.02, 10.0  # s


class Message(NamedTuple):
    topic: str
    raw: bytes
    time: float  # on this computer's wall clock: when it was sent if that is known, else received


class Lane:
    """One topic's waiting messages. When it stalls, the others wait for up to `patience` s."""

    def __init__(self, topic: str) -> None:
        self.patience = 0.0
        self.waiting: deque[Message] = deque()
        self._topic = topic
        self._intervals: deque[float] = deque([0.0], maxlen=15)
        self._same_clock_until = self._received = self._reached = -math.inf
        self._first_asked = math.inf

    def add(self, raw: bytes, sent: float, received: float) -> None:
        if abs(received - sent) < _SAME_CLOCK:
            self._same_clock_until = received + _SAME_CLOCK_FOR
        elif self._same_clock_until == -math.inf and 0 < received - sent < OPENING:
            self._same_clock_until = received + OPENING  # first messages come late on any clock
        time = min(sent, received) if received < self._same_clock_until else received
        if received < self._received - _SAME_CLOCK_FOR:  # the wall clock was set back
            self._received = self._reached = -math.inf
        if -math.inf < self._reached < time:
            self._intervals.append(time - self._reached)
        self._reached = max(self._reached, time)
        self._received = max(self._received, received)
        self.waiting.append(Message(self._topic, raw, time))

    def horizon(self, now: float) -> float:
        """The time up to which other lanes may go: a few of this one's messages ahead."""
        if not self.patience:
            return math.inf
        if 0 <= now - self._received < self.patience:
            return self._reached + _SLACK_MESSAGES * median_high(self._intervals)
        self._first_asked = min(self._first_asked, now)
        unheard = self._received == -math.inf
        return -math.inf if unheard and now - self._first_asked < OPENING else math.inf


class Merger:
    def __init__(self) -> None:
        self.lanes: list[Lane] = []
        self._released = deque([-math.inf] * _OVERRUN_MESSAGES, maxlen=_OVERRUN_MESSAGES)

    def release(self, now: float) -> list[Message]:
        """The messages that need wait no longer, oldest first. Each topic keeps its own order."""
        if not (busy := [lane for lane in self.lanes if lane.waiting]):
            return []
        horizon, ready = min(lane.horizon(now) for lane in self.lanes), []

        def is_beyond(time: float) -> bool:
            return horizon < time <= now  # a future time is from before the clock was set back

        while busy and not is_beyond(self._released[0]):
            lane = min(busy, key=lambda lane: lane.waiting[0].time)
            # No result waits for a minor topic, and a slow one would overrun by seconds.
            held = lane.patience < LONGEST_STALL and is_beyond(lane.waiting[0].time)
            if not held:
                ready.append(lane.waiting.popleft())
                self._released.append(ready[-1].time)
            if held or not lane.waiting:
                busy.remove(lane)
        return ready
