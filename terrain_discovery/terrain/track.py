"""Makes the rows of one unbroken sequence, for a robot whose layout is known."""

import math

import numpy as np

from ..config.strides import StrideSettings
from ..sensors.cleaning import Stream, Summary, summarize
from ..sensors.timeline import Stretch
from . import features
from .cycles import Cycles, Windows
from .layout import EFFORT, IMU_CHANNELS, POSITION, ROTATING, SWINGING, WINDOWS, Layout
from .motion import Body
from .records import Reason, Strides
from .watch import Watch

_MIN_WHEEL_SPEED = 0.05  # rad/s
_POSE_AGE = 2.0  # s: older odometry is no pose
_PARTS = 4  # a window counts as stopped if one such part of it does


class Track:
    def __init__(self, settings: StrideSettings, layout: Layout, watch: Watch) -> None:
        self._settings, self._layout, self._watch = settings, layout, watch
        self._body = Body(layout)
        self._imu_columns = [i for i, name in enumerate(IMU_CHANNELS) if name in layout.channels]
        self._cutter: Cycles | Windows | None = None
        self._lead, self._elapsed = -math.inf, 0.0

        # Each stream's role, and the names and field of its columns there.
        self._columns: dict[str, tuple[str, tuple[str, ...], tuple[int, ...]]] = {
            "imu": ("imu", tuple("012345"), ()),
            "odom": ("odom", tuple("012"), ()),
        }
        if layout.gait != WINDOWS:
            self._columns["leg"] = ("joints", layout.joints[:1], (POSITION,))
        if layout.joints and layout.gait != SWINGING:
            self._columns["joints"] = ("joints", layout.joints, (layout.joint_field,))
        if layout.motors:
            field = (EFFORT,) if layout.current_role == "joints" else ()
            self._columns["currents"] = (layout.current_role, layout.motors, field)
        wait = settings.max_wait
        special = {"odom": (layout.period, 0.0), "leg": (wait, 0.0)}
        self._streams = {
            name: Stream(len(columns), wait, *special.get(name, (wait,)))
            for name, (_, columns, _) in self._columns.items()
        }

    @property
    def due(self) -> float:
        due = self._cutter.due if self._cutter else -math.inf
        # A row that is long overdue waits for a silent topic, and is in no hurry.
        return due if due > self._lead - 0.3 else self._lead + self._layout.period / 20

    def ages(self) -> dict[str, float]:
        """How far each needed input is behind the newest message; infinite if it never came."""
        ages = {"the IMU": self._lead - self._streams["imu"].newest().min()}
        for name, label in (("leg", "joint "), ("joints", "joint "), ("currents", "current_")):
            if name in self._streams:
                columns = zip(self._columns[name][1], self._streams[name].newest(), strict=True)
                ages.update({label + column: self._lead - newest for column, newest in columns})
        return ages

    def add(self, stretch: Stretch, closed: bool) -> Strides | None:
        """The rows that these messages complete; if the sequence is `closed`, all that are left."""
        for name, (role, columns, field) in self._columns.items():
            if role in stretch:
                self._streams[name].add(stretch[role].times, stretch[role].pick(columns, *field))
        for timed in stretch.values():
            for _, lead, elapsed in timed.times[-1:].tolist():
                self._lead, self._elapsed = max(self._lead, lead), max(self._elapsed, elapsed)
        bounds, reasons = self._cut(closed)
        rows = self._rows(bounds, reasons) if len(reasons) else None
        if rows or not self._cutter:
            for name, stream in self._streams.items():
                stream.forget(bounds[-1] - (self._layout.period + _POSE_AGE) * (name != "imu"))
        return rows

    def _cut(self, closed: bool) -> tuple[np.ndarray, np.ndarray]:
        layout, streams = self._layout, self._streams
        if not self._cutter:
            if not len(streams["imu"].stamps):
                return np.array([streams["imu"].passed(self._lead, self._elapsed)]), np.empty(0)
            kind = Windows if layout.gait == WINDOWS else Cycles
            self._cutter = kind(layout, streams["imu"].stamps[0])
        passed = {name: s.passed(self._lead, self._elapsed) for name, s in streams.items()}
        passed["odom"] += layout.period
        until = min(self._lead, *passed.values())
        if closed:
            until = max(until, *(s.newest().max() for name, s in streams.items() if name != "odom"))
        if isinstance(self._cutter, Windows):
            bounds = self._cutter.advance(until)
            return bounds, np.zeros(len(bounds) - 1, np.int8)
        leg = streams["leg"]
        known = max(passed["leg"], until)
        return self._cutter.advance(leg.stamps, leg.values[:, 0] * layout.signs[0], known, until)

    def _rows(self, bounds: np.ndarray, reasons: np.ndarray) -> Strides:
        layout, settings = self._layout, self._settings
        starts, ends = bounds[:-1], bounds[1:]
        needed: list[str] = [
            name for name in ("imu", "joints", "currents") if name in self._streams
        ]
        series = {name: self._streams[name].between(bounds) for name in needed}
        summaries = {name: summarize(*series[name], bounds) for name in needed}
        imu = summaries["imu"]
        turn, slope = self._body.turn_rate(imu), self._body.slope(imu)
        manoeuvre = np.abs(slope) > math.radians(settings.max_slope)
        gap = ~np.logical_and.reduce([summary.whole for summary in summaries.values()])

        if layout.gait == WINDOWS:
            speed, stopped = self._driving(series, summaries, bounds)
            reasons[stopped] = Reason.STOPPED
        else:
            speed = np.where(reasons == Reason.NONE, math.tau / (ends - starts), np.nan)
            manoeuvre |= np.abs(turn) > settings.max_turn_rate
            gap &= (reasons == Reason.NONE) | (ends - starts > layout.period / 2)
            if layout.gait == ROTATING:
                backwards = summaries["joints"].rate * layout.signs < -math.pi / 2 / layout.period
                manoeuvre |= backwards.any(axis=1)
                self._watch.count_reversing(backwards)
        reasons[manoeuvre & (reasons == Reason.NONE)] = Reason.MANOEUVRE
        if self._imu_columns:  # a frozen driver repeats its last reading
            gap |= (imu.spread == 0).all(axis=1) & (reasons != Reason.STOPPED)
        reasons[gap] = Reason.GAP
        self._watch.see(reasons, bounds, imu, summaries.get("currents"))

        stamps, values = series["imu"]
        channels = [(stamps, values.take(self._imu_columns, axis=1))] if self._imu_columns else []
        channels += [series["currents"]] if layout.motors else []
        described = [features.describe(*channel, starts, ends) for channel in channels]
        waveforms, statistics = (np.concatenate(x, axis=1) for x in zip(*described, strict=True))
        waveforms[reasons == Reason.GAP] = statistics[reasons == Reason.GAP] = np.nan
        motion = np.array([speed, turn, slope], np.float32).T
        recording, poses = np.zeros(len(starts), np.int32), self._poses(ends - layout.period)
        return Strides(
            layout, recording, starts, ends, reasons, motion, poses, waveforms, statistics
        )

    def _driving(
        self,
        series: dict[str, tuple[np.ndarray, np.ndarray]],
        summaries: dict[str, Summary],
        bounds: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The speed of the wheels in each window, and whether the robot stood for part of it."""
        starts = bounds[:-1, None] + np.arange(_PARTS) * (self._layout.period / _PARTS)
        parts = np.append(starts, bounds[-1])
        if "joints" not in series:
            rests = self._body.rests(summarize(*series["imu"], parts), self._settings.min_vibration)
            return np.full(len(starts), np.nan), rests.reshape(starts.shape).max(axis=1)
        stamps, values = series["joints"]
        if self._layout.joint_field == POSITION:
            speeds = [np.abs(summarize(stamps, values, b).rate) for b in (bounds, parts)]
        else:
            speeds = [summarize(stamps, np.abs(values), b).mean for b in (bounds, parts)]
        whole, part = (speed.max(axis=1) < _MIN_WHEEL_SPEED for speed in speeds)
        return speeds[0].mean(axis=1), whole | part.reshape(starts.shape).any(axis=1)

    def _poses(self, times: np.ndarray) -> np.ndarray:
        """Odometry a period before a row's end has long arrived, and so holds up no row."""
        odom = self._streams["odom"]
        poses = np.full((len(times), 3), np.nan)
        if len(odom.stamps):
            last = odom.stamps.searchsorted(times) - 1
            fresh = (last >= 0) & (times - odom.stamps[last] < _POSE_AGE)
            poses[fresh] = odom.values[last[fresh]]
        return poses
