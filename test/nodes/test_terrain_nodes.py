"""feature_node and clustering_node together, as separate processes."""

import csv
import signal
import time
from collections import Counter

import numpy as np
import pytest
from std_msgs.msg import Float32, Int32, String
from support.ros import wait_until
from support.soak import soak
from support.terrain_nodes import TerrainNodes, between, shifted, walk_messages

from terrain_discovery.cli.main import main
from terrain_discovery.record_buffer import read_records
from terrain_discovery.sim.recording import write_bag
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate
from terrain_discovery.terrain.model import TerrainModel
from terrain_discovery.terrain.saved_strides import read_saved_strides

FAST = 30


def column(rows, name, kind=float):
    return [kind(row[name]) for row in rows]


def names_by_ground(results, walk, shift=0):
    """The label that each ground got most, and the share of the labels that agree with that."""
    middles = (np.array(column(results, "start")) + column(results, "end")) / 2 - shift
    pairs = Counter(zip(walk.terrain_at(middles), column(results, "terrain", int), strict=True))
    usual = dict(reversed([pair for pair, _ in pairs.most_common()]))
    return usual, sum(pairs[pair] for pair in usual.items()) / len(results)


@pytest.mark.parametrize(("rate", "sim_time"), [(5, False), (FAST, True)])
def test_a_replayed_bag_gets_the_labels_of_label_causal(ros, terrain_model, rate, sim_time):
    grounds = ("linoleum", "grass", "snow")
    walk = simulate(Scenario(seed=12, duration=40, grounds=grounds, stops=1, sharp_turns=1))
    bag, out = ros.folder / "bag", ros.folder / "labels.csv"
    write_bag(bag, walk)
    assert main(["label", str(terrain_model), str(bag), "--causal", "--out", str(out)]) == 0
    expected = list(csv.DictReader(out.read_text().splitlines()))
    nodes = TerrainNodes(ros, model_path=terrain_model, use_sim_time=str(sim_time).lower())
    names = ros.listen("terrain/name", String, lambda message: message.data)
    confidences = ros.listen("terrain/confidence", Float32, lambda message: message.data)

    ros.replay(walk_messages(walk), rate, clock=sim_time)

    wait_until(lambda: len(nodes.results) >= len(expected) and names[-1] == "stale", "the end")
    nodes.stop()
    assert {"", "stopped", "manoeuvre"} <= set(column(expected, "reason", str))
    for name in ("terrain", "reason"):
        assert column(nodes.results, name, str) == column(expected, name, str)
    for name in ("start", "end", "confidence"):
        assert column(nodes.results, name) == pytest.approx(column(expected, name), abs=1e-5, rel=0)
    plain = [row for row in zip(nodes.labels, confidences, names, strict=True) if row[2] != "stale"]
    assert [row[0] for row in plain] == column(expected, "terrain", int)
    assert [row[1] for row in plain] == pytest.approx(column(expected, "confidence"), abs=1e-5)
    assert [row[2] for row in plain] == column(nodes.results, "name", str)


