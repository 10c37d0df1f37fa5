"""From stride records to standardised features, corrected for how the robot was driven."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..windowless.sequences import steps
from .features import STATISTICS
from .layout import IMU_CHANNELS, WINDOWS
from .records import Strides

MOTIONS = ("speed", "turning", "turn direction", "slope")
_CLIP = 4.0  # standard deviations: one knock must not outweigh a terrain
_FENCE = 2.0
STEADY = 0.02  # in motion units, a change that means nothing
# Changes too small to learn a correction from. Rough ground itself jolts the heading to and fro.
_WOBBLE = np.array([STEADY, STEADY, 0.3, STEADY])
_LEAST_CROSSINGS = 8  # steps of two strides, so each border counts twice
_CARRIED_ON = 0.3  # of the mean squared change between two strides picked at random


@dataclass(frozen=True)
class Scaling:
    """Features are laid out as (features, strides)."""

    columns: np.ndarray  # which of the channels × STATISTICS are used
    centre: np.ndarray
    scale: np.ndarray
    usual_speed: np.ndarray
    motion_range: np.ndarray  # (lowest, usual, highest) × MOTIONS: corrections never extrapolate
    slopes: np.ndarray  # (features, MOTIONS)
    aliasing: np.ndarray  # (features, 3): by the sampling phase's cosine and sine, and a constant

    @classmethod
    def fit(cls, strides: Strides, statistics: Sequence[str]) -> "Scaling":
        """With no correction yet. The strides must all be usable."""
        wanted = np.tile(np.isin(STATISTICS, statistics), (len(strides.layout.channels), 1))
        # The mean of an IMU channel is tilt and bias; that of a current is the effort of walking.
        wanted[np.isin(strides.layout.channels, IMU_CHANNELS), STATISTICS.index("mean")] = False
        table = strides.statistics.reshape(len(strides), -1)
        columns = np.flatnonzero(wanted.ravel() & (np.isfinite(table).mean(axis=0) > 0.98))
        table = table[:, columns].astype(float)
        # A few wild strides, as with the legs in the air, must not shrink all other differences.
        low, high = np.nanquantile(table[:: len(table) // 5000 + 1], [0.1, 0.9], axis=0)
        table = np.clip(table, low - _FENCE * (high - low), high + _FENCE * (high - low))
        centre, scale = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
        varies = scale > 1e-6 * (np.abs(centre) + 1e-6)
        if not varies.any():
            raise InputError("No sensor changes from stride to stride. Check the IMU's driver.")
        usual_speed = np.array(max(np.nan_to_num(strides.motion[:, 0]).mean(dtype=float), 1e-9))
        motion = _motion_units(strides, usual_speed)
        known = np.where(np.isnan(motion).all(axis=1, keepdims=True), 0, motion)
        motion_range = np.array(
            [pick(known, axis=1) for pick in (np.nanmin, np.nanmean, np.nanmax)]
        )
        slopes = np.zeros((varies.sum(), len(MOTIONS)))
        scaling = cls(
            columns[varies],
            centre[varies],
            scale[varies],
            usual_speed,
            motion_range,
            slopes,
            aliasing=np.zeros((varies.sum(), 3)),
        )
        phase = _sampling_phase(strides)
        spread = phase @ phase.T + len(strides) * np.diag([0.01, 0.01, 1e-6])
        aliasing = np.linalg.solve(spread, phase @ scaling.features(strides).T).T
        return replace(scaling, aliasing=aliasing)

    def features(self, strides: Strides) -> np.ndarray:
        return self.corrected(strides, self.any_motion(strides))

    def corrected(self, strides: Strides, any_motion: np.ndarray) -> np.ndarray:
        channels, statistics = np.divmod(self.columns, len(STATISTICS))
        table = strides.statistics[:, channels, statistics]
        standard = np.clip((table - self.centre) / self.scale, -_CLIP, _CLIP).T
        standard = np.where(np.isnan(standard), 0, standard)
        standard -= self.aliasing @ _sampling_phase(strides)
        return standard - self.slopes @ self._in_range(any_motion)

    def motion(self, strides: Strides) -> np.ndarray:
        """Within the range trained on."""
        return self._in_range(self.any_motion(strides))

    def any_motion(self, strides: Strides) -> np.ndarray:
        """(MOTIONS, strides), with 0 for the usual and the unknown."""
        motion = _motion_units(strides, self.usual_speed) - self.motion_range[1, :, None]
        return np.where(np.isnan(motion), 0, motion)

    def _in_range(self, motion: np.ndarray) -> np.ndarray:
        lowest, usual, highest = self.motion_range[:, :, None]
        return np.clip(motion, lowest - usual, highest - usual)

    def channels(self) -> np.ndarray:
        """The channel that each feature describes."""
        return self.columns // len(STATISTICS)


def slopes_between_strides(
    features: np.ndarray, motion: np.ndarray, linked: np.ndarray
) -> np.ndarray:
    """How features follow motion on one ground, before any ground is known.

    A plain regression would also remove the terrain wherever a driver slows down for it. Nearby
    strides mostly share their ground, and a leap in motion, which may mean new ground, counts less.
    """
    spread, joint = np.zeros((len(motion), len(motion))), np.zeros((len(motion), len(features)))
    for lag in (1, 2):
        change = steps(motion, linked, lag)
        weights = (1 + 6 * np.sum(change**2, axis=0)) ** -1.5
        spread += (change * weights) @ change.T + weights.sum() * np.diag(_WOBBLE**2)
        joint += (change * weights) @ steps(features, linked, lag).T
    return np.linalg.solve(spread, joint).T


def within_terrains(rows: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Each stride's values less their mean on its terrain."""
    return rows - (rows @ belief.T / (belief.sum(axis=1) + 1e-9)) @ belief


def slopes_within_terrains(
    features: np.ndarray, motion: np.ndarray, belief: np.ndarray
) -> np.ndarray:
    """How features follow motion among the strides of each terrain."""
    within = within_terrains(motion, belief)
    spread = within @ within.T + belief.shape[1] * np.diag(_WOBBLE**2)
    return np.linalg.solve(spread, within @ features.T).T


def free_of_ground(motion: np.ndarray, linked: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Which of the MOTIONS vary, but are seen to carry on from one terrain to the next."""
    crosses = steps(belief.argmax(axis=0)[None], linked, lag=2)[0] != 0
    if crosses.sum() < _LEAST_CROSSINGS:
        return np.zeros(len(motion), bool)
    changes, variances = steps(motion, linked, lag=2)[:, crosses], motion.var(axis=1)
    return (variances > STEADY**2) & (np.mean(changes**2, axis=1) < _CARRIED_ON * 2 * variances)


def _sampling_phase(strides: Strides) -> np.ndarray:
    """A gait that keeps time with a slow sensor aliases the same way until the next stop.

    All zeros where that cannot happen: for a fast sensor, and for fixed windows.
    """
    angle = strides.statistics[:, 0, STATISTICS.index("sampling_phase")].astype(float)
    is_known = np.isfinite(angle) & (strides.layout.gait != WINDOWS)
    return np.where(is_known, [np.cos(angle), np.sin(angle), np.ones_like(angle)], 0)


def _motion_units(strides: Strides, usual_speed: np.ndarray) -> np.ndarray:
    """One unit is a large change: half the speed, a turn of a quarter radian a second, or 3°."""
    speed, turn, slope = strides.motion.T.astype(float)
    return np.array(
        [4 * np.sqrt(speed / usual_speed), 4 * np.sqrt(abs(turn) + 0.05), 4 * turn, 20 * slope]
    )
