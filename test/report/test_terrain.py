import csv
import json
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from support.pages import Page, painted, pixels

from terrain_discovery.cli.main import main
from terrain_discovery.config import load_config
from terrain_discovery.report.terrain import write_overview, write_terrain_report
from terrain_discovery.report.traits import measure_traits
from terrain_discovery.sim.recording import write_bag, write_truth
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate
from terrain_discovery.terrain.counting import LEAST_SEPARATION
from terrain_discovery.terrain.doubts import labelling_doubts
from terrain_discovery.terrain.features import BANDS
from terrain_discovery.terrain.layout import Layout
from terrain_discovery.terrain.model import Labels, TerrainModel
from terrain_discovery.terrain.recordings import read_strides
from terrain_discovery.terrain.records import Reason, Strides

AWKWARD = '<script>"$x^$" & {{ 1 }} 雪'
TIMELINE, PATH = "The terrain and confidence over time", "The path, coloured by terrain"

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A walk over three grounds, and what was discovered in it."""
    folder = tmp_path_factory.mktemp("report")
    walk = simulate(Scenario(4, duration=150, grounds=("grass", "ice", "gravel"), stops=1))
    write_bag(folder / "walk", walk)
    write_truth(folder / "truth.csv", walk)
    assert discover(folder, folder, "--terrains=3", f"--truth={folder}/truth.csv") == 0
    return folder


@pytest.fixture
def found(folder):
    model = TerrainModel.load(folder / "terrain_model.npz")
    strides = read_strides([folder / "walk"], load_config())
    return model, strides, model.label(strides), json.loads((folder / "summary.json").read_text())


def discover(folder, out, *options):
    return main(["discover", str(folder / "walk"), f"--out={out}", *options])


def report(tmp_path, *found):
    write_terrain_report(tmp_path / "report.html", *found)
    return Page(tmp_path / "report.html")


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_it_opens_with_the_answer_and_shows_the_summarys_evidence(folder, found):
    page, summary = Page(folder / "report.html"), found[3]
    assert "3 terrains in walk" in page.text
    assert f"{summary['truth']['accuracy']:.1%} of the labels agree" in page.text
    assert all(link.startswith("data:") for link in page.links)
    for name, counts in zip(summary["truth"]["names"], summary["truth"]["confusion"], strict=True):
        assert [name, *(str(count or "·") for count in counts)] in page.rows
    ranking = [each["channel"] for each in summary["channel_ranking"]]
    assert [row[0] for row in page.rows if row[0] in ranking] == ranking
    assert "rougher" in next(row for row in page.rows if row[1] == "gravel")[-1]
    for title in (TIMELINE, PATH, "Each terrain's mean stride"):
        assert [painted(page.pictures[title], each).any() for each in range(4)] == [1, 1, 1, 0]


def test_the_timeline_puts_each_terrain_at_its_time(tmp_path, found):
    model, strides, labels, summary = found
    thirds = (3 * (strides.start - strides.start[0]) / (strides.end[-1] - strides.start[0])) // 1
    terrain = np.where(labels.terrain < 0, -1, np.array([2, 0, 1])[thirds.astype(int)])
    page = report(tmp_path, model, strides, labels._replace(terrain=terrain), summary)
    spans = [np.flatnonzero(painted(page.pictures[TIMELINE], t).any(axis=0)) for t in (2, 0, 1)]
    assert spans[0].max() < spans[1].min() <= spans[1].max() < spans[2].min()


def test_names_stay_text(tmp_path, found):
    model, strides, labels, summary = found
    model = model.renamed({0: AWKWARD})
    summary["terrain_details"][0]["name"] = summary["channel_ranking"][0]["channel"] = AWKWARD
    summary.update(recordings=[AWKWARD + "\udcff"], doubts=[AWKWARD], robot=AWKWARD)
    page = report(tmp_path, model, strides, labels, summary)
    assert "script" not in page.tags
    assert f"3 terrains in {AWKWARD}" in page.text
    assert f"Reasons to doubt this {AWKWARD}" in page.text

    write_overview(tmp_path / "overview.png", model.renamed({0: "$x^$"}), strides)
    assert painted(pixels((tmp_path / "overview.png").read_bytes()), 0).any()


def test_ten_hours_in_many_bags_stay_small(tmp_path, found):
    model, strides, labels, summary = found
    bags = 240
    strides = Strides.concatenate(
        [replace(strides, recording=strides.recording + bag) for bag in range(bags)]
    )
    labels = Labels(*(np.tile(column, bags) for column in labels))
    summary["recordings"] = [f"bag {bag}" for bag in range(bags)]
    page = report(tmp_path, model, strides, labels, summary)
    assert "3 terrains in 240 recordings" in page.text
    assert "The first minutes of the timeline" in page.pictures
    assert (tmp_path / "report.html").stat().st_size < 1.5e6


def test_windows_with_no_odometry(tmp_path, found):
    model, strides, labels, summary = found
    windows = Layout(strides.layout.channels)
    model = replace(model, examples=replace(model.examples, layout=windows))
    strides = replace(strides, layout=windows, pose=strides.pose * np.nan)
    page = report(tmp_path, model, strides, labels, summary)
    assert "windows got a terrain" in page.text
    assert "There is no odometry" in page.text
    assert PATH not in page.pictures


def test_a_walk_that_fits_no_terrain_is_doubted(tmp_path, found):
    model, strides, labels, summary = found
    reason = np.where(strides.usable, Reason.UNKNOWN, labels.reason)
    nothing = Labels(np.full(len(strides), -1), np.zeros(len(strides)), reason)
    summary["strides"].update(labelled=0, unknown=int(strides.usable.sum()))
    summary["doubts"] = list(labelling_doubts(summary, "stride"))
    assert "fit no terrain. There may be" in report(tmp_path, model, strides, nothing, summary).text


def test_each_weakness_of_a_result_is_a_doubt(tmp_path, found):
    model, strides, labels, summary = found
    assert not list(labelling_doubts(summary, "stride"))
    summary["doubts"] = []
    assert "None of the checks found" in report(tmp_path, model, strides, labels, summary).text
    summary["terrain_details"][1]["visits"] = 2
    summary["terrain_details"][2]["confidence"] = 0.5
    summary["candidates"][0]["least_separation"] = 1.05 * LEAST_SEPARATION
    summary["strides"].update(labelled=60, manoeuvre=30, gap=10, unknown=0)
    summary["truth"]["accuracy"] = 0.6
    summary["doubts"] = list(labelling_doubts(summary, "stride"))
    text = report(tmp_path, model, strides, labels, summary).text
    for doubt in (
        "Visited fewer than 3 times: terrain 1.",
        "only just distinct",
        "left out 40% of the moving strides",
        "confidence is under 80% for terrain 2.",
        "Only 60% of the labels agree",
    ):
        assert doubt in text


def test_the_terminal_the_summary_and_the_report_hold_the_same_doubts(folder, tmp_path, capsys):
    assert discover(folder, tmp_path, "--terrains=2", f"--truth={folder}/truth.csv") == 0
    doubts = json.loads((tmp_path / "summary.json").read_text())["doubts"]
    assert "The truth file has a different number of grounds: 3." in doubts
    for text in (capsys.readouterr().out, Page(tmp_path / "report.html").text):
        assert all(doubt in text for doubt in doubts)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"terrains": 1}, "1 terrain in walk"),
        ({"terrains": 3, "terrain_recipe": "paper"}, "principal components"),
        ({"terrains": 2, "terrain_recipe": "paper", "paper_components": 1}, "2 terrains in walk"),
    ],
)
def test_other_recipes_and_counts(folder, tmp_path, capsys, settings, expected):
    (tmp_path / "config.yaml").write_text(json.dumps({"/**": {"ros__parameters": settings}}))
    assert discover(folder, tmp_path, f"--config={tmp_path}/config.yaml") == 0
    assert capsys.readouterr().out.endswith(f"{tmp_path}/report.html\n")
    assert expected in Page(tmp_path / "report.html").text


def test_a_users_matplotlib_style_changes_nothing(tmp_path, found):
    plain = report(tmp_path, *found).pictures[PATH]
    with matplotlib.rc_context({"figure.facecolor": "black", "text.usetex": True}):
        assert np.array_equal(report(tmp_path, *found).pictures[PATH], plain)


def test_a_failure_to_draw_keeps_the_results(folder, tmp_path, monkeypatch, capsys):
    (tmp_path / "report.html").write_text("of an earlier walk")
    monkeypatch.setitem(sys.modules, "terrain_discovery.report.terrain", None)
    assert discover(folder, tmp_path, "--terrains=3") == 1
    assert "The results are saved" in capsys.readouterr().err
    assert not (tmp_path / "report.html").exists()
    assert (tmp_path / "labels.csv").read_text() == (folder / "labels.csv").read_text()
    assert len(TerrainModel.load(tmp_path / "terrain_model.npz").ids) == 3


def test_the_terrain_map_has_the_labelled_poses(folder):
    labels = rows_of(folder / "labels.csv")
    located = [row for row in labels if row["x"] and not row["reason"]]
    assert len(labels) > len(located) > 100
    assert rows_of(folder / "terrain_map.csv") == located


def test_traits_measure_a_known_difference(found):
    strides = found[1][found[1].usable]
    shaken = strides.statistics.copy()
    shaken[:, :, : len(BANDS)] += np.log(4**2)
    both = Strides.concatenate([strides, replace(strides, statistics=shaken)])
    vibration, rocking, _ = measure_traits(both, np.repeat([0, 7], len(strides)), [0, 7])
    assert vibration.ratios == pytest.approx({0: 0.5, 7: 2}, rel=1e-4)
    assert [vibration.words(0), vibration.words(7), rocking.words(7)] == ["smoother", "rougher", ""]
