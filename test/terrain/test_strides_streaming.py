"""What live use relies on: batching and interleaving change nothing, and nothing piles up."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from support.gaits import EPOCH, awkward, batches, cut, during, robot, within

from terrain_discovery.config.strides import StrideSettings
from terrain_discovery.terrain.strides import StrideCutter

KINDS = ["hexapod", "walker", "wheels", "imu"]


def eventful(kind, seed):
    """A walk that stops, reverses and loses messages."""
    stop, back = np.random.default_rng(seed).uniform((0, 35), (25, 50))
    topics = robot(
        kind,
        60,
        speed=lambda t: (
            (1 + 0.2 * np.sin(t / 3))
            * ~during(t, stop, stop + 5)
            * (1 - 2 * during(t, back, back + 3))
        ),
    )
    return topics if kind == "imu" else awkward(topics, seed)


def troubled(topics, random):
    """With silences, and clocks that jump alone or together."""
    topics = dict(topics)
    for _ in range(random.integers(1, 5)):
        when, role = random.uniform(0, 55), random.choice(list(topics))
        jump = random.choice([-500, -5, -1.2, -0.5, 0.5, 5, 500])
        fault = random.integers(3)
        if fault == 0:
            topics[role] = topics[role].without(when, when + random.choice([0.3, 2, 20]))
        for other in [role] if fault == 1 else topics if fault == 2 else []:
            topics[other] = topics[other].shifted(stamps=jump, since=when)
    return topics


def delayed(topics, random, most):
    """Each topic keeps its order, but comes in bursts with a lag of its own."""
    result = {}
    for role, topic in topics.items():
        lag = np.interp(topic.arrival, np.arange(0, 70, 0.7), random.uniform(0, most, 100))
        result[role] = replace(topic, arrival=np.maximum.accumulate(topic.arrival + lag))
    return result


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", KINDS)
def test_any_batching_gives_the_same_bits(kind, seed):
    random = np.random.default_rng(seed)
    topics = delayed(troubled(eventful(kind, seed), random), random, random.choice([0, 0.2, 4]))
    layout = cut(eventful(kind, seed)).layout if seed % 2 else None
    whole = cut(topics, layout)
    assert len(whole) > 10
    for count in (3, 1500):
        cuts = np.sort(random.uniform(0, 62, count))
        assert cut(topics, layout, cuts).to_bytes() == whole.to_bytes()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_interleaving_of_topics_changes_no_bit(kind, seed):
    random = np.random.default_rng(seed)
    topics = eventful(kind, seed)
    if seed % 2:
        topics = {role: t.shifted(stamps=-200, since=32) for role, t in topics.items()}
        topics["imu"] = topics["imu"].without(20, 24)
    assert cut(delayed(topics, random, 1.2)).to_bytes() == cut(topics).to_bytes()


def test_a_topic_with_a_backlog_is_waited_for():
    topics = robot(duration=60)
    imu = topics["imu"]
    behind = imu.arrival + np.interp(imu.arrival, (20, 25, 35, 50), (0, 8, 8, 0))
    assert cut(topics | {"imu": replace(imu, arrival=behind)}).to_bytes() == cut(topics).to_bytes()


@pytest.mark.parametrize("role", ["imu", "joints"])
@pytest.mark.parametrize("kind", KINDS[:3])
def test_missing_the_start_of_a_topic_makes_no_lasting_difference(kind, role):
    topics = robot(kind)
    whole = cut(topics)
    late = cut(topics | {role: topics[role].without(0, 2.3)}, whole.layout)
    assert within(late, 5, 40).usable.all()
    assert within(late, 20, 40).to_bytes() == within(whole, 20, 40).to_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_pushing_only_when_due_delays_no_stride(kind):
    topics = robot(kind, speed=lambda times: 1 + 0.2 * np.sin(times / 2))
    whole = cut(topics)
    cutter, waiting, delays, pushes = StrideCutter(StrideSettings(), whole.layout), 0, [], 0
    for now in topics["imu"].arrival:
        if cutter.is_due(EPOCH + now):
            fresh = {r: t[during(t.arrival, waiting, now + 1e-3)] for r, t in topics.items()}
            rows, waiting, pushes = cutter.push(next(batches(fresh))), now + 1e-3, pushes + 1
            delays += list(EPOCH + now - rows.end[rows.usable]) if rows else []
    assert len(delays) == whole.usable.sum() and max(delays[1:]) < 0.0101
    assert pushes < 10 * len(whole)


@pytest.mark.parametrize("state", ["walking", "standing", "no IMU", "stuck clock", "looping"])
@pytest.mark.parametrize("known", [False, True])
def test_memory_is_bounded(state, known):
    topics = robot(
        duration=600, rate=25, speed=np.zeros_like if state == "standing" else np.ones_like
    )
    if state == "no IMU":
        del topics["imu"]
    elif state != "standing" and state != "walking":
        loop = 4 if state == "looping" else 1e-9
        topics = {r: replace(t, stamps=EPOCH + t.arrival % loop) for r, t in topics.items()}
    cutter = StrideCutter(StrideSettings(), cut(robot(rate=25)).layout if known else None)
    sizes = []
    for batch in batches(topics, np.arange(10, 600, 10)):
        cutter.push(batch)
        sizes.append(len(pickle.dumps(cutter)))
    assert max(sizes[40:]) < 1.1 * max(sizes[:20])
