from dataclasses import replace

import numpy as np
import pytest
from support.scoring import accuracy
from support.walks import THREE, strides_and_truth

from terrain_discovery.config import Config, TerrainSettings
from terrain_discovery.errors import InputError
from terrain_discovery.terrain.features import BANDS
from terrain_discovery.terrain.recordings import read_strides
from terrain_discovery.terrain.records import Reason, Strides
from terrain_discovery.terrain.scaling import slopes_between_strides
from terrain_discovery.terrain.training import train
from terrain_discovery.terrain.truth import Spans, majority_names
from terrain_discovery.windowless.sequences import links


def named_model(previous=None, **scenario):
    strides, truth = strides_and_truth(**scenario)
    model = train(strides, TerrainSettings(), previous).model
    return model, majority_names(truth, model.label(strides).terrain)


@pytest.mark.parametrize(
    "nuisance",
    [
        {},
        {"speed_change": 0.2, "stops": 2},
        {"slope": 0.08},
        {"bends": 0.3},
        {"battery_sag": 0.2},
        {"imu_drift": 0.5},
        {"visit": (3, 3)},
        {"rate": 25},
        {"rate": 25, "stops": 3, "duration": 300},
    ],
    ids=str,
)
def test_only_terrain_becomes_a_terrain(nuisance):
    strides, truth = strides_and_truth(seed=71, **nuisance)
    model = train(strides, TerrainSettings()).model
    labels = model.label(strides)
    assert len(model.ids) == 3
    assert accuracy(truth, labels.terrain) > 0.95
    assert np.mean(labels.terrain[truth != ""] >= 0) > 0.9


@pytest.mark.parametrize("degrees", [-8, 8])
def test_a_long_hill_is_no_terrain(monkeypatch, degrees):
    from terrain_discovery.sim import scenario

    # Every quantity that wanders takes one step instead, halfway through.
    monkeypatch.setattr(scenario, "_wander", lambda _, times, __: np.clip(times / 10 - 12, 0, 1))
    strides, truth = strides_and_truth(seed=79, duration=240, slope=np.radians(degrees), bends=0)
    model = train(strides, TerrainSettings()).model
    assert len(model.ids) == 3 and accuracy(truth, model.label(strides).terrain) > 0.95


@pytest.mark.parametrize(
    ("seed", "grounds", "duration"), [(50010, ("snow",), 300), (60036, ("linoleum", "grass"), 360)]
)
def test_a_sagging_battery_splits_no_ground_into_early_and_late(seed, grounds, duration):
    strides, truth = strides_and_truth(
        seed=seed, grounds=grounds, duration=duration, visit=(4, 9), battery_sag=0.25
    )
    model = train(strides, TerrainSettings()).model
    assert len(model.ids) == len(grounds) and accuracy(truth, model.label(strides).terrain) > 0.95


def test_grounds_crossed_once_each_are_no_drift():
    strides, truth = strides_and_truth(seed=72, visit=(60, 60), duration=144, battery_sag=0.1)
    model = train(strides, TerrainSettings()).model
    assert len(model.ids) == 3 and accuracy(truth, model.label(strides).terrain) > 0.95


def test_legs_in_the_air_take_no_grounds_place():
    strides, truth = strides_and_truth(seed=71)
    strides.statistics[100:115, :, : len(BANDS)] -= 8
    truth[100:115] = "air"
    model = train(strides, TerrainSettings()).model
    assert len(model.ids) == 4 and accuracy(truth, model.label(strides).terrain) > 0.95


def test_one_ground_is_one_terrain_and_asking_for_more_raises_a_doubt():
    strides, _ = strides_and_truth(seed=72, grounds=("grass",), speed_change=0.16)
    assert train(strides, TerrainSettings()).summary["terrains"] == 1
    assert train(strides, TerrainSettings(terrains=2)).summary["doubts"]


