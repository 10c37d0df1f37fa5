import csv
import json
import subprocess
import sys
from pathlib import Path

import networkx
import numpy as np
import pytest
from support import bags, tours

from benchmarks import harness
from terrain_discovery.cli.main import main
from terrain_discovery.views.model import ViewModel


def run(*arguments):
    return main(["views", *map(str, arguments)])


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def views_of(path):
    return np.array([int(row["view"]) for row in rows_of(path)])


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def config_file(folder, **settings):
    (folder / "config.yaml").write_text(json.dumps({"/**": {"ros__parameters": settings}}))
    return folder / "config.yaml"


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """A folder with a bag of three laps, and what was learned from it."""
    folder = tmp_path_factory.mktemp("views")
    poses, messages = tours.tour(laps=3)
    truth = np.column_stack([bags.EPOCH + 1 + np.arange(len(poses)) / 10, poses])
    np.savetxt(folder / "truth.csv", truth, "%.3f", ",", header="stamp,x,y,yaw", comments="")
    bag = bags.write(folder / "tour", messages)
    assert run("learn", bag, "--truth", folder / "truth.csv", "--out", folder) == 0
    return folder


def test_views_repeat_and_the_action_helps_to_predict_them(learned):
    summary = summary_of(learned)
    assert summary["truth"]["repeat"] > 0.7
    assert summary["truth"]["uncertainty_coefficient"] > 0.5
    assert summary["prediction_accuracy"] > max(0.7, summary["prediction_accuracy_ignoring_action"])
    assert summary["transitions_by_action"].keys() == {
        "travel",
        "turn_left",
        "turn_right",
        "turn_round",
    }


def test_the_graph_file_holds_the_models_triples(learned):
    graph = networkx.read_graphml(learned / "graph.graphml", node_type=int)
    model = ViewModel.load(learned / "view_model.npz")
    edges = {(v, edge["action"], after): edge for v, after, edge in graph.edges(data=True)}
    assert sorted(graph) == list(range(len(model)))
    assert {triple: edge["count"] for triple, edge in edges.items()} == model.graph.counts
    assert all(e["probability"] == model.graph.outcomes(v, a)[w] for (v, a, w), e in edges.items())


def test_match_repeats_what_learn_wrote(learned, tmp_path):
    assert run("match", learned / "view_model.npz", learned / "tour", "--out", tmp_path / "v") == 0
    assert rows_of(tmp_path / "v") == rows_of(learned / "views.csv")
    first = rows_of(tmp_path / "v")[0]
    assert (first["recording"], float(first["stamp"])) == ("tour", bags.EPOCH + 1)


def test_another_scanner_sees_the_same_views(learned, tmp_path):
    bag = bags.write(tmp_path / "dense", tours.tour(beams=433, seed=1)[1])
    assert run("match", learned / "view_model.npz", bag, "--out", tmp_path / "v") == 0
    views = views_of(tmp_path / "v")
    assert (views == views_of(learned / "views.csv")[: len(views)]).mean() > 0.85


def test_a_model_refuses_a_scanner_that_looks_elsewhere(learned, tmp_path, capsys):
    config = config_file(tmp_path, scanner_poses=["laser 0 0 1.5708"])
    model, out = learned / "view_model.npz", tmp_path / "v"
    assert run("match", model, learned / "tour", "--config", config, "--out", out) == 1
    assert "needs scans of -90 to 90 degrees" in capsys.readouterr().err
    assert not out.exists()


def test_more_scans_than_the_buffer_holds_are_all_matched(learned, tmp_path):
    config, bag = config_file(tmp_path, buffer_scans=500), learned / "tour"
    assert run("learn", bag, bag, "--views", 12, "--config", config, "--out", tmp_path) == 0
    summary, (first, second) = summary_of(tmp_path), np.split(views_of(tmp_path / "views.csv"), 2)
    assert 250 <= summary["training_scans"] <= 500
    assert summary["views"] <= 12
    assert first.tolist() == second.tolist()
    assert len(first) == summary_of(learned)["scans"]


def test_two_scanners_and_a_controller_need_no_odometry(tmp_path):
    poses = tours.path([(24, 1.2, 0), (34.8, 1.2, 0)])
    action = bags.Message("/view/action", 1.05, "std_msgs/msg/String", {"data": "<go>\0 & on"})
    messages = [
        *tours.scan_messages(poses, "/left", "left", yaw=0.785),
        *tours.scan_messages(poses, "/right", "right", yaw=-0.785),
        action,
    ]
    bag = bags.write(tmp_path / "bag", tours.in_time_order(messages))
    config = config_file(
        tmp_path,
        scan_topics=["/left", "/right"],
        scanner_poses=["left 0 0 0.785", "right 0 0 -0.785"],
    )
    assert run("learn", bag, "--config", config, "--out", tmp_path) == 0
    views = views_of(tmp_path / "views.csv")
    [edge] = networkx.read_graphml(tmp_path / "graph.graphml", node_type=int).edges(data="action")
    assert edge == (views[0], views[-1], "<go> & on")
    assert len(views) == len(poses)


def test_the_papers_recipe_gives_all_its_25_views(tmp_path):
    bag = bags.write(tmp_path / "bag", tours.scan_messages(tours.path(tours.THERE_AND_BACK, 2)))
    paper = Path(__file__).parents[2] / "config" / "paper.yaml"
    assert run("learn", bag, "--config", paper, "--out", tmp_path) == 0
    model = ViewModel.load(tmp_path / "view_model.npz")
    assert model.prototypes.shape == (25, 181)
    assert model.positions.tolist() == [[row, column] for row in range(5) for column in range(5)]


def test_matching_imports_neither_scikit_learn_nor_numba(learned, tmp_path):
    code = (
        "import sys; from terrain_discovery.cli.main import main; "
        "assert main(sys.argv[1:]) == 0; assert not {'sklearn', 'numba'} & set(sys.modules)"
    )
    arguments = (
        "views",
        "match",
        learned / "view_model.npz",
        learned / "tour",
        "--out",
        tmp_path / "v",
    )
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, timeout=100)


@pytest.mark.parametrize("name, repeat", [("laser_intel", 0.65), ("laser_freiburg", 0.60)])
def test_real_buildings(data, tmp_path, name, repeat):
    assert run("learn", data / name, "--views", 100, "--out", tmp_path) == 0
    scores = harness.score("views", tmp_path / "views.csv", data / f"{name}.truth.csv")
    assert scores["repeat"] >= repeat
    assert scores["alias"] <= 0.015


def test_other_peoples_bags_give_views_or_the_cause(data, tmp_path, capsys):
    for bag in sorted((data / "formats").iterdir()):
        status = run("learn", bag, "--out", tmp_path / bag.name)
        if bag.name in ("pj_tilt_laser", "tb3_walker_sim"):
            assert status == 0 and summary_of(tmp_path / bag.name)["scans"] > 100
        else:
            error = capsys.readouterr().err
            assert status == 1 and ("LaserScan" in error or "no messages" in error)
