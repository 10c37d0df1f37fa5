"""Simulated walks as strides, each simulated once a test run."""

from functools import cache

import pytest

from terrain_discovery.config import StrideSettings
from terrain_discovery.terrain.records import Strides
from terrain_discovery.terrain.strides import StrideCutter

THREE = ("linoleum", "grass", "snow")


@cache
def walk(**scenario):
    pytest.importorskip("mujoco")
    from terrain_discovery.sim.scenario import Scenario
    from terrain_discovery.sim.walk import simulate

    return simulate(Scenario(**{"grounds": THREE, "duration": 150, "visit": (6, 14), **scenario}))


def strides_and_truth(layout=None, **scenario):
    walked, cutter = walk(**scenario), StrideCutter(StrideSettings(), layout)
    parts = cutter.push(walked.batch()), cutter.finish()
    strides = Strides.concatenate([part for part in parts if part])
    return strides, walked.terrain_at((strides.start + strides.end) / 2)