def test_from_no_model_to_labels_and_retraining_keeps_ids_and_names(ros, hexapod_walk, walking):
    nodes = TerrainNodes(ros, terrains=3)
    path = ros.folder / "terrain_discovery" / "terrain_model.npz"
    ros.diagnostic("clustering_node: model", "no model")
    ros.diagnostic("feature_node: strides", "No strides yet")
    refusal = ros.call("terrain/cluster")
    assert not refusal.success and "strides" in refusal.message

    ros.replay(walking, FAST)
    nodes.wait_for_stride(walking[-1][0])
    assert set(nodes.labels) == {-1}
    assert ros.call("terrain/cluster").success
    assert "already" in ros.call("terrain/cluster").message
    nodes.clustering.wait_for("Training finished")
    found = []
    for lap in (1, 2):
        nodes.results.clear()
        ros.replay(shifted(between(walking, 0, 50), 200 * lap), FAST)
        nodes.wait_for_stride(walking[0][0] + 200 * lap + 50)
        found.append(names_by_ground(nodes.results[2:], hexapod_walk, 200 * lap))
        if lap == 1:
            TerrainModel.load(path).renamed({found[0][0]["snow"]: "snow"}).save(path)
            first_model = path.read_bytes()
            assert ros.call("terrain/cluster").success
            nodes.clustering.wait_for("Training finished", times=2)

    assert found[0][0] == found[1][0] and sorted(found[0][0].values()) == [0, 1, 2]
    assert min(share for _, share in found) > 0.8
    assert path.with_name("terrain_model.previous.npz").read_bytes() == first_model
    assert "snow" in column(nodes.results, "name", str)
    second_model = path.read_bytes()
    assert ros.call("terrain/reset").success
    assert not ros.call("terrain/cluster").success
    nodes.stop()
    assert path.read_bytes() == second_model
    assert read_records(path.with_suffix(".buffer")) == []


def test_a_running_node_takes_up_new_names(ros, terrain_model, walking):
    nodes = TerrainNodes(ros, model_path=terrain_model)
    assert main(["name", str(terrain_model), "0=clay", "1=clay", "2=clay"]) == 0

    def walks_on_clay():
        ros.replay(between(walking, 0, 10), FAST)
        return "clay" in column(nodes.results, "name", str)

    wait_until(walks_on_clay, "the new name")
    nodes.stop()


def test_a_quiet_sensor_withdraws_the_label_until_it_is_back(ros, terrain_model, walking):
    nodes = TerrainNodes(ros, model_path=terrain_model)
    ros.replay(between(walking, 0, 15), FAST)
    nodes.wait_for_stride(walking[0][0] + 15)
    wait_until(lambda: nodes.labels[-1] == -1, "the label to be withdrawn")
    assert len(nodes.labels) > len(nodes.results) and max(nodes.labels) >= 0
    ros.diagnostic("feature_node: imu/data", "silent")

    ros.replay([m for m in between(walking, 15, 25) if m[1] != "imu/data"], FAST)
    assert "another robot" in ros.diagnostic("feature_node: strides", "No data for the IMU").message
    assert (nodes.results[-1]["reason"], nodes.labels[-1]) == ("gap", -1)

    for piece in (between(walking, 25, 40), between(walking, 0, 15)):  # then the bag loops
        nodes.results.clear()
        ros.replay(piece, FAST)
        nodes.wait_for_stride(piece[-1][0])
        assert sum(label >= 0 for label in column(nodes.results, "terrain", int)) >= 12
    nodes.stop()


def test_the_buffer_survives_a_kill_and_clusters_offline_and_after_a_restart(ros, walking):
    path = ros.folder / "model.npz"
    buffer = path.with_suffix(".buffer")
    nodes = TerrainNodes(ros, model_path=path, buffer_strides=150)
    ros.replay(walking, FAST)
    nodes.wait_for_stride(walking[-1][0])
    ros.diagnostic("clustering_node: buffer", "dropping the oldest")
    wait_until(lambda: read_saved_strides(buffer).end[-1] > walking[-1][0] - 2, "a saved buffer")
    nodes.clustering.stop(signal.SIGKILL)

    assert len(read_saved_strides(buffer)) == 150
    out = ros.folder / "offline"
    assert main(["discover", str(buffer), "--terrains", "3", "--out", str(out)]) == 0
    # Elsewhere, because the killed node's service lingers in the graph.
    restarted = ros.start("clustering_node", "-r", "__ns:=/new", model_path=path, terrains=3)
    assert "150 strides" in ros.call("/new/terrain/cluster").message
    restarted.wait_for("Training finished")
    strides = read_saved_strides(buffer)
    live, offline = (TerrainModel.load(p).label(strides) for p in (path, out / "terrain_model.npz"))
    assert live.terrain.tolist() == offline.terrain.tolist()


