"""Cuts batches of sensor messages into strides: the one path for bags and for live topics."""

import logging
import math
from collections.abc import Iterator

import numpy as np

from ..config.strides import StrideSettings
from ..errors import InputError
from ..sensors.samples import Batch, Samples
from ..sensors.timeline import JUMP_BACK, Stretch, Timeline
from .layout import ROTATING, Layout, mismatch
from .records import Strides
from .survey import Survey
from .track import Track
from .watch import Watch

log = logging.getLogger(__name__)

_NOTABLE_SKEW = 0.1  # s


class StrideCutter:
    """Gives the same rows however the messages are cut into batches.

    Without a layout, it holds the messages until the robot has moved enough to show one. With one,
    it raises an InputError on data that does not match it, and from then on takes no more.
    """

    def __init__(self, settings: StrideSettings, layout: Layout | None = None) -> None:
        self.layout = layout
        self._settings = settings
        self._timeline = Timeline(settings.max_wait)
        self._sequence = 0
        self._queued: dict[int, list[Stretch]] = {}
        self._survey = Survey(settings)
        self._track: Track | None = None
        self._watch = Watch(layout, check=True) if layout else None
        self._never_came: list[str] | None = None
        self._refusal = ""
        self._finishing = False

    @property
    def due(self) -> float:
        """The message time, on the IMU's clock, before which no row is likely to close."""
        if self._queued or not (self._track or self._survey.held):
            return -math.inf
        return self._track.due if self._track else self._survey.due

    def is_due(self, stamp: float) -> bool:
        """Whether a push is worth its cost, now that the IMU's clock shows `stamp`."""
        return not self._timeline.now - JUMP_BACK < stamp < self.due

    def push(self, batch: Batch) -> Strides | None:
        """The rows that this batch completes, if any."""
        if self._refusal:
            raise InputError(self._refusal)
        for number, stretch in self._timeline.place(batch).items():
            self._queued.setdefault(number, []).append(stretch)
        return self._work(self._timeline.oldest_open)

    def finish(self) -> Strides | None:
        """The rows that were still waiting when the data ended."""
        self._finishing = True
        rows = self._work(max(self._queued, default=self._sequence) + 1)
        if self._watch:
            if self._never_came:
                raise mismatch([f"it has no data for {', '.join(self._never_came)}"])
            self._watch.check()
        return rows

    def skews(self) -> dict[str, tuple[float, bool]]:
        """For each role, seconds that its stamps are behind the IMU's, and if that is corrected."""
        return self._timeline.skews()

    def silent(self) -> list[str]:
        """The needed inputs that have fallen further behind than `max_wait`."""
        ages = self._track.ages() if self._track else {}
        return [name for name, age in ages.items() if age > self._settings.max_wait]

    def problems(self, overall: bool = False) -> list[str]:
        """What is wrong and the cure, in sentences: at present, or in all the data so far."""
        problems = list(self._survey.warnings)
        for role, (skew, corrected) in self.skews().items():
            if abs(skew) > _NOTABLE_SKEW:
                side = "behind" if skew > 0 else "ahead of"
                action = "aligned by arrival" if corrected else "taken as they are"
                problems.append(
                    f"The stamps of the {role} are {abs(skew):.2f} s {side} the IMU's, and are "
                    f"{action}. Stamp both from one clock."
                )
        if silent := self.silent():
            problems.append(f"No data for {', '.join(silent)}. Check the drivers and topic names.")
        if not self._watch:
            problems.append(f"No strides yet: {self._survey.obstacle()}")
        elif overall or not silent:  # the silence already explains the gaps
            problems += self._watch.problems(overall)
        if self._survey.was_carried and not (self.layout and self.layout.joints):
            problems.append(
                "The robot shook while its joints were at rest, and that time may be left out. "
                "If they are not its legs or wheels, set gait to windows."
            )
        return problems

    def _work(self, oldest_open: int) -> Strides | None:
        """Go through the sequences in order, closing all before `oldest_open`."""
        parts: list[Strides | None] = []
        try:
            while True:
                parts += map(self._feed, self._queued.pop(self._sequence, []))
                if self._sequence >= oldest_open:
                    break
                parts += self._close()
                self._sequence += 1
        except InputError as error:
            self._refusal = str(error)
            raise
        rows = [part for part in parts if part]
        return Strides.concatenate(rows) if len(rows) > 1 else next(iter(rows), None)

    def _feed(self, stretch: Stretch) -> Strides | None:
        if not self.layout:
            return self._adopt(self._survey.add(stretch))
        if not self._track:
            self._watch = self._watch or Watch(self.layout, check=False)
            self._track = Track(self._settings, self.layout, self._watch)
        return self._track.add(stretch, closed=False)

    def _adopt(self, layout: Layout | None) -> Strides | None:
        """Freeze the layout, and cut the messages that showed it."""
        if not layout:
            return None
        self.layout = layout
        log.info("%s", layout.describe())
        held, self._survey.held = self._survey.held, {}
        return self._feed(held)

    def _close(self) -> Iterator[Strides | None]:
        if not self.layout:
            last = self._finishing and not self._queued
            yield self._adopt(self._survey.conclude(last))
            if not self.layout and not last:
                self._survey = Survey(self._settings)
        if self._track:
            yield self._track.add({}, closed=True)
            absent = [name for name, age in self._track.ages().items() if age == math.inf]
            before = absent if self._never_came is None else self._never_came
            self._never_came = [name for name in before if name in absent]
            self._track = None


def warm_up() -> None:
    """Compile or load every kernel, so that none is left for when messages flow."""
    stamps = np.arange(400) / 100
    order = np.arange(400)
    imu = Samples(2 * order, stamps, np.ones((400, 6)))
    joints = Samples(2 * order + 1, stamps, np.ones((400, 1, 3)), ("leg",))
    layout = Layout(gait=ROTATING, joints=("leg",), signs=(1,))
    StrideCutter(StrideSettings(), layout).push(Batch(imu, joints))
