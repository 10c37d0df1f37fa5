"""The demo's world: a loop over five grounds in a walled yard, and a pilot to steer round it."""

import math
from collections.abc import Iterator
from itertools import count, takewhile

import numpy as np

from .laser import box, cast_rays, polyline, with_range_noise
from .physics import Physics
from .recording import BEARINGS
from .scenario import Command, Scenario
from .walk import Walk, walk_ticks

# Anticlockwise from the start, in equal sectors. Gravel steers badly, so it lies on the straights.
SECTORS = (
    *("gravel", "grass", "snow", "ice", "linoleum"),
    *("gravel", "snow", "linoleum", "grass", "ice"),
)
WALLS = np.vstack(
    [
        polyline((-10, -5), (-6, -7), (2, -7), (2, -9), (6, -9), (6, -6.5), (11, -4), (11, 2)),
        polyline((11, 2), (13, 2), (13, 5), (8, 8), (1, 6.5), (-2, 6.5), (-2, 10), (-5, 10)),
        polyline((-5, 10), (-5, 7), (-12, 7), (-12, 2), (-10, 0), (-10, -5)),
        box(-5, -1.5, -1, 2.5),
        polyline((1, -3), (5.5, -1), (4, 2), (1, 0), (1, -3)),
        box(-10, 4, -9, 5),
    ]
)
_HALF_LENGTH, _HALF_WIDTH = 8.0, 5.0  # m, of the elliptical loop
_LOOK_AHEAD = 0.04  # laps
_MOST_TURN = 0.4


class Course:
    """The hexapod on the loop. It stands while `walking` is false."""

    def __init__(self, scenario: Scenario) -> None:
        self.laps = 0.0
        self.walking = True
        self._physics = Physics(scenario, (*_on_loop(0), 0))
        self._random = scenario.random("laser")

    def ticks(self) -> Iterator[Walk]:
        return walk_ticks(self._physics, (self._steer() for _ in count()))

    def walk(self, laps: float) -> Walk:
        return Walk.join(list(takewhile(lambda _: self.laps < laps, self.ticks())))

    def scans(self, walk: Walk) -> np.ndarray:
        """The ranges at each of the walk's ticks."""
        return with_range_noise(cast_rays(WALLS, walk.poses, BEARINGS), self._random)

    def _steer(self) -> Command:
        x, y, yaw = self._physics.pose
        around = math.atan2(x / _HALF_LENGTH, -y / _HALF_WIDTH) / math.tau
        self.laps += math.remainder(around - self.laps, 1)
        aim_x, aim_y = _on_loop(self.laps + _LOOK_AHEAD)
        error = math.remainder(math.atan2(aim_y - y, aim_x - x) - yaw, math.tau)
        ground = SECTORS[int(self.laps * len(SECTORS)) % len(SECTORS)]
        return Command(ground, float(self.walking), min(max(error, -_MOST_TURN), _MOST_TURN))


def _on_loop(laps: float) -> tuple[float, float]:
    return _HALF_LENGTH * math.sin(math.tau * laps), -_HALF_WIDTH * math.cos(math.tau * laps)
