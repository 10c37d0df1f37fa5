"""Keeps an eye on the rows: whether they suit the layout, and why none are usable."""

from collections import Counter, deque
from dataclasses import replace

import numpy as np

from ..sensors.cleaning import Summary
from .layout import PERIODS, Layout
from .motion import magnitudes
from .records import Reason

_ROWS_TO_CHECK = 8
_RECENT = 100  # rows
_CURES = {
    Reason.STOPPED: "the robot seems to stand still. If it moves, check leg_joints, or lower "
    "min_vibration",
    Reason.MANOEUVRE: "they are manoeuvres. If this is ordinary walking, raise max_turn_rate or "
    "max_slope",
    Reason.GAP: "their data has gaps, or the IMU's is frozen. Check the topics' rates and losses",
}


class Watch:
    def __init__(self, layout: Layout, check: bool) -> None:
        self._layout = layout
        self._checking = check
        self._moving: list[np.ndarray] = []
        self._counts: Counter[int] = Counter()
        self._reasons: deque[int] = deque(maxlen=_RECENT)
        self._reversing: deque[list[bool]] = deque(maxlen=_RECENT)

    def count_reversing(self, backwards: np.ndarray) -> None:
        self._reversing.extend(backwards[-_RECENT:].tolist())

    def see(
        self, reasons: np.ndarray, bounds: np.ndarray, imu: Summary, currents: Summary | None
    ) -> None:
        self._reasons.extend(reasons.tolist())
        self._counts.update(reasons.tolist())
        if self._checking:
            sizes = [np.hypot(currents.mean, currents.spread)] if currents else []
            moving = (reasons == Reason.NONE) | (reasons == Reason.MANOEUVRE)
            rows = np.column_stack([np.diff(bounds), imu.samples, imu.mean, imu.spread, *sizes])
            rows = rows[moving & np.isfinite(rows).all(axis=1)]
            self._moving.extend(rows[: _ROWS_TO_CHECK - len(self._moving)])
            if len(self._moving) == _ROWS_TO_CHECK:
                self.check()

    def check(self) -> None:
        """Refuse the data if its first moving rows do not suit a layout that was given."""
        if self._checking and self._moving:
            layout = self._layout
            periods, counts, means, spreads, currents = np.split(
                np.array(self._moving), (1, 2, 8, 14), axis=1
            )
            alive = [True] * (len(layout.channels) - len(layout.motors)) + list(
                currents.max(axis=0) > 0
            )
            found = replace(
                layout,
                channels=tuple(np.array(layout.channels)[alive].tolist()),
                gravity=tuple(np.median(means[:, 3:], axis=0).tolist()),
                magnitudes=magnitudes(means, spreads, currents),
            )
            if len(periods) == _ROWS_TO_CHECK:  # a row or two may be only parts of strides
                period = float(np.clip(np.median(periods), *PERIODS))
                found = replace(found, period=period, imu_rate=counts.sum() / periods.sum())
            layout.require_match(found)
            self._checking = False

    def problems(self, overall: bool) -> list[str]:
        counts = self._counts if overall else Counter(self._reasons)
        if counts.total() < 10 or counts[Reason.NONE] >= counts.total() / 4:
            return []
        reason = Reason(counts.most_common(1)[0][0])
        cause = _CURES[reason]
        if reason == Reason.MANOEUVRE and self._reversing:
            legs = np.array(self._layout.joints)[np.mean(self._reversing, axis=0) > 0.5]
            if len(legs):
                cause = (
                    f"{', '.join(legs)} turn backwards. If the robot is walking forwards, learn "
                    "again with leg_joints and leg_signs set"
                )
        return [f"Few strides are usable: {cause}."]
