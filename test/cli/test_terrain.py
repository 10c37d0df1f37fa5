import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import bags, tours
from support.walks import walk

from terrain_discovery.cli.main import main
from terrain_discovery.terrain.model import TerrainModel

PAPER = Path(__file__).resolve().parents[2] / "config" / "paper.yaml"


def run(*arguments):
    return main([str(argument) for argument in arguments])


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A bag, its truth, and what `discover` made of them."""
    folder, walked = tmp_path_factory.mktemp("walk"), walk(seed=71, speed_change=0.2, stops=2)
    from terrain_discovery.sim.recording import write_bag, write_truth

    write_bag(folder / "bag", walked)
    write_truth(folder / "truth.csv", walked)
    assert run("discover", folder / "bag", "--truth", folder / "truth.csv", "--out", folder) == 0
    return folder


@pytest.fixture
def model(folder, tmp_path):
    path = tmp_path / "terrain_model.npz"
    path.write_bytes((folder / "terrain_model.npz").read_bytes())
    return path


def test_discover_writes_what_it_found(folder):
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["terrains"] == 3 and summary["truth"]["accuracy"] > 0.95
    assert [each["terrains"] for each in summary["candidates"] if each["holds"]][-1] == 3
    labels = rows(folder / "labels.csv")
    assert list(labels[0])[:6] == ["recording", "start", "end", "terrain", "confidence", "reason"]
    assert all((row["terrain"] == "-1") == bool(row["reason"]) for row in labels)
    assert "stopped" in {row["reason"] for row in labels}


def test_the_truth_never_reaches_training(folder, tmp_path):
    assert run("discover", folder / "bag", "--out", tmp_path) == 0
    assert rows(tmp_path / "labels.csv") == rows(folder / "labels.csv")


def test_label_repeats_discover_without_heavy_imports(folder, model, tmp_path):
    arguments = list(map(str, ["label", model, folder / "bag", "--out", tmp_path / "again.csv"]))
    script = (
        f"import sys; from terrain_discovery.cli.main import main; main({arguments!r}); "
        "assert not {'sklearn', 'matplotlib', 'rclpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    assert rows(tmp_path / "again.csv") == rows(folder / "labels.csv")


def test_naming_by_hand_and_from_a_few_spans(folder, model, tmp_path):
    spans = tmp_path / "spans.csv"
    spans.write_text("\n".join((folder / "truth.csv").read_text().splitlines()[:6]))
    assert run("name", model, "--spans", spans, "--bag", folder / "bag") == 0
    pairing = json.loads((folder / "summary.json").read_text())["truth"]["pairing"]
    assert TerrainModel.load(model).names == {id: name for name, id in pairing.items()}

    assert run("name", model, "1==wet") == 0
    assert run("discover", folder / "bag", "--previous", model, "--out", tmp_path) == 0
    assert {r["name"] for r in rows(tmp_path / "labels.csv") if r["terrain"] == "1"} == {"'=wet"}


def test_learning_again_in_place_keeps_the_replaced_model(folder, model, tmp_path):
    assert run("name", model, "0=lawn") == 0
    assert run("discover", folder / "bag", "--terrains", 2, "--out", tmp_path) == 0
    assert TerrainModel.load(tmp_path / "terrain_model.previous.npz").names == {0: "lawn"}
    assert run("name", model, "1=path") == 0
    for _ in range(2):
        assert run("discover", folder / "bag", "--terrains", 2, "--out", tmp_path) == 0
    kept = [TerrainModel.load(path).names for path in sorted(tmp_path.glob("*.kept*"))]
    assert kept == [{0: "lawn"}, {1: "path"}]


def test_only_earlier_labels_are_replaced_by_labels(folder, model, tmp_path):
    out = tmp_path / "marked.csv"
    for text in ("start,end,terrain\n1,2,grass\n", "notes"):
        out.write_text(text)
        for _ in range(2):
            assert run("label", model, folder / "bag", "--out", out) == 0
    kept = [path.read_text() for path in sorted(tmp_path.glob("marked.kept*"))]
    assert kept == ["start,end,terrain\n1,2,grass\n", "notes"]
    assert rows(out) == rows(folder / "labels.csv")


def test_a_name_cannot_pass_for_a_reason(model, capsys):
    assert run("name", model, "0=lawn", "1=Stopped") == 1
    assert "'Stopped' stands for no terrain" in capsys.readouterr().err
    assert not TerrainModel.load(model).names


def test_a_folder_is_not_taken_for_a_files_name(folder, model, tmp_path, capsys):
    with pytest.raises(SystemExit):
        run("label", model, folder / "bag", "--out", f"{tmp_path}/new/")
    assert "is a folder" in capsys.readouterr().err and not (tmp_path / "new").exists()


def test_the_version_is_the_ros_packages(capsys):
    with pytest.raises(SystemExit):
        run("--version")
    version = capsys.readouterr().out.split()[-1]
    assert f"<version>{version}</version>" in (PAPER.parents[1] / "package.xml").read_text()


def test_an_input_is_never_overwritten(folder, model, capsys):
    recording = next((folder / "bag").glob("*.mcap"))
    for victim in (model, recording, folder / "terrain_model.npz"):
        before = victim.read_bytes()
        assert run("label", model, folder / "bag", "--out", victim) == 1
        assert (
            "is an input, model or bag" in capsys.readouterr().err and victim.read_bytes() == before
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--terrains", "30"], "at least 240 usable strides"),
        (["--terrains", "-1"], "between 0 and 32"),
        (["--previous", "nowhere.npz"], "Cannot read the terrain model"),
        (["--truth", "nowhere.csv"], "nowhere.csv"),
    ],
)
def test_mistakes_get_a_message(folder, tmp_path, capsys, arguments, message):
    assert run("discover", folder / "bag", *arguments, "--out", tmp_path / "out") == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "options", "terrains", "least_accuracy"),
    [
        ("hexapod_one", [], 1, 1.0),
        ("hexapod_three", [], 3, 0.95),
        ("hexapod_three_awkward", ["--terrains", 3], 3, 0.95),
        ("hexapod_five", [], 5, 0.95),
        ("hexapod_varied", [], 5, 0.94),
        ("hexapod_five", ["--terrains", 5, "--config", PAPER], 5, 0.7),
        ("husky_boreal", ["--terrains", 5], 5, 0.7),
        ("go1_dogsurf", ["--terrains", 4], 4, 0.55),
    ],
)
def test_the_reference_recordings(data, tmp_path, name, options, terrains, least_accuracy):
    assert run("discover", data / name, *options, "--out", tmp_path) == 0
    scorer = [sys.executable, data.parent / "tools" / "score.py", "terrain"]
    files = [tmp_path / "labels.csv", data / f"{name}.truth.csv"]
    result = json.loads(subprocess.check_output(scorer + files, timeout=60))
    assert result["terrains"] == terrains and result["accuracy"] >= least_accuracy
    assert result["coverage"] >= 0.9 and result["labelled_still"] < 0.002


def test_a_bag_whose_name_is_not_utf8(folder, model, tmp_path):
    bag = tmp_path / os.fsdecode(b"for\xeat")
    bag.symlink_to(folder / "bag")
    assert run("label", model, bag, "--out", tmp_path / "labels.csv") == 0
    assert rows(tmp_path / "labels.csv")[0]["recording"] == "for\ufffdt"


def test_terrains_and_views_in_one_folder_keep_each_others_results(folder, tmp_path):
    laser, out = bags.write(tmp_path / "laser", tours.tour()[1]), tmp_path / "out"
    commands = {"terrains": ("discover", folder / "bag"), "views": ("views", "learn", laser)}
    assert run(*commands["terrains"], "--out", out) == 0
    for first, second in (("terrains", "views"), ("views", "terrains")):
        before = {name: (out / name).read_bytes() for name in ("summary.json", "report.html")}
        assert run(*commands[second], "--out", out) == 0
        assert {name: (out / f"{first}_{name}").read_bytes() for name in before} == before
        assert second in json.loads((out / "summary.json").read_text())
