from dataclasses import replace

import numpy as np
import pytest
from support import bags, tours

from benchmarks import office
from terrain_discovery.config import ViewSettings
from terrain_discovery.errors import InputError
from terrain_discovery.sim.laser import box, cast_rays
from terrain_discovery.views.images import BEARINGS
from terrain_discovery.views.model import ViewModel
from terrain_discovery.views.scanners import Imager
from terrain_discovery.views.training import train, train_on_buffer

SETTINGS = ViewSettings()


@pytest.fixture(scope="module")
def scanned():
    return office.scan_states(np.random.default_rng(7), 20)


@pytest.fixture(scope="module")
def model(scanned):
    return train(scanned[1], SETTINGS)[0]


@pytest.mark.parametrize("views", [25, 0])
@pytest.mark.parametrize("seed", [200, 201, 202])
def test_every_state_of_the_office_is_focused(views, seed):
    focused, coefficient, _ = office.experiment(seed, views=views)
    assert focused == 10
    assert coefficient >= 0.85


def test_the_papers_recipe_keeps_its_whole_map_and_over_fits():
    focused, coefficient, views = office.experiment(0, **{**office.PAPER, "view_epochs": 200})
    assert views == 25
    assert focused < 8
    assert coefficient > 0.7


@pytest.mark.parametrize("views", [1, 7, 25])
@pytest.mark.parametrize("training", ["batch", "active"])
def test_a_fixed_map_stays_within_its_size_and_knows_its_own_scans(scanned, views, training):
    model, seen, _ = train(scanned[1], ViewSettings(views=views, view_training=training))
    assert len(model) <= views
    assert len(np.unique(model.positions, axis=0)) == len(model)
    assert model.positions.max() < np.sqrt(views)
    assert (seen >= 0).mean() >= 0.99


def test_each_typical_scan_is_a_real_scan_of_its_view(scanned, model):
    assert model.match(model.typical_scans)[0].tolist() == list(range(len(model)))
    assert {scan.tobytes() for scan in model.typical_scans} <= set(map(bytes, scanned[1]["image"]))


def test_a_strange_place_is_unknown_until_it_is_learned(scanned, model):
    hall = scanned[1][:20].copy()
    poses = np.random.default_rng(0).uniform(-0.1, 0.1, (20, 3))
    ranges = cast_rays(box(-9, -12, 14, 8), poses, BEARINGS)
    hall["image"] = np.where(np.isnan(hall["image"]), np.nan, ranges)
    assert (model.match(hall["image"])[0] == -1).all()
    grown, views, _ = train(hall, SETTINGS, model)
    assert set(views) == {len(model)}
    images = scanned[1]["image"]
    np.testing.assert_array_equal(grown.match(images)[0], model.match(images)[0])


@pytest.mark.parametrize("first_states", [1, 3, 7])
def test_views_keep_their_ids_as_the_map_grows(scanned, first_states):
    states, records = scanned
    early = records[states < first_states]
    small, before, _ = train(early, SETTINGS)
    grown, views, _ = train(records, SETTINGS, small)
    assert (views[states < first_states] == before).mean() >= 0.95
    assert office.focused_states(states, views) >= 9
    assert len(grown) >= 8
    np.testing.assert_array_equal(grown.unit_positions[: len(small.weights)], small.unit_positions)


def test_dropouts_and_a_few_missing_bearings_change_no_view(scanned, model):
    images = scanned[1]["image"].copy()
    seen = ~np.isnan(images)
    images[seen & (np.random.default_rng(0).random(images.shape) < 0.02)] = np.inf
    images[:, 45:48] = np.nan
    assert (model.match(images)[0] == model.match(scanned[1]["image"])[0]).mean() > 0.93


def test_a_blind_or_half_missing_scan_gets_no_view(scanned, model):
    images = scanned[1]["image"][:2].copy()
    images[0], images[1, 180:] = np.inf, np.nan
    views, distances = model.match(images)
    assert views.tolist() == [-1, -1]
    assert np.isnan(distances).all()


def test_a_robot_that_stands_still_has_one_view(scanned):
    model, views, _ = train(np.repeat(scanned[1][:1], 100), SETTINGS)
    assert (len(model), set(views)) == (1, {0})


def test_too_little_to_learn_from_is_explained(scanned):
    blind, narrow = scanned[1].copy(), scanned[1].copy()
    blind["image"], narrow["image"][:, 55:] = np.inf, np.nan
    for records, cause in [(blind[:3], "at least 10"), (blind, "are 0"), (narrow, "-135 to -126")]:
        with pytest.raises(InputError, match=cause):
            train(records, SETTINGS)


def test_learning_again_counts_each_transition_once():
    batch = bags.decode(tours.tour(laps=2)[1], {"scans": "/scan", "odom": "/odom"})
    buffered = [record.tobytes() for record in Imager(SETTINGS).push(batch)]
    one_lap = train_on_buffer(buffered[: len(buffered) // 2], SETTINGS, None)
    two_laps = train_on_buffer(buffered, SETTINGS, one_lap)
    assert two_laps.graph.counts.total() == pytest.approx(2 * one_lap.graph.counts.total(), rel=0.2)
    assert train_on_buffer(buffered, SETTINGS, two_laps).graph.counts == two_laps.graph.counts


def test_a_saved_model_gives_the_same_views(scanned, model, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded, images = ViewModel.load(tmp_path / "model.npz"), scanned[1]["image"]
    np.testing.assert_array_equal(loaded.match(images), model.match(images))
    one_by_one = [loaded.match(image[None])[0][0] for image in images]
    assert one_by_one == model.match(images)[0].tolist()


@pytest.mark.parametrize("name", ["prototypes", "unit_positions", "unit_views", "typical_scans"])
def test_a_model_whose_parts_do_not_fit_is_refused(model, tmp_path, name):
    replace(model, **{name: getattr(model, name)[1:]}).save(tmp_path / "model.npz")
    with pytest.raises(InputError, match="damaged"):
        ViewModel.load(tmp_path / "model.npz")


def test_two_exact_spots_in_one_room_stay_two_views(scanned):
    records, spots = scanned[1][:40].copy(), np.repeat([[-0.6, 0, 0], [0.6, 0, 0]], 20, axis=0)
    poses = spots + np.random.default_rng(0).normal(0, 0.02, spots.shape)
    records["image"] = cast_rays(box(-3, -2, 4, 3), poses, BEARINGS)
    views = train(records, SETTINGS)[1]
    assert [len(set(part)) for part in (views[:20], views[20:], views)] == [1, 1, 2]
