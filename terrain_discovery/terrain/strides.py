"""Cuts batches of sensor messages into strides: the one path for bags and for live topics."""

import logging
import math

import numpy as np

from ..config.strides import StrideSettings
from ..sensors.samples import Batch, Samples
from ..sensors.timeline import JUMP_BACK, Stretch, Timeline
from .layout import ROTATING, Layout, mismatch
from .records import Strides
from .survey import Survey
from .track import Track
from .watch import Watch

log = logging.getLogger(__name__)

_MIN_SURVEY = 6.0  # s of motion that settle the layout when time jumps
_NOTABLE_SKEW = 0.1  # s


class StrideCutter:
    """Gives the same rows however the messages are cut into batches.

    Without a layout, it holds the messages until the robot has moved enough to show one. With one,
    it raises an InputError on data that does not match it.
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
        for number, stretch in self._timeline.place(batch).items():
            self._queued.setdefault(number, []).append(stretch)
        return self._work(self._timeline.oldest_open)

    def finish(self) -> Strides | None:
        """The rows that were still waiting when the data ended."""
        rows = self._work(max(self._queued, default=self._sequence) + 1, ended=True)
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
        if self._watch:
            problems += self._watch.problems(overall)
        elif "imu" not in self._survey.held:
            problems.append("No strides yet: no IMU data. Check the driver and imu_topic.")
        else:
            problems.append(
                f"No strides yet: the robot has moved for {self._survey.moved:.0f} s, too little "
                "to show its gait. Walk it forwards for 15 s or more."
            )
        return problems

    def _work(self, oldest_open: int, ended: bool = False) -> Strides | None:
        parts = []
        while self._sequence <= oldest_open - ended:
            closed = self._sequence < oldest_open
            parts += [self._feed(stretch) for stretch in self._queued.pop(self._sequence, [])]
            if not closed:
                break
            parts.append(self._close(last=ended and not self._queued))
            self._sequence += 1
        rows = [part for part in parts if part]
        return Strides.concatenate(rows) if len(rows) > 1 else next(iter(rows), None)

    def _feed(self, stretch: Stretch) -> Strides | None:
        if not self.layout:
            return self._adopt(self._survey.add(stretch, closed=False))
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

    def _close(self, last: bool) -> Strides | None:
        parts = []
        if not self.layout:
            layout = self._survey.add({}, closed=True)
            if not layout and (last or self._survey.moved >= _MIN_SURVEY):
                layout = self._survey.conclude()
            parts.append(self._adopt(layout))
            if not layout and not last:
                self._survey = Survey(self._settings)
        if self._track:
            parts.append(self._track.add({}, closed=True))
            absent = [name for name, age in self._track.ages().items() if age == math.inf]
            before = absent if self._never_came is None else self._never_came
            self._never_came = [name for name in before if name in absent]
            self._track = None
        rows = [part for part in parts if part]
        return Strides.concatenate(rows) if rows else None


def warm_up() -> None:
    """Compile or load every kernel, so that none is left for when messages flow."""
    stamps = np.arange(400) / 100
    order = np.arange(400)
    imu = Samples(2 * order, stamps, np.ones((400, 6)))
    joints = Samples(2 * order + 1, stamps, np.ones((400, 1, 3)), ("leg",))
    layout = Layout(gait=ROTATING, joints=("leg",), signs=(1,))
    StrideCutter(StrideSettings(), layout).push(Batch(imu, joints))
