from itertools import groupby

import numpy as np

from terrain_discovery.sim.course import SECTORS, Course
from terrain_discovery.sim.scenario import Scenario


def test_a_lap_crosses_every_sector_clear_of_the_walls_and_ends_where_it_began():
    course = Course(Scenario(seed=5))
    lap = course.walk(1)
    assert tuple(ground for ground, _ in groupby(lap.grounds)) == SECTORS
    assert np.hypot(*(lap.poses[-1] - lap.poses[0])[:2]) < 0.5
    ranges = course.scans(lap)
    assert 1 < ranges.min() < ranges.max() < 30