def test_a_bag_for_each_terrain_works_and_is_reported():
    bags = [strides_and_truth(seed=73, grounds=(ground,), duration=50) for ground in THREE]
    strides = Strides.concatenate(
        [replace(part, recording=part.recording + n) for n, (part, _) in enumerate(bags)]
    )
    training = train(strides, TerrainSettings())
    truth = np.concatenate([truth for _, truth in bags])
    assert accuracy(truth, training.model.label(strides).terrain) > 0.99
    assert training.summary["predicted_alone"]["recording"] > 0.99
    assert any("recording alone" in doubt for doubt in training.summary["doubts"])


def test_speed_is_corrected_without_the_terrain_that_goes_with_it():
    rng = np.random.default_rng(0)
    terrain = np.arange(4000) // 20 % 2
    speed = (2 * terrain + rng.normal(0, 0.1, 4000))[None] * np.eye(4)[:, :1]
    features = np.array([speed[0], 3.0 * terrain]) + rng.normal(0, 0.1, (2, 4000))
    slopes = slopes_between_strides(features, speed, links([4000]))[:, 0]
    np.testing.assert_allclose(slopes, [1, 0], atol=0.3)  # a plain regression gives 1 and 1.5


def test_seeds_agree_on_the_terrains_and_their_ids():
    strides, _ = strides_and_truth(seed=71)
    one, same, other = (
        train(strides, TerrainSettings(terrains=3, seed=seed)).model.label(strides)
        for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(one.confidence, same.confidence)
    assert np.mean(one.terrain == other.terrain) > 0.99


def test_a_long_walk_is_counted_on_a_sample_and_learned_whole():
    strides, truth = strides_and_truth(seed=71)
    rng, long = np.random.default_rng(0), Strides.concatenate([strides] * 25)
    long.statistics[:] += rng.normal(0, 0.05, long.statistics.shape)
    training = train(long, TerrainSettings())
    assert training.summary["terrains"] == 3
    assert accuracy(np.tile(truth, 25), training.model.label(long).terrain) > 0.95


def test_a_dead_sensor_ranks_last():
    strides, _ = strides_and_truth(seed=71)
    strides.statistics[:, 2] = np.random.default_rng(0).normal(size=strides.statistics[:, 2].shape)
    ranking = train(strides, TerrainSettings(terrains=3)).summary["channel_ranking"]
    assert len(ranking) == 12 and ranking[-1]["channel"] == "gyro_z"


def test_ids_and_names_outlast_retraining_even_for_ground_not_crossed_again():
    first, names = named_model(seed=71)
    first = first.renamed(names)
    second, found = named_model(first, seed=74, grounds=("snow", "ice", "grass"))
    kept = {terrain: name for terrain, name in names.items() if name != "linoleum"}
    assert found == {**kept, 3: "ice"}
    assert second.names == names

    strides, truth = strides_and_truth(seed=71)
    assert majority_names(truth, second.label(strides).terrain) == names


def test_a_short_walk_on_one_ground_forgets_no_other():
    first, names = named_model(seed=71)
    short, _ = strides_and_truth(seed=72, grounds=("grass",), speed_change=0.16)
    second = train(short[:30], TerrainSettings(), first.renamed(names)).model
    strides, truth = strides_and_truth(seed=71)
    assert second.names == names == majority_names(truth, second.label(strides).terrain)


@pytest.mark.parametrize("first_stride", [0, 200, 600, 900])
def test_a_walk_too_short_to_count_keeps_every_known_terrain(data, first_stride):
    known = read_strides([data / "hexapod_five"], Config())
    first = train(known, TerrainSettings(terrains=5)).model.renamed(dict(enumerate("abcde")))
    short = read_strides([data / "hexapod_varied"], Config())[first_stride : first_stride + 60]
    second = train(short, TerrainSettings(), first).model
    assert (second.ids, second.names) == (first.ids, first.names)
    assert np.mean(second.label(known).terrain == first.label(known).terrain) > 0.9


def test_overlapping_grounds_that_were_once_counted_stay_apart(data):
    strides = read_strides([data / "go1_dogsurf"], Config())
    first = train(strides, TerrainSettings(terrains=4)).model
    again = train(strides, TerrainSettings(), first)
    assert again.summary["terrains"] == 4
    assert np.mean(again.model.label(strides).terrain == first.label(strides).terrain) > 0.9


def test_a_terrain_of_several_old_ones_takes_no_old_name_and_says_so(caplog):
    first, names = named_model(seed=71)
    strides, _ = strides_and_truth(seed=71)
    second = train(strides, TerrainSettings(terrains=1), first.renamed(names)).model
    assert (second.ids, second.names) == ((3,), {})
    assert all(name in caplog.text for name in THREE)


@pytest.mark.parametrize("count", [104, 138, 180])
def test_a_step_in_speed_is_no_terrain(data, count):
    strides = read_strides([data / "hexapod_one"], Config())[:count]
    summary = train(strides, TerrainSettings()).summary
    assert summary["terrains"] == 1 and "Give the number" in summary["doubts"][0]


def test_two_speeds_on_one_ground_are_one_terrain_however_often_they_alternate(data):
    strides = read_strides([data / "hexapod_varied"], Config())
    truth = Spans.read(data / "hexapod_varied.truth.csv").names_of(strides)
    grass = strides.usable & (truth == "grass")
    speed = np.where(grass & np.roll(grass, 1) & np.roll(grass, -1), strides.motion[:, 0], np.nan)
    slow, fast = (np.array_split(np.flatnonzero(rows), 5) for rows in (speed < 7.6, speed > 8.5))
    runs = [run for pair in zip(slow, fast, strict=True) for run in pair]
    clock = np.concatenate([100.0 * n + np.arange(len(run)) for n, run in enumerate(runs)])
    walk = replace(strides[np.concatenate(runs)], start=clock, end=clock + 1)
    assert train(walk, TerrainSettings()).summary["terrains"] == 1


def test_a_speed_that_changes_only_at_stops_is_corrected_in_a_short_walk(data):
    strides = read_strides([data / "hexapod_varied"], Config())
    truth = Spans.read(data / "hexapod_varied.truth.csv").names_of(strides)
    scores = [
        accuracy(truth[rows], train(part, TerrainSettings(terrains=5)).model.label(part).terrain)
        for rows in (slice(first, first + 200) for first in range(0, 1000, 200))
        for part in [strides[rows]]
    ]
    assert min(scores) > 0.85


def test_soft_ground_is_not_counted_once_slow_and_once_fast(data):
    strides = read_strides([data / "hexapod_varied"], Config())[70:570]
    assert train(strides, TerrainSettings()).summary["terrains"] == 5


def test_retraining_at_other_speeds_keeps_the_ids():
    first, names = named_model(seed=71)
    second, found = named_model(first, seed=71, speed_change=0.2, stops=2)
    assert found == names and len(second.ids) == 3


def test_the_papers_recipe_judges_each_stride_alone():
    strides, truth = strides_and_truth(seed=71)
    model = train(strides, TerrainSettings(terrains=3, terrain_recipe="paper")).model
    labels = model.label(strides).terrain
    assert model.project(strides[strides.usable]).shape[1] == 2
    assert accuracy(truth, labels) > 0.7
    np.testing.assert_array_equal(model.label(strides[::-1]).terrain[::-1], labels)


def test_too_little_to_learn_from():
    strides, _ = strides_and_truth(seed=71)
    with pytest.raises(InputError, match="at least 40 usable strides"):
        train(strides[:30], TerrainSettings(terrains=5))
    with pytest.raises(InputError, match="follow one another"):
        train(strides[::2], TerrainSettings())
    with pytest.raises(InputError, match="there are 0"):
        train(replace(strides, reason=strides.reason * 0 + Reason.STOPPED), TerrainSettings())
    with pytest.raises(InputError, match="No sensor changes"):
        train(replace(strides, statistics=np.ones_like(strides.statistics)), TerrainSettings())
