"""The experiment of Provost, Beeson and Kuipers, rebuilt by ray casting on a made-up floor."""

import numpy as np

from terrain_discovery.config import ViewSettings
from terrain_discovery.sensors.samples import Batch, Scans
from terrain_discovery.sim.laser import box, cast_rays, polyline, with_range_noise
from terrain_discovery.views.scanners import Imager
from terrain_discovery.views.scores import uncertainty_coefficient
from terrain_discovery.views.training import train

SCANNERS = {"right": -np.pi / 4, "left": np.pi / 4}
MOUNTS = tuple(f"{name} 0 0 {yaw}" for name, yaw in SCANNERS.items())
PAPER = {
    "views": 25,
    "view_input": "raw",
    "view_training": "online",
    "view_epochs": 5000,
    "merge_views": False,
    "unknown_distance": 0,
}
BEAMS = np.radians(np.arange(180) - 90)
MAX_RANGE = 25.0
EAST, NORTH, WEST, SOUTH = np.radians([0, 90, 180, -90])

# The second to fifth are in the long corridor, facing a wall or a door, as in the paper.
STATES = np.array(
    [
        (4.5, 4.6, SOUTH),
        (7.5, 1.2, NORTH),
        (14.0, 1.2, SOUTH),
        (19.5, 1.2, NORTH),
        (29.0, 1.2, SOUTH),
        (1.5, 1.2, EAST),
        (34.8, 1.2, NORTH),
        (11.0, -4.0, EAST),
        (25.0, 5.0, SOUTH),
        (34.8, 12.0, SOUTH),
    ]
)


def _wall(y, start, end, open_doors=(), shut_doors=()):
    """A wall along x with doors 0.9 m wide. A shut door is a dent of 0.1 m."""
    dent, pieces = y + (0.1 if y > 0 else -0.1), []
    for door in sorted([*open_doors, *shut_doors]):
        left, right = door - 0.45, door + 0.45
        pieces.append(polyline((start, y), (left, y)))
        if door in shut_doors:
            pieces.append(polyline((left, y), (left, dent), (right, dent), (right, y)))
        start = right
    return np.vstack([*pieces, polyline((start, y), (end, y))])


WALLS = np.vstack(
    [
        polyline((33.6, 2.4), (33.6, 14), (36, 14), (36, 0), (36, -7), (0, -7), (0, 2.4)),
        _wall(2.4, 0, 33.6, open_doors=(4.5, 19.5, 25.0), shut_doors=(7.5, 11, 15, 31)),
        _wall(0, 0, 36, open_doors=(9.5, 23.0), shut_doors=(3, 18, 29, 33)),
        polyline((2.8, 2.4), (2.8, 6.4), (6.2, 6.4), (6.2, 2.4)),
        polyline((17.5, 2.4), (17.5, 6.4), (21.5, 6.4), (21.5, 2.4)),
        polyline((22, 2.4), (22, 8.4), (29, 8.4), (29, 2.4)),
        polyline((7, 0), (7, -7)),
        polyline((17, 0), (17, -7)),
        polyline((21, 0), (21, -4), (25, -4), (25, 0)),
        box(14, -2.2, 14.5, -1.7),
    ]
)


def scan_states(random, scans_each=10):
    """The state of each image, and its record."""
    states = np.repeat(np.arange(len(STATES)), scans_each)
    poses = STATES[states] + random.uniform(-1, 1, (len(states), 3)) * (0.5, 0.5, np.radians(10))
    rows, geometry = np.arange(len(states)), (BEAMS[0], BEAMS[1] - BEAMS[0], 0.0, MAX_RANGE)
    scans = []
    for index, (name, yaw) in enumerate(SCANNERS.items()):
        ranges = with_range_noise(cast_rays(WALLS, poses, yaw + BEAMS), random).astype(np.float32)
        scans.append(Scans(name, name, 2 * rows + index, 1 + rows / 5, ranges, *geometry))
    return states, Imager(ViewSettings(scanner_poses=MOUNTS)).push(Batch(scans=tuple(scans)))


def experiment(seed, **settings):
    """Train on 10 scans a state. On 100 fresh ones: focused states, U, and the number of views."""
    random = np.random.default_rng(seed)
    model, _, _ = train(scan_states(random)[1], ViewSettings(seed=seed, **settings))
    states, fresh = scan_states(random, 100)
    views, _ = model.match(fresh["image"])
    return focused_states(states, views), uncertainty_coefficient(states, views), len(model)


def focused_states(states, views):
    """How many states have at least 90% of their scans on one view."""
    tallies = (np.bincount(views[states == state] + 1, minlength=2) for state in set(states))
    return sum(tally[1:].max() >= 0.9 * tally.sum() for tally in tallies)
