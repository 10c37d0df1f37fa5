"""What a simulated walk holds, and the commands that bring it about."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .robots import ROBOTS

TICK = 0.1  # s between commands
_STEEP = 0.33  # rad


@dataclass(frozen=True)
class Scenario:
    """The seed, grounds, shares and visits alone fix a robot's schedule of grounds."""

    seed: int = 0
    robot: str = "hexapod"  # a key of robots.ROBOTS
    duration: float = 240.0  # s
    grounds: tuple[str, ...] = ("linoleum", "grass", "gravel", "snow", "ice")
    shares: tuple[float, ...] = ()  # of the time on each ground; empty for equal shares
    visit: tuple[float, float] = (4, 9)  # the fewest and most strides on a ground at a time
    speed_change: float = 0.0  # the speed wanders by up to this fraction
    stand_first: float = 0.0  # s
    stops: int = 0  # this and the next three count events of 3 to 6 s
    reversals: int = 0
    sharp_turns: int = 0
    steep_slopes: int = 0
    bends: float = 0.05  # the steering wanders by up to this much of Command.turn
    slope: float = 0.0  # rad: the slope wanders by up to this much
    battery_sag: float = 0.0  # the fraction of the voltage that is gone by the end
    imu_drift: float = 0.0  # m/s² of bias by the end, and a tenth as many rad/s
    payload: float = 0.0  # kg, on a body of 8 kg
    encoder_zeros: bool = False  # each encoder starts from a random zero
    rate: float = 100.0  # Hz, of the IMU and the encoders
    epoch: float = 1_700_000_000.0  # s, the time at the start

    @property
    def ticks(self) -> int:
        return round(self.duration / TICK)

    def random(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that turning one thing on disturbs no other."""
        return np.random.default_rng([self.seed, *purpose.encode()])


class Command(NamedTuple):
    ground: str  # what the next footfalls land on
    speed: float = 1.0  # 1 is a normal walk, 0 stands and -1 reverses
    turn: float = 0.0  # leftwards: the fraction by which inner legs reach less, and outer ones more
    slope: float = 0.0  # rad, uphill
    spin: float = 0  # 1 turns left on the spot, with the left legs in reverse; -1 turns right


def plan(scenario: Scenario) -> list[Command]:
    """A command for each tick."""
    times = TICK * np.arange(scenario.ticks)
    speed = 1 + scenario.speed_change * _wander(scenario.random("speed"), times, 12)
    slope = scenario.slope * _wander(scenario.random("slope"), times, 20)
    turn = scenario.bends * _wander(scenario.random("turn"), times, 5)
    spin = np.zeros(len(times))

    random = scenario.random("events")
    events = (
        [(speed, 0.0)] * scenario.stops
        + [(speed, -1.0)] * scenario.reversals
        + [(spin, (-1) ** n) for n in range(scenario.sharp_turns)]
        + [(slope, _STEEP * (-1) ** n) for n in range(scenario.steep_slopes)]
    )
    slots = np.linspace(scenario.stand_first, scenario.duration, len(events) + 2)[1:-1]
    for (series, value), middle in zip(events, random.permutation(slots), strict=True):
        series[abs(times - middle) < random.uniform(3, 6) / 2] = value
    speed[times < scenario.stand_first] = 0
    return list(map(Command, _schedule(scenario), speed, turn, slope, spin))


def _wander(random: np.random.Generator, times: np.ndarray, spacing: float) -> np.ndarray:
    """Ramps between random levels in [-1, 1] that are `spacing` seconds apart."""
    knots = np.arange(0, times[-1] + 2 * spacing, spacing)
    return np.interp(times, knots, random.uniform(-1, 1, len(knots)))


def _schedule(scenario: Scenario) -> list[str]:
    """Visits in random order that keep each ground near its share of the time."""
    random = scenario.random("grounds")
    shares = np.array(scenario.shares or [1] * len(scenario.grounds), float)
    shares /= shares.sum()
    ticks_a_stride = ROBOTS[scenario.robot].period / TICK
    usual = np.mean(scenario.visit) * ticks_a_stride
    visited: list[int] = []
    spent = np.zeros(len(shares))
    while len(visited) < scenario.ticks:
        owed = shares * len(visited) - spent + usual * random.uniform(0, 1, len(shares))
        owed[visited[-1:]] = -np.inf
        ground = int(owed.argmax())
        ticks = round(random.uniform(*scenario.visit) * ticks_a_stride)
        visited += [ground] * ticks
        spent[ground] += ticks
    return [scenario.grounds[ground] for ground in visited[: scenario.ticks]]
