from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support import bags, tours
from support.pages import Page, painted, pixels

from terrain_discovery.config import load_config
from terrain_discovery.report.graph_layout import lay_out
from terrain_discovery.report.paths import path_sheet
from terrain_discovery.report.view_figures import scan_grid_sheet
from terrain_discovery.report.views import write_view_report
from terrain_discovery.views.causal import CausalGraph
from terrain_discovery.views.ground import Ground
from terrain_discovery.views.images import BEARINGS
from terrain_discovery.views.recordings import learn_views
from terrain_discovery.views.truth import read_truth

AWKWARD = "<script>$x^$ & 雪"
GRAPH, PATH = "The causal graph", "The path, coloured by view"

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    bag = bags.write(tmp_path_factory.mktemp("views") / "tour", tours.tour(laps=2)[1])
    return learn_views([bag], load_config())


def report(tmp_path, findings, truth=None):
    write_view_report(tmp_path / "report.html", findings, truth)
    return Page(tmp_path / "report.html")


def with_scans(model, scans, positions):
    views = np.arange(len(scans))
    return replace(model, typical_scans=scans, unit_positions=positions, unit_views=views)


def test_it_shows_the_views_their_path_and_their_graph(tmp_path, findings):
    page = report(tmp_path, findings)
    assert f"{len(findings.model)} views in tour" in page.text
    assert len(page.pictures) == 4
    assert all(link.startswith("data:") for link in page.links)
    assert painted(page.pictures[PATH], 0).any()
    (view, action, after), count = findings.model.graph.counts.most_common(1)[0]
    assert [str(view), action, str(after), str(count)] in [row[:4] for row in page.rows]


def test_wins_by_place_and_names_as_text(tmp_path, findings):
    stamps = findings.scans["stamp"]
    (tmp_path / "places.csv").write_text(
        f"start,end,place\n{stamps[0]},{stamps[19]},{AWKWARD}\n{stamps[50]},{stamps[59]},hall\n",
        encoding="utf-8",
    )
    truth = read_truth(tmp_path / "places.csv")
    summary = {**findings.summary, "truth": truth.score(stamps, findings.scans["view"])}
    model = replace(findings.model, graph=CausalGraph(Counter({(0, AWKWARD, 1): 2})))
    page = report(tmp_path, replace(findings, model=model, summary=summary), truth)
    assert "script" not in page.tags
    winners = Counter(findings.scans["view"][:20].tolist()).most_common()
    assert [AWKWARD, "20", " ".join(str(view) for view, _ in winners)] in page.rows
    assert ["0", AWKWARD, "1", "2", "100%"] in page.rows


def test_edges_take_their_terrains_colour(tmp_path, findings):
    crossed = {triple: {3: 2.0, 5: 0.1} for triple in findings.model.graph.counts}
    ground = Ground({3: "ice", 5: "grass"}, {0: {5: 1.0}, 2: {5: 1.0}}, crossed)
    page = report(tmp_path, replace(findings, model=replace(findings.model, ground=ground)))
    assert [painted(page.pictures[GRAPH], each).any() for each in (0, 3, 5)] == [0, 1, 0]
    assert ["5 grass", "0, 2"] in page.rows
    assert "ice 2.0 s, grass 0.1 s" in page.text


def test_with_no_odometry_and_no_graph(tmp_path, findings):
    scans = findings.scans.copy()
    scans["pose"] = np.nan
    model = replace(findings.model, graph=CausalGraph(Counter()))
    page = report(tmp_path, replace(findings, model=model, scans=scans))
    assert "There is no odometry" in page.text
    assert "The graph is empty" in page.text


def test_a_map_of_many_views_stays_small_and_labelled(tmp_path, findings):
    views, random = 1200, np.random.default_rng(0)
    scans = findings.model.typical_scans[random.integers(len(findings.model), size=views)]
    model = with_scans(findings.model, scans, np.column_stack(np.divmod(np.arange(views), 40)))
    graph = CausalGraph(Counter((view, "travel", (view + 1) % views) for view in range(views)))
    summary = {**findings.summary, "views": views, "scans_by_view": [1] * views}
    page = report(tmp_path, replace(findings, model=replace(model, graph=graph), summary=summary))
    assert "Only the 200 commonest of" in page.text
    assert (tmp_path / "report.html").stat().st_size < 3e6
    labels = scan_grid_sheet(model)[0].labels
    assert len({(label.x, label.y) for label in labels}) == views
    assert min(label.size for label in labels) > 8


def test_a_scan_is_drawn_facing_up_with_left_on_the_left(findings):
    ahead_left = np.where((BEARINGS > 0) & (np.pi / 2 > BEARINGS), 4.0, np.nan)
    scans = np.array([ahead_left, np.full(len(BEARINGS), 4.0)])
    sheet, reach, _ = scan_grid_sheet(with_scans(findings.model, scans, np.array([(0, 0), (0, 1)])))
    image = pixels(sheet.png())
    quarter, disc = np.argwhere(painted(image, 0)), np.argwhere(painted(image, 1))
    robot = disc.mean(axis=0) - (0, image.shape[1] / 2)
    assert reach == 4
    assert len(quarter) / len(disc) == pytest.approx(0.25, abs=0.02)
    assert (quarter <= robot + 2).all()


def test_a_path_is_not_drawn_across_a_reset_of_odometry():
    x = np.r_[np.linspace(0, 5, 50), np.linspace(45, 50, 50)]
    poses, zeros = np.column_stack([x, 0 * x, 0 * x]), np.zeros(100, int)
    image = pixels(path_sheet(poses, zeros, zeros, ["walk"]).png())
    columns = np.flatnonzero(painted(image, 0).any(axis=0))
    assert np.diff(columns).max() > 0.7 * np.ptp(columns)


@pytest.mark.parametrize("count", [2, 3, 40, 400])
def test_each_node_has_its_own_cell_and_linked_nodes_lie_near(count):
    order = np.random.default_rng(count).permutation(count)
    edges = np.column_stack([order[:-1], order[1:]])
    cells = lay_out(edges, columns=32)
    assert len(set(cells.tolist())) == count
    assert 0 <= cells.real.min() <= cells.real.max() < 32
    if count > 3:
        linked = abs(np.diff(cells[edges])).mean()
        assert linked < abs(cells[:, None] - cells).mean() / 3
