import logging
from dataclasses import replace

import joblib
import numpy as np
import pytest

from terrain_discovery.config import Config
from terrain_discovery.errors import InputError
from terrain_discovery.sim.recording import write_bag
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate
from terrain_discovery.terrain.recordings import read_strides


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    walk = simulate(Scenario(seed=1, duration=25))
    walks = {
        "first": walk,
        "rebooted": simulate(Scenario(seed=2, duration=25, encoder_zeros=True)),
        "standing": simulate(Scenario(seed=3, duration=15, stand_first=15)),
        "in_g": replace(walk, imu=walk.imu / [1, 1, 1, 9.81, 9.81, 9.81]),
        "blink": simulate(Scenario(seed=1, duration=0.3)),
    }
    for name, walk in walks.items():
        write_bag(folder / name, walk)
    return {name: folder / name for name in walks}


def test_bags_share_the_layout_of_the_first_that_moves(bags):
    strides = read_strides([bags["standing"], bags["first"], bags["rebooted"]], Config())
    alone = read_strides([bags["first"]], Config())
    assert strides.layout == alone.layout and alone.layout.gait == "rotating"
    assert np.bincount(strides.recording[strides.usable]).tolist() == pytest.approx(
        [0, 29, 29], 0.1
    )
    np.testing.assert_array_equal(strides[strides.recording == 1].waveforms, alone.waveforms)


def test_other_processes_give_the_same_rows_and_warnings(bags, caplog):
    paths, results = [bags["first"], bags["standing"]], []
    for jobs in (1, 2):
        caplog.clear()
        with joblib.parallel_config(n_jobs=jobs), caplog.at_level(logging.INFO):
            results.append((read_strides(paths, Config()).to_bytes(), caplog.messages))
    assert results[0] == results[1]
    assert sum("stand still" in message for message in results[1][1]) == 1


def test_a_bad_bag_is_named(bags):
    with pytest.raises(InputError, match=r"in_g: .*accel_z seem to be in g"):
        read_strides([bags["first"], bags["in_g"]], Config())
    with pytest.raises(InputError, match="blink gave no strides"):
        read_strides([bags["blink"]], Config())


def test_a_bag_too_short_for_a_stride_does_not_spoil_the_others(bags, caplog):
    strides = read_strides([bags["blink"], bags["first"]], Config())
    assert set(strides.recording) == {1} and "blink gave no strides" in caplog.text


def test_an_untidy_recording_gives_nearly_the_strides_of_the_tidy_one(data):
    tidy, untidy = (
        read_strides([data / name], Config()) for name in ("hexapod_three", "hexapod_three_awkward")
    )
    assert len(untidy.layout.motors) == 6 and untidy.usable.sum() >= tidy.usable.sum() - 6
    apart = np.abs(untidy.end[untidy.usable, None] - tidy.end[tidy.usable]).min(axis=1)
    assert apart.max() < 0.002


@pytest.mark.parametrize("name", ["hexapod_varied", "hexapod_one", "husky_boreal", "go1_dogsurf"])
def test_coverage_of_the_reference_recordings(data, name):
    strides = read_strides([data / name], Config())
    truth = np.loadtxt(data / f"{name}.truth.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    usable = strides[strides.usable]
    overlap = np.minimum(usable.end[:, None], truth[:, 1])
    overlap -= np.maximum(usable.start[:, None], truth[:, 0])
    covered = overlap.clip(0).sum()
    assert covered > 0.96 * np.diff(truth).sum()
    assert (usable.end - usable.start).sum() - covered < 0.1


def test_a_dask_cluster_gives_the_same_rows(bags):
    distributed = pytest.importorskip("distributed")
    paths = [bags["first"], bags["rebooted"], bags["standing"]]
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "n_workers": 1,
        "threads_per_worker": 2,
    }
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster):
        with joblib.parallel_config(backend="dask"), distributed.get_task_stream() as tasks:
            spread = read_strides(paths, Config())
        assert tasks.data
    assert spread.to_bytes() == read_strides(paths, Config()).to_bytes()
