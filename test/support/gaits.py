"""Robots made of formulas, whose strides are known, and the faults that drivers add to them."""

from dataclasses import dataclass, replace

import numpy as np

from terrain_discovery.config.strides import StrideSettings
from terrain_discovery.sensors.samples import Batch, Samples
from terrain_discovery.terrain.records import Strides
from terrain_discovery.terrain.strides import StrideCutter

EPOCH = 1_700_000_000.0
PERIOD = 0.8
LEGS = ("left_front", "left_hind", "left_mid", "right_front", "right_hind", "right_mid")
TRIPODS = np.array([0, 0, 0.5, 0.5, 0.5, 0])


@dataclass(frozen=True)
class Topic:
    arrival: np.ndarray  # s since the start
    stamps: np.ndarray
    values: np.ndarray
    names: tuple = ()

    def __getitem__(self, rows):
        return Topic(self.arrival[rows], self.stamps[rows], self.values[rows], self.names)

    def without(self, start, end):
        return self[(self.arrival < start) | (self.arrival >= end)]

    def shifted(self, stamps=0.0, arrival=0.0, since=-np.inf):
        late = self.arrival >= since
        return Topic(
            self.arrival + late * arrival, self.stamps + late * stamps, self.values, self.names
        )

    def scaled(self, factor=1.0, offset=0.0):
        return replace(self, values=self.values * factor + offset)

    def joined(self, other):
        """With a second publisher, whose joints may be other ones."""
        names = tuple(dict.fromkeys(self.names + other.names))
        parts = []
        for topic in (self, other):
            values = topic.values
            if names:
                values = np.full((len(topic.stamps), len(names), 3), np.nan)
                values[:, [names.index(name) for name in topic.names]] = topic.values
            parts.append((topic.arrival, topic.stamps, values))
        both = Topic(*map(np.concatenate, zip(*parts, strict=True)), names)
        return both[both.arrival.argsort(kind="stable")]


def during(times, start, end):
    return (times >= start) & (times < end)


def robot(
    kind="hexapod", duration=40, rate=100, speed=np.ones_like, turn=np.zeros_like, slope=None
):
    """Topics by role. `speed`, `turn` and `slope` are functions of time.

    At speed 1, the first leg is in mid-swing at half a period, and every period from then on.
    """
    random = np.random.default_rng(0)
    times = np.arange(round(duration * rate)) / rate
    pace = speed(times)
    phase = (np.cumsum(pace) - pace[0])[:, None] / rate / PERIOD
    cycle = 2 * np.pi * (phase + TRIPODS)
    if kind == "hexapod":
        angles = np.angle(np.exp(1j * (cycle - 0.8 * np.sin(cycle))))
    elif kind == "walker":
        angles = 0.9 - 0.35 * np.sin(cycle - 0.5 * np.sin(cycle))
    else:
        angles = cycle
    velocities = np.gradient(np.unwrap(angles, axis=0), times, axis=0)
    efforts = 2 + np.cos(cycle) + 0.1 * random.normal(size=cycle.shape)

    shaking = np.cos(4 * np.pi * phase + np.arange(6)) + 0.3 * random.normal(size=cycle.shape)
    imu = (pace[:, None] != 0) * shaking * np.repeat([0.2, 2], 3)
    imu += random.normal(size=imu.shape) * np.repeat([0.005, 0.05], 3)
    tilt = slope(times) if slope else 0
    imu[:, 2] += turn(times)
    imu[:, 3] += 9.81 * np.sin(tilt)
    imu[:, 5] += 9.81 * np.cos(tilt)
    topics = {
        "imu": Topic(times, EPOCH + times, imu),
        "joints": Topic(times, EPOCH + times, np.stack([angles, velocities, efforts], 2), LEGS),
        "odom": Topic(times, EPOCH + times, np.c_[times, 2 * times, 0 * times])[:: rate // 10],
    }
    return {"imu": topics["imu"]} if kind == "imu" else topics


def awkward(topics, seed=0):
    """As an untidy driver sends them: loss, duplicates, disorder, a camera, separate currents."""
    random = np.random.default_rng(seed)

    def untidy(topic):
        rows = np.repeat(range(len(topic.stamps)), random.choice(3, len(topic.stamps), p=odds))
        topic = topic[rows]
        late = topic.arrival + 0.025 * (random.random(len(rows)) < 0.05)
        return replace(topic, arrival=late)[late.argsort(kind="stable")]

    odds = (0.02, 0.96, 0.02)
    topics = {role: untidy(topic) for role, topic in topics.items()} | {"joints": topics["joints"]}
    joints = topics["joints"]
    values = joints.values.copy()
    values[..., 0] = np.unwrap(values[..., 0], axis=0) + random.uniform(-3, 3, 6)
    values *= [[-1], [-1], [-1], [1], [1], [1]]
    values[..., 2] = np.nan
    pan = np.full((len(joints.stamps), 1, 3), np.nan)
    pan[:, 0, 0] = np.sin(joints.arrival)
    camera = Topic(joints.arrival, joints.stamps - 5000, pan, ("camera",))[200::7]
    legs = untidy(Topic(joints.arrival, joints.stamps, values[:, ::-1], LEGS[::-1]))
    currents = Topic(joints.arrival, joints.stamps, 1000 * joints.values[..., 2])[::2]
    return topics | {"joints": camera.joined(legs), "currents": currents}


def batches(topics, cuts=()):
    """The messages in the order of arrival, with a new batch at each of the times in `cuts`."""
    arrivals = [topic.arrival for topic in topics.values()]
    places = np.concatenate(arrivals).argsort(kind="stable").argsort()
    orders = np.split(places, np.cumsum(list(map(len, arrivals))))
    edges = [np.r_[0, arrival.searchsorted(cuts), len(arrival)] for arrival in arrivals]
    for index in range(len(cuts) + 1):
        samples = {}
        for (role, topic), order, edge in zip(topics.items(), orders, edges, strict=False):
            if edge[index] < edge[index + 1]:
                rows = slice(edge[index], edge[index + 1])
                samples[role] = Samples(
                    order[rows], topic.stamps[rows], topic.values[rows], topic.names
                )
        yield Batch(**samples)


def cut(topics, layout=None, cuts=(), **settings):
    cutter = StrideCutter(StrideSettings(**settings), layout)
    parts = [*map(cutter.push, batches(topics, cuts)), cutter.finish()]
    return Strides.concatenate([part for part in parts if part])


def within(strides, start, end):
    """The rows that lie wholly between two times since the start."""
    return strides[(strides.start >= EPOCH + start) & (strides.end <= EPOCH + end)]


def touching(strides, start, end):
    return strides[(strides.end > EPOCH + start) & (strides.start < EPOCH + end)]
