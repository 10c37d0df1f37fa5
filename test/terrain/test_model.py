from dataclasses import replace

import numpy as np
import pytest
from support.scoring import accuracy
from support.walks import THREE, strides_and_truth

from terrain_discovery.config import Config, TerrainSettings
from terrain_discovery.errors import InputError
from terrain_discovery.terrain.model import LiveLabeller, TerrainModel
from terrain_discovery.terrain.recordings import read_strides
from terrain_discovery.terrain.records import Reason
from terrain_discovery.terrain.training import train
from terrain_discovery.terrain.truth import Spans

WITH_GRAVEL = {"seed": 75, "grounds": (*THREE, "gravel"), "stops": 2, "reversals": 1}


def trained(recipe="default"):
    settings = TerrainSettings(terrains=3, terrain_recipe=recipe)
    return train(strides_and_truth(seed=71)[0], settings).model


@pytest.fixture(scope="module")
def model():
    return trained()


@pytest.mark.parametrize("causal", [False, True])
def test_a_fresh_walk_with_new_ground(model, causal):
    strides, truth = strides_and_truth(model.layout, **WITH_GRAVEL)
    labels = model.label(strides, causal)
    refused, known = labels.reason == Reason.UNKNOWN, np.isin(truth, THREE)
    assert refused[strides.usable & (truth == "gravel")].mean() > 0.8
    assert refused[known].mean() < 0.1
    sure = known & (labels.confidence >= 0.9)
    assert sure.sum() > known.sum() / 2 and accuracy(truth[sure], labels.terrain[sure]) > 0.95
    np.testing.assert_array_equal(labels.terrain < 0, labels.reason != Reason.NONE)
    assert {Reason.STOPPED, Reason.MANOEUVRE} <= set(labels.reason.tolist())


def test_new_ground_in_the_reference_recordings(data):
    known = read_strides([data / "hexapod_three"], Config())
    model = train(known, TerrainSettings()).model
    strides = read_strides([data / "hexapod_five"], Config(), model.layout)
    new = np.isin(Spans.read(data / "hexapod_five.truth.csv").names_of(strides), ["ice", "gravel"])
    for causal in (False, True):
        refused = model.label(strides, causal).reason == Reason.UNKNOWN
        assert refused[new].mean() >= 0.8 and refused[~new].mean() <= 0.1


@pytest.mark.parametrize("causal", [False, True])
def test_new_ground_that_is_quieter_than_the_known_is_refused(causal):
    rough = ("grass", "gravel", "snow")
    model = train(strides_and_truth(seed=77, grounds=rough)[0], TerrainSettings()).model
    strides, truth = strides_and_truth(model.layout, **WITH_GRAVEL)
    refused = model.label(strides, causal).reason == Reason.UNKNOWN
    assert refused[strides.usable & (truth == "linoleum")].mean() > 0.7
    assert refused[np.isin(truth, rough)].mean() < 0.1


@pytest.mark.parametrize(
    ("change", "least"),
    [
        ({"encoder_zeros": True}, 0.93),
        ({"speed_change": 0.12}, 0.9),
        ({"battery_sag": 0.25}, 0.9),
        ({"bends": 0.4}, 0.9),
    ],
    ids=str,
)
def test_known_ground_is_still_labelled_on_another_day(model, change, least):
    strides, truth = strides_and_truth(model.layout, seed=76, **change)
    terrain = model.label(strides).terrain
    assert accuracy(truth, terrain) >= least and np.mean(terrain >= 0) > 0.85


@pytest.mark.parametrize("seed", range(4))
def test_any_chunking_gives_the_causal_labels(model, seed):
    strides, _ = strides_and_truth(model.layout, **WITH_GRAVEL)
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(strides), 20 + 100 * seed))
    live = LiveLabeller(model)
    parts = [live.push(strides[rows]) for rows in np.split(np.arange(len(strides)), cuts)]
    for column, whole in zip(zip(*parts, strict=True), model.label(strides, True), strict=True):
        np.testing.assert_allclose(np.concatenate(column), whole, atol=1e-9)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_saved_model_gives_the_same_labels(recipe, tmp_path):
    model = trained(recipe).renamed({1: "forêt"})
    model.save(tmp_path / "model.npz")
    loaded = TerrainModel.load(tmp_path / "model.npz")
    strides, _ = strides_and_truth(model.layout, **WITH_GRAVEL)
    np.testing.assert_allclose(loaded.label(strides), model.label(strides), atol=1e-12)
    assert [loaded.name(terrain) for terrain in loaded.ids] == ["terrain 0", "forêt", "terrain 2"]


def test_damage_is_named(model, tmp_path):
    path = tmp_path / "model.npz"
    model.save(path)
    arrays, content = dict(np.load(path)), path.read_bytes()
    for name in arrays:
        for damaged in ({}, {name: np.zeros((2, 7))}):
            np.savez(path, **{k: v for k, v in arrays.items() if k != name}, **damaged)
            with pytest.raises(InputError):
                TerrainModel.load(path)
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match="damaged"):
        TerrainModel.load(path)


def test_other_channels_and_bad_names_are_refused(model):
    strides, _ = strides_and_truth(seed=71)
    fewer = replace(strides.layout, channels=strides.layout.channels[1:])
    with pytest.raises(InputError, match="gyro_x"):
        model.label(replace(strides, layout=fewer))
    with pytest.raises(InputError, match="no terrain 9"):
        model.renamed({9: "sand"})
    with pytest.raises(InputError, match="one line"):
        model.renamed({0: "a\nb"})
