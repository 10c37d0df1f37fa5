"""A robot with a laser that drives about the office floor."""

from itertools import pairwise

import numpy as np
from support import bags

from benchmarks.office import WALLS
from terrain_discovery.sim.laser import cast_rays, with_range_noise

# Along the corridor, left into the side passage, round, and back again.
THERE_AND_BACK = [
    (24, 1.2, 0),
    (34.8, 1.2, 0),
    (34.8, 1.2, np.pi / 2),
    (34.8, 10, np.pi / 2),
    (34.8, 10, 3 * np.pi / 2),
    (34.8, 1.2, 3 * np.pi / 2),
    (34.8, 1.2, np.pi),
    (24, 1.2, np.pi),
    (24, 1.2, 0),
]


def path(corners, step=0.15):
    """Poses in a straight line from each corner to the next, `step` m or rad apart."""
    corners = np.array(corners, float)
    legs = pairwise(corners)
    return np.vstack([np.linspace(a, b, 1 + int(np.linalg.norm(b - a) / step)) for a, b in legs])


def scan_messages(poses, topic="/scan", frame="laser", beams=181, yaw=0.0, start=1.0, seed=0):
    """A 180 degree scanner at 10 Hz, turned by `yaw`."""
    bearings = np.linspace(-np.pi / 2, np.pi / 2, beams)
    ranges = with_range_noise(cast_rays(WALLS, poses, yaw + bearings), np.random.default_rng(seed))
    geometry = {"angle_min": bearings[0], "angle_increment": np.pi / (beams - 1), "frame": frame}
    return [bags.scan(start + row / 10, each, topic, **geometry) for row, each in enumerate(ranges)]


def tour(laps=1, **options):
    """The poses of some laps, and their odometry and scan messages."""
    poses = np.tile(path(THERE_AND_BACK), (laps, 1))
    odometry = [bags.odom(1 + row / 10 - 0.001, *pose) for row, pose in enumerate(poses)]
    return poses, in_time_order(odometry + scan_messages(poses, **options))


def in_time_order(messages):
    return sorted(messages, key=lambda message: message.time)
