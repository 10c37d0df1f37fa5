from collections import Counter

import numpy as np
import pytest
from support.tours import path

from terrain_discovery.views.causal import CausalGraph, find_transitions, prediction_accuracy
from terrain_discovery.views.scanners import RECORD


def journey(poses, actions=()):
    scans = np.zeros(len(poses), RECORD)
    scans["stamp"], scans["pose"] = np.arange(len(poses)) / 10, poses
    for row, action in dict(actions).items():
        scans["action"][row] = action
    return scans


def triples(scans, views, recordings=None):
    return [each.triple for each in find_transitions(scans, np.array(views), 2.0, recordings)]


def drive():
    """Three metres straight on, with a view for each metre."""
    scans = journey(path([(0, 0, 0), (2.9, 0, 0)], 0.1))
    return scans, scans["pose"][:, 0].astype(int)


def test_travel_joins_each_view_to_the_next():
    scans, views = drive()
    first, second = find_transitions(scans, views, 2.0)
    assert [first.triple, second.triple] == [(0, "travel", 1), (1, "travel", 2)]
    assert (first.start, first.end) == (0, second.start)
    assert first.end == pytest.approx(1.1, abs=0.2)


@pytest.mark.parametrize("turn, action", [(1.6, "turn_left"), (-1.6, "turn_right")])
def test_turns_have_a_side_even_through_the_wrap_of_yaw(turn, action):
    poses = path([(0, 0, 3 * np.sign(turn)), (0, 0, 3 * np.sign(turn) + turn)], 0.05)
    poses[:, 2] = np.angle(np.exp(1j * poses[:, 2]))
    assert triples(journey(poses), np.arange(len(poses)) // 20) == [(0, action, 1)]


def test_a_half_turn_also_joins_its_two_ends():
    poses = path([(0, 0, 0), (0, 0, np.pi)], 0.05)
    found = triples(journey(poses), (poses[:, 2] / 1.1).astype(int))
    assert found == [(0, "turn_left", 1), (1, "turn_left", 2), (0, "turn_round", 2)]


def test_a_wide_curve_is_travel():
    angles = np.linspace(0, np.pi, 100)
    poses = np.column_stack([3 * np.sin(angles), -3 * np.cos(angles), angles])
    assert triples(journey(poses), np.arange(100) // 50) == [(0, "travel", 1)]


def test_flicker_while_standing_is_no_transition():
    driving = path([(0, 0, 0), (2, 0, 0)], 0.11)
    standing = driving[-1] + np.random.default_rng(0).normal(0, 0.001, (200, 3))
    views = np.r_[np.zeros(len(driving), int), np.arange(200) % 2]
    assert triples(journey(np.vstack([driving, standing])), views) == []
    assert triples(journey(standing, dict.fromkeys(range(200), "wait")), views[-200:]) == []


def test_unknown_scans_are_passed_over():
    scans, views = drive()
    assert triples(scans, np.where(views == 1, -1, views)) == [(0, "travel", 2)]


@pytest.mark.parametrize("field, jump", [("stamp", 60), ("stamp", -60), ("pose", (50, 0, 0))])
def test_nothing_spans_a_jump(field, jump):
    scans, views = drive()
    scans[field][views > 0] += jump
    assert triples(scans, views) == [(1, "travel", 2)]


def test_nothing_spans_two_recordings():
    scans, views = drive()
    assert triples(scans, views, (views > 0).astype(int)) == [(1, "travel", 2)]


def test_the_controllers_actions_replace_odometry_and_need_none():
    scans, views = drive()
    actions = {1: "follow wall", 25: "stop"}
    assert triples(journey(scans["pose"], actions), views) == [(0, "follow wall", 2)]
    blind, actions = np.full((len(views), 3), np.nan), {1: "enter", 15: "leave"}
    assert triples(journey(blind, actions), views) == [(0, "enter", 1), (1, "leave", 2)]
    assert triples(journey(blind), views) == []


def test_prediction_gives_the_likeliest_view_and_its_probability():
    graph = CausalGraph(Counter({(0, "travel", 1): 1, (0, "travel", 2): 3, (0, "turn_left", 5): 9}))
    assert graph.predict(0, "travel") == (2, 0.75)
    assert graph.outcomes(0, "travel") == {2: 0.75, 1: 0.25}
    assert graph.predict(1, "travel") == (-1, 0)


def test_accuracy_is_of_held_out_triples():
    assert prediction_accuracy([(0, "left", 1), (0, "right", 2)] * 10) == 1
    assert prediction_accuracy([(0, "", 1), (0, "", 2)] * 10) == 0.5
    assert prediction_accuracy([(view, "travel", view + 1) for view in range(20)]) == 0
    assert prediction_accuracy([]) is None
