"""Running totals over a bag's batches: rates, gaps, skew, joints and scan geometry."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .samples import Batch, Samples, Scans
from .timeline import JUMP_BACK, ROLES

_SHORTEST_GAP = 0.1  # s


class Timing(NamedTuple):
    rate: float  # Hz, leaving out gaps and repeats
    gaps: int
    longest_gap: float  # s
    repeated: int
    disordered: int
    jumps_back: int
    skew: float  # s behind the IMU, or else the first stream that there is


@dataclass
class StreamTally:
    count: int = 0
    _last: float = np.nan
    _steps: list[np.ndarray] = field(default_factory=list)
    _skews: list[float] = field(default_factory=list)

    def add(self, part: Samples | Scans, reference: Samples | Scans) -> None:
        self.count += len(part.stamps)
        self._steps.append(np.diff(part.stamps, prepend=self._last).astype(np.float32))
        self._last = part.stamps[-1]
        # In step is anywhere between the reference's messages that came just before and after.
        after = np.searchsorted(reference.order, part.order)
        inside = (after > 0) & (after < len(reference.order))
        if inside.any():
            own, after = part.stamps[inside], after[inside]
            nearest = np.clip(own, reference.stamps[after - 1], reference.stamps[after])
            self._skews.append(float(np.median(nearest - own)))

    def timing(self) -> Timing:
        steps = np.concatenate(self._steps)
        forward = steps[steps > 0]
        # A high quantile, as drivers that send in bursts have many short steps.
        usual = np.quantile(forward, 0.9) if len(forward) else 0.0
        is_gap = forward > max(3 * usual, _SHORTEST_GAP)
        backward = steps[(steps < 0) & (steps >= -JUMP_BACK)]
        ordinary = np.concatenate([forward[~is_gap], backward])
        span = ordinary.sum(dtype=float)
        return Timing(
            rate=len(ordinary) / span if span > 0 else np.nan,
            gaps=int(is_gap.sum()),
            longest_gap=float(forward[is_gap].max(initial=0)),
            repeated=int((steps == 0).sum()),
            disordered=len(backward),
            jumps_back=int((steps < -JUMP_BACK).sum()),
            skew=float(np.median(self._skews)) if self._skews else np.nan,
        )


@dataclass
class JointTally:
    """Lowest and highest position, velocity and effort; NaN for those never sent."""

    count: int = 0
    low: np.ndarray = field(default_factory=lambda: np.full(3, np.nan))
    high: np.ndarray = field(default_factory=lambda: np.full(3, np.nan))

    def add(self, values: np.ndarray) -> None:
        self.count += int((~np.isnan(values)).any(axis=1).sum())
        self.low = np.fmin(self.low, np.fmin.reduce(values))
        self.high = np.fmax(self.high, np.fmax.reduce(values))


@dataclass
class ScanTally:
    last: Scans
    beam_counts: set[int] = field(default_factory=set)
    beams: int = 0
    returns: int = 0

    def add(self, run: Scans) -> None:
        self.last = run
        self.beam_counts.add(run.ranges.shape[1])
        self.beams += run.ranges.size
        self.returns += int(run.returned(run.ranges).sum())


class Tally:
    def __init__(self) -> None:
        self.streams: dict[tuple[str, str], StreamTally] = defaultdict(StreamTally)  # role, scanner
        self.joints: dict[str, JointTally] = defaultdict(JointTally)
        self.scanners: dict[str, ScanTally] = {}
        self.parents: dict[str, str] = {}
        self.stale_readings = 0  # IMU messages with the same values as the one before

    def add(self, batch: Batch) -> None:
        parts = [((role, ""), getattr(batch, role)) for role in ROLES if getattr(batch, role)]
        parts += [(("scans", run.topic), run) for run in batch.scans]
        for key, part in parts:
            self.streams[key].add(part, parts[0][1])
        if batch.imu:
            values = batch.imu.values
            self.stale_readings += int((values[1:] == values[:-1]).all(axis=1).sum())
        if batch.joints:
            for column, name in enumerate(batch.joints.names):
                self.joints[name].add(batch.joints.values[:, column])
        for run in batch.scans:
            self.scanners.setdefault(run.topic, ScanTally(run)).add(run)
        self.parents |= {child: parent for child, (parent, _) in batch.mounts.items()}
