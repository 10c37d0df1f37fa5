import csv
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from terrain_discovery import join
from terrain_discovery.cli.main import main
from terrain_discovery.config import load_config
from terrain_discovery.sim.course import Course
from terrain_discovery.sim.recording import write_bag, write_truth
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.terrain.layout import Layout
from terrain_discovery.terrain.model import TerrainModel
from terrain_discovery.terrain.recordings import read_strides
from terrain_discovery.terrain.records import Reason, Strides
from terrain_discovery.views.causal import Transition
from terrain_discovery.views.ground import commonest
from terrain_discovery.views.model import ViewModel
from terrain_discovery.views.recordings import SCAN, learn_views


@pytest.fixture(scope="module")
def looped(tmp_path_factory):
    """Two laps of the simulated loop, with named terrains joined to its views."""
    out, course = tmp_path_factory.mktemp("join"), Course(Scenario(seed=7))
    walk, bag, model = course.walk(2), f"{out}/walk", f"{out}/terrain_model.npz"
    write_bag(out / "walk", walk, course.scans(walk))
    write_truth(out / "truth.csv", walk)
    assert main(["discover", bag, "--terrains=5", f"--out={out}"]) == 0
    assert main(["name", model, f"--spans={out}/truth.csv", f"--bag={bag}"]) == 0
    assert main(["views", "learn", bag, f"--terrain-model={model}", f"--out={out}/views"]) == 0
    return out, walk


def strides_of(start, end, recording=0, reason=0, x=np.nan):
    recording, reason, x = (np.broadcast_to(each, len(start)) for each in (recording, reason, x))
    pose = np.column_stack([x, 0 * x, 0 * x])
    return Strides(Layout(), recording, start, end, reason, pose, pose, pose, pose)


def test_views_and_edges_carry_the_true_ground(looped):
    out, walk = looped
    ground, truly = ViewModel.load(out / "views" / "view_model.npz").ground, defaultdict(Counter)
    with open(out / "views" / "views.csv", newline="") as file:
        stamps, views = np.array([(r["stamp"], r["view"]) for r in csv.DictReader(file)], float).T
    for view, name in zip(views, walk.terrain_at(stamps), strict=True):
        truly[int(view)][name] += 1
    clear = {
        v: c.most_common(1)[0][0] for v, c in truly.items() if max(c.values()) > 0.8 * c.total()
    }
    assert set(clear.values()) == set(ground.names.values())
    assert {view: ground.name(commonest(ground.under[view])) for view in clear} == clear
    # An edge runs from coming into its view to leaving it.
    edges = [(t[0], seconds) for t, seconds in ground.crossed.items() if t[0] in clear]
    assert len(edges) > 10
    assert np.mean([ground.name(commonest(seconds)) == clear[v] for v, seconds in edges]) > 0.9


def test_scans_on_another_clock_get_no_terrain_and_a_warning(looped):
    out, config = looped[0], load_config()
    findings, strides = learn_views([out / "walk"], config), read_strides([out / "walk"], config)
    late = replace(strides, start=strides.start + 1e4, end=strides.end + 1e4)
    found = join.with_terrain(findings, TerrainModel.load(out / "terrain_model.npz"), late)
    assert all(seconds.keys() == {-1} for seconds in found.model.ground.crossed.values())
    assert "100% of the scans have no terrain" in found.summary["doubts"][-1]


@pytest.mark.parametrize("seed", range(5))
def test_each_scan_gets_the_one_stride_that_holds_it(seed):
    random = np.random.default_rng(seed)
    start = random.integers(60, size=40).astype(float)
    strides = strides_of(start, start + random.integers(1, 4, 40), random.integers(2, size=40))
    recordings, stamps = random.integers(3, size=300), random.integers(-4, 130, 300) / 2
    holds = (strides.start <= stamps[:, None]) & (stamps[:, None] < strides.end)
    holds &= strides.recording == recordings[:, None]
    expected = np.where(holds.sum(axis=1) == 1, holds.argmax(axis=1), -1)
    assert np.array_equal(join._rows_at(strides, recordings, stamps), expected)


def test_only_a_robot_that_stays_put_keeps_its_ground():
    stopped, turning, gap = Reason.STOPPED, Reason.MANOEUVRE, Reason.GAP
    reason = [stopped, 0, turning, stopped, turning, turning, gap, stopped, gap, turning, 0]
    x = [0, 0, 0.2, 0.2, 0.4, 0.6, 1, 1, 2, 3, 3.1]
    labels = np.array([-1, 4, -1, -1, -1, -1, -1, -1, -1, -1, 2])
    strides = strides_of(np.arange(11.0), np.arange(1.0, 12), reason=reason, x=x)
    assert join._terrain_underfoot(strides, labels).tolist() == [4] * 5 + [-1] * 4 + [2] * 2
    next_bag = replace(strides, recording=np.minimum(np.arange(11), 1))
    assert join._terrain_underfoot(next_bag, labels)[0] == -1


def test_an_edge_has_the_mean_moving_time_and_every_ground_touched():
    scans = np.zeros(8, SCAN)
    scans["stamp"], scans["view"] = np.arange(8), [0, 0, 0, 1, 0, 0, 0, 1]
    terrain, moving = np.array([5, 5, 5, 5, 5, 5, 6, 7]), np.arange(8) != 1
    transitions = [Transition(0, "travel", 1, first, first + 3, 0, 0) for first in (0, 4)]
    under, crossed = join._time_spent(scans, transitions, terrain, moving, timeout=2)
    assert under == {0: {5: 4, 6: 1}, 1: {5: 1, 7: 0}}
    assert crossed == {(0, "travel", 1): {5: 2, 6: 0.5, 7: 0}}
