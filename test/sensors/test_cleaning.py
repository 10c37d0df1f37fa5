import numpy as np
import pytest

from terrain_discovery.sensors.cleaning import Stream, summarize


def filled(stamps, values):
    stream = Stream(len(values[0]), wait=1.5, grace=1.5)
    lead = np.maximum.accumulate(stamps)
    stream.add(np.c_[stamps, lead, lead], np.array(values, float))
    return stream


@pytest.mark.parametrize("seed", range(5))
def test_summaries_equal_plain_numpy(seed):
    random = np.random.default_rng(seed)
    stamps, values = np.sort(random.uniform(0, 10, 2000)), random.normal(5, 2, (2000, 3))
    bounds = np.arange(11.0)
    summary = summarize(stamps, values, bounds)
    assert summary.whole.all()
    for span in range(10):
        inside = stamps // 1 == span
        travel = np.unwrap(values[inside], axis=0)[-1] - values[inside][0]
        np.testing.assert_allclose(summary.mean[span], values[inside].mean(axis=0))
        np.testing.assert_allclose(summary.spread[span], values[inside].std(axis=0))
        np.testing.assert_allclose(summary.rate[span], travel / np.ptp(stamps[inside]))


@pytest.mark.parametrize(
    ("rate", "lost", "whole"),
    [(100, 0.15, True), (100, 0.25, False), (6, 0.2, True), (6, 0.7, False)],
)
def test_a_hole_is_judged_by_the_rate(rate, lost, whole):
    stamps = np.arange(rate) / rate
    stamps = stamps[(stamps < 0.1) | (stamps > 0.1 + lost)]
    assert summarize(stamps, stamps[:, None].copy(), np.array([0.0, 1])).whole == [whole]


def test_late_samples_are_sorted_in_unless_a_bound_came_between():
    arrived = [0.90, 0.94, 0.92, 0.94, 0.80, 1.01, 0.99, 1.02]
    stamps, values = filled(arrived, np.c_[arrived]).between(np.array([0.0, 1, 2]))
    assert stamps.tolist() == values[:, 0].tolist() == [0.90, 0.92, 0.94, 1.01, 1.02]


def test_a_missing_value_is_held_briefly():
    nan = np.nan
    stream = filled([0.0, 0.1, 0.2, 0.3, 0.9], [[1, nan], [2, 20], [3, nan], [nan, nan], [5, nan]])
    assert stream.between(np.array([0.0, 1]))[1].tolist() == [[2, 20], [3, 20]]
    assert stream.passed(1.0, 1.0) == 0.1
    assert stream.passed(9.0, 9.0) == 7.5
