"""Tells rotating legs, swinging legs and wheels apart by how the joints move."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..config.strides import StrideSettings
from ..errors import InputError
from .layout import POSITION, ROTATING, SWINGING, VELOCITY, WINDOWS, Layout

Series = tuple[np.ndarray, np.ndarray]  # increasing stamps, and finite values
MIN_RANGE = 0.1  # rad: a joint that moves less stands still
_MIN_CYCLES = 3
_MAX_SPEED = 100.0  # rad/s


@dataclass(frozen=True)
class Joint:
    """How one joint moved while the robot did."""

    in_radians: bool = True
    extent: float = 0.0  # rad: the range of its unwrapped angle
    sign: int = 1  # the way that it turns, or swings quickly, as the robot goes straight
    one_way: bool = False  # whether it mostly turned that way
    period: float = math.nan  # s: of a rotation or a swing, if those are regular
    dwells: bool = False  # whether every rotation is slow at the same angle
    lopsided: bool = False  # whether every swing is clearly quicker one way
    speed: float = 0.0  # rad/s: the mean size of the velocity that it reports

    @property
    def turns(self) -> bool:
        return self.extent > 1.5 * math.pi

    @property
    def rolls(self) -> bool:
        return self.turns or (self.extent == 0 and self.speed > MIN_RANGE)


def measure(positions: Series, velocities: Series, straight: np.ndarray) -> Joint:
    """`straight` tells for each position whether the robot was going straight."""
    stamps, angles = positions
    speed = float(np.abs(velocities[1]).mean()) if len(velocities[1]) else 0.0
    if len(angles) < 2 or np.ptp(angles) == 0:
        return Joint(speed=speed)
    reported = np.median(np.abs(np.diff(angles)) / np.diff(stamps))
    angles = np.unwrap(angles)
    steps = np.diff(angles)
    # Taken as radians, degrees and counts leap about at random, or spin absurdly fast.
    if np.abs(steps).mean() > min(1.2, _MAX_SPEED * np.diff(stamps).clip(max=0.2).mean()):
        is_fast_wheel = speed / 2 < reported < min(2 * speed, _MAX_SPEED)
        return Joint(in_radians=bool(is_fast_wheel), speed=speed)
    steps = steps[straight[1:]] if straight[1:].any() else steps
    joint = Joint(
        extent=float(np.ptp(angles)),
        sign=-1 if steps.sum() < 0 else 1,
        one_way=bool(straight.any() and abs(steps.sum()) > 0.6 * np.abs(steps).sum()),
        speed=speed,
    )
    if joint.turns:
        return _with_rotations(joint, stamps, angles)
    return _with_swings(joint, stamps, angles)


def _with_rotations(joint: Joint, stamps: np.ndarray, angles: np.ndarray) -> Joint:
    rotation = np.floor((angles - angles[0]) / math.tau)
    firsts = np.flatnonzero(np.diff(rotation)) + 1
    if len(firsts) <= _MIN_CYCLES:
        return joint
    full = np.abs(np.diff(angles[firsts])) > math.pi
    if full.sum() < _MIN_CYCLES:
        return joint
    # The mean direction over time is nil for a wheel, and points at the stance sweep for a leg.
    area = np.append(0, np.cumsum(np.diff(stamps) * np.exp(0.5j * (angles[1:] + angles[:-1]))))
    periods = np.diff(stamps[firsts])[full]
    dwell = np.diff(area[firsts])[full] / periods
    typical = complex(np.median(dwell.real), np.median(dwell.imag))
    dwells = abs(typical) > 0.08 and np.mean(np.abs(dwell - typical) < abs(typical) / 2) > 0.6
    return replace(joint, period=float(np.median(periods)), dwells=bool(dwells))


def _with_swings(joint: Joint, stamps: np.ndarray, angles: np.ndarray) -> Joint:
    low, high = np.percentile(angles, (3, 97))
    offsets = angles - (low + high) / 2
    outside = np.abs(offsets) > (high - low) / 4
    risen = np.flatnonzero(outside)[1:][np.diff(np.sign(offsets[outside])) > 0]
    periods = np.diff(stamps[risen])
    if high - low < MIN_RANGE or len(periods) < _MIN_CYCLES:
        return joint
    period = float(np.median(periods))
    if period < 0.1 or np.mean(np.abs(periods / period - 1) < 0.25) < 0.6:
        return joint
    falls = [
        stamps[first + angles[first:last].argmin()] - stamps[first + angles[first:last].argmax()]
        for first, last in pairwise(risen)
    ]
    # The quick stroke is the swing through the air, whose timing owes least to the ground.
    lean = np.array(falls) / periods - 0.5
    sign = -1 if np.median(lean) < 0 else 1
    lopsided = bool(np.mean(sign * lean > 0.08) > 0.7)
    return replace(joint, extent=float(high - low), period=period, sign=sign, lopsided=lopsided)


def find_gait(joints: dict[str, Joint], settings: StrideSettings) -> tuple[Layout, bool]:
    """A layout with its gait and joints filled in, and whether more motion could not change it."""
    named = bool(settings.leg_joints)
    for gait, find in ((ROTATING, _rotating), (SWINGING, _swinging)):
        forced = settings.gait == gait
        if (forced or settings.gait == "auto") and (legs := find(joints, forced)):
            legs = list(joints) if named else legs
            first = joints[legs[0]]
            if not 0.05 <= first.period <= 60:
                continue
            signs = tuple(joints[n].sign if gait == ROTATING or n == legs[0] else 1 for n in legs)
            layout = Layout(
                gait=gait,
                period=round(first.period, 3),
                joints=tuple(legs),
                signs=settings.leg_signs or signs,
                swing=round(first.extent, 3) if gait == SWINGING else 0.0,
                lopsided=first.lopsided,
            )
            one_way = all(joints[name].one_way for name in legs)
            return layout, gait == SWINGING or one_way or bool(settings.leg_signs)

    wheels = list(joints) if named else [name for name in joints if joints[name].rolls]
    if len(wheels) < 2 and not named:  # a lone turning joint is more likely a scanner
        wheels = []
    layout = Layout(
        period=settings.window,
        joints=tuple(wheels),
        signs=(1,) * len(wheels),
        joint_field=VELOCITY if all(joints[name].speed for name in wheels) else POSITION,
    )
    # Joints that have moved, but through too few cycles to judge, may yet prove to be legs.
    unclear = [j for j in joints.values() if j.extent > MIN_RANGE and math.isnan(j.period)]
    judged = any(joints[n].extent == 0 or joints[n].period > 0 for n in wheels) or not unclear
    return layout, settings.gait == WINDOWS or (settings.gait == "auto" and judged)


def require_gait(layout: Layout, settings: StrideSettings) -> None:
    if settings.gait not in ("auto", layout.gait):
        raise InputError(
            f"Setting gait is {settings.gait}, but no joint made {_MIN_CYCLES} such cycles. "
            "Check the joint topic, leg_joints and that angles are in radians, or set gait to auto."
        )


def _rotating(joints: dict[str, Joint], forced: bool) -> list[str]:
    turning = {name: j for name, j in joints.items() if j.turns and j.period > 0}
    periods = [joint.period for joint in turning.values() if joint.dwells or forced]
    if not periods or 2 * len(periods) < len(turning):
        return []
    return [name for name, j in turning.items() if abs(j.period / np.median(periods) - 1) < 0.2]


def _swinging(joints: dict[str, Joint], forced: bool) -> list[str]:
    if sum(joint.rolls for joint in joints.values()) > 1 and not forced:
        return []
    swinging = {name: j for name, j in joints.items() if not j.turns and j.period > 0}

    def in_time(period: float, beats: tuple[int, ...]) -> list[str]:
        return [
            name
            for name, joint in swinging.items()
            if any(abs(beat * joint.period / period - 1) < 0.15 for beat in beats)
        ]

    # The gait is the rhythm that most joints share; a knee may flex twice in it.
    least = 1 if forced or len(joints) == 1 else 2
    periods = [j.period for j in swinging.values() if len(in_time(j.period, (1,))) >= least]
    if not periods:
        return []
    period = max(periods, key=lambda period: len(in_time(period, (1, 2))))
    once = in_time(period, (1,))
    widest = max(swinging[name].extent for name in once)
    first = next(name for name in once if swinging[name].extent > 0.7 * widest)
    return [first, *(name for name in in_time(period, (1, 2)) if name != first)]