def test_clusters_unasked_and_labels_though_nothing_can_be_written(ros, walking):
    (ros.folder / "blocked").write_text("a file where the folder should be")
    path = ros.folder / "blocked" / "model.npz"
    nodes = TerrainNodes(ros, model_path=path, terrains=3, cluster_after=120)
    ros.replay(between(walking, 0, 130), FAST)
    ros.diagnostic("clustering_node: model", "could not be saved")
    ros.diagnostic("clustering_node: buffer", "in memory only")
    ros.replay(between(walking, 130, 150), FAST)
    nodes.wait_for_stride(walking[-1][0])
    assert max(nodes.labels) >= 0
    assert nodes.clustering.log.count("Training is running") == 1
    nodes.stop()


def test_ctrl_c_during_training_leaves_the_model_and_no_process(ros, terrain_model, walking):
    before = terrain_model.read_bytes()
    nodes = TerrainNodes(ros, model_path=terrain_model)
    ros.replay(between(walking, 0, 100), FAST)
    nodes.wait_for_stride(walking[0][0] + 100)
    assert ros.call("terrain/cluster").success
    time.sleep(0.05)
    assert nodes.clustering.stop() == 0 and "Traceback" not in nodes.clustering.log
    assert not nodes.clustering.group_is_alive()
    assert terrain_model.read_bytes() == before


def test_a_damaged_model_kills_neither_node(ros):
    path = ros.folder / "model.npz"
    path.write_bytes(b"garbage")
    nodes = TerrainNodes(ros, model_path=path)
    for node in ("feature_node", "clustering_node"):
        ros.diagnostic(f"{node}: model", "damaged")
    nodes.stop()
    assert path.read_bytes() == b"garbage"


def test_data_in_other_units_is_refused_by_name(ros, terrain_model, walking):
    nodes = TerrainNodes(ros, model_path=terrain_model, gyro_scale=57.3)
    ros.replay(between(walking, 0, 15), FAST)
    assert "gyro" in ros.diagnostic("feature_node: strides", "does not match").message
    nodes.results.clear()
    ros.replay(between(walking, 15, 60), FAST)
    nodes.stop()
    assert not nodes.results


def test_a_short_soak(ros):
    laps = soak(ros, hours=0.2, retrain_laps=2, buffer_strides=200)
    full = [lap for lap in laps if lap.buffer_full]
    assert laps[-1].trainings >= 1 and laps[-1].labelled > 0.6 * laps[-1].strides
    assert full[-1].feature_megabytes < 1.1 * full[0].feature_megabytes
    assert full[-1].clustering_megabytes < 1.1 * full[0].clustering_megabytes


def test_once_ready_the_nodes_load_no_kernel_and_no_heavy_library(ros, walking):
    watched = """
import sys, numba
from terrain_discovery.nodes import base, main
spin = base.BaseNode.spin
def watched_spin(node):
    numba.core.dispatcher.Dispatcher.compile = lambda kernel, _: sys.exit(f"loading {kernel}")
    spin(node)
    assert not {"sklearn", "matplotlib"} & set(sys.modules)
base.BaseNode.spin = watched_spin
sys.exit(getattr(main, sys.argv[1])())
"""
    arguments = "--ros-args", "-p", "terrains:=2", "-p", "cluster_after:=60"
    nodes = [ros.python(watched, name, *arguments) for name in ("feature_node", "clustering_node")]
    labels = ros.listen("terrain/label", Int32, lambda message: message.data)
    nodes[0].ready()
    ros.replay(between(walking, 0, 60), FAST)
    nodes[1].wait_for("Training finished")
    ros.replay(between(walking, 60, 75), FAST)
    wait_until(lambda: max(labels) >= 0, "a label")
    assert [node.stop() for node in nodes] == [0, 0], [node.log for node in nodes]
