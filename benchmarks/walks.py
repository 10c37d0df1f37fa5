"""Fresh simulated walks. `python -m benchmarks.walks [SEED ...]` fills their cache."""

import sys
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np

from terrain_discovery import sim
from terrain_discovery.sim.grounds import GROUNDS
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate

_MEMORY = joblib.Memory(Path(__file__).resolve().parents[1] / "build" / "walks", verbose=0)
_PHYSICS = joblib.hash(
    [
        Path(sim.__file__).with_name(f"{name}.py").read_bytes()
        for name in ("grounds", "physics", "robots", "scenario", "walk")
    ]
)


def load(scenario):
    """The walk, simulated only the first time and after the simulator changes."""
    return _simulate(scenario, _PHYSICS)


@_MEMORY.cache
def _simulate(scenario, physics):
    return simulate(scenario)


def counting_walks(seed=0):
    """Thirty walks over 1 to 7 grounds. Every other one has speed changes and stops."""
    random = np.random.default_rng(seed)
    scenarios = []
    for number in range(30):
        count, varied = 1 + number % 7, number % 2
        scenarios.append(
            Scenario(
                seed=1000 * seed + 100 + number,
                grounds=_some_grounds(random, count),
                duration=120 + 40 * count,
                visit=(4, int(random.integers(8, 20))),
                speed_change=0.16 * varied,
                stops=3 * varied,
            )
        )
    return scenarios


def sagging_walks():
    """Twenty walks over 1 to 5 grounds, in which the battery loses a quarter of its voltage."""
    random = np.random.default_rng(90)
    return [
        Scenario(
            seed=90_000 + number,
            grounds=_some_grounds(random, count),
            duration=240 + 60 * count,
            battery_sag=0.25,
        )
        for number, count in enumerate([1, 2, 3, 4, 5] * 4)
    ]


def nuisance_walks(seed=0):
    """For each name, the bags to discover together. All cross the same five grounds.

    The first five nuisances have the baseline's schedule, and "payload" that of "three bags".
    """
    grounds = _some_grounds(np.random.default_rng(seed), 5)
    base = Scenario(seed=1000 * seed, grounds=grounds, duration=480)
    thirds = _bags([replace(base, duration=160)] * 3)
    return {
        "baseline": [base],
        "speed changes": [replace(base, speed_change=0.2)],
        "bends": [replace(base, bends=0.4)],
        "slope": [replace(base, slope=0.1)],
        "battery sag": [replace(base, battery_sag=0.25)],
        "IMU bias drift": [replace(base, imu_drift=0.5)],
        "three bags": thirds,
        "payload": [replace(bag, payload=kg) for bag, kg in zip(thirds, (0, 1, 2), strict=True)],
        "visits of 3": [replace(base, visit=(3, 3))],
        "visits of 300": [replace(base, visit=(300, 300), duration=2400)],
        "a bag a terrain": _bags([replace(base, grounds=(g,), duration=96) for g in grounds]),
        "a 5% terrain": [replace(base, shares=(5, *[95 / 4] * 4))],
    }


def _some_grounds(random, count):
    return tuple(random.permutation(list(GROUNDS))[:count].tolist())


def _bags(scenarios):
    """Separate outings, an hour apart."""
    return [
        replace(scenario, seed=scenario.seed + n, epoch=scenario.epoch + 3600 * n)
        for n, scenario in enumerate(scenarios, 1)
    ]


if __name__ == "__main__":
    from benchmarks import walks  # joblib files results under the function's module name

    for seed in map(int, sys.argv[1:] or ["0"]):
        for bags in (*nuisance_walks(seed).values(), counting_walks(seed)):
            for scenario in bags:
                walks.load(scenario)
