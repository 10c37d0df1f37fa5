import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise, permutations

import networkx
import numpy as np
import pytest
from support import bags, tours

from terrain_discovery.cli.main import main
from terrain_discovery.config import load_config
from terrain_discovery.errors import InputError
from terrain_discovery.views.causal import CausalGraph
from terrain_discovery.views.ground import Ground
from terrain_discovery.views.model import ViewModel
from terrain_discovery.views.recordings import learn_views
from terrain_discovery.views.routes import find_route

NAMES = {0: "grass", 1: "Ice", 4: "ice"}
# From 0 to 3: over the ice, by 1 touching its edge, or by 2 on grass and unlabelled ground.
CROSSED = {
    (0, "travel", 3): {1: 2.0},
    (0, "turn_left", 1): {0: 2.0, 4: 0.0},
    (1, "travel", 3): {0: 2.0},
    (0, "turn_right", 2): {0: 5.0},
    (2, "travel", 3): {0: 4.0, -1: 1.0},
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    bag = bags.write(tmp_path_factory.mktemp("routes") / "tour", tours.tour()[1])
    return learn_views([bag], load_config()).model


def joined(model, crossed=CROSSED):
    ground = Ground(NAMES, {0: {0: 3.0, 1: 1.0}, 1: {-1: 5.0, 4: 1.0}}, crossed)
    return replace(model, graph=CausalGraph(Counter(list(crossed))), ground=ground)


@pytest.mark.parametrize(
    ("options", "views", "cost"),
    [
        ({}, [3], 2),
        ({"costs": {"ICE": 10}}, [1, 3], 4),
        ({"costs": {1: 1.5}}, [3], 3),
        ({"avoid": [1]}, [1, 3], 4),
        ({"avoid": "ice"}, [2, 3], 10),
        ({"costs": {"ice": math.inf, "grass": 0, -1: 7}}, [2, 3], 7),
        ({"costs": {"ice": 0}, "avoid": ["ice"]}, [2, 3], 10),
    ],
)
def test_costs_and_avoidance_choose_the_way(plain, options, views, cost):
    steps = find_route(joined(plain), 0, 3, **options)
    assert [step.next_view for step in steps] == views
    assert sum(step.cost for step in steps) == cost


@pytest.mark.parametrize("seed", range(10))
def test_the_route_is_the_cheapest_of_all_ways(plain, seed):
    random = np.random.default_rng(seed)
    crossed = {
        (view, action, after): {0: random.exponential(), 1: random.exponential()}
        for view, after in permutations(range(5), 2)
        for action in ("travel", "turn_left")
        if after == view + 1 or random.random() < 0.3
    }

    def cheapest(pair):
        ways = [each for triple, each in crossed.items() if triple[::2] == pair]
        return min((each[0] + 6 * each[1] for each in ways), default=math.inf)

    ways = [(0, *between, 4) for size in range(4) for between in permutations((1, 2, 3), size)]
    steps = find_route(joined(plain, crossed), 0, 4, {1: 6})
    least = min(sum(map(cheapest, pairwise(way))) for way in ways)
    assert sum(step.cost for step in steps) == pytest.approx(least)


def test_with_no_terrain_the_route_has_the_fewest_steps(plain):
    model = replace(joined(plain), ground=Ground())
    assert [step.action for step in find_route(model, 0, 3)] == ["travel"]
    assert find_route(model, 4, 4) == []
    with pytest.raises(InputError, match="--terrain-model"):
        find_route(model, 0, 3, avoid=["ice"])


def test_the_ground_is_kept_in_the_model_file_and_the_graphml(plain, tmp_path):
    model = joined(plain)
    model.save(tmp_path / "model.npz")
    assert ViewModel.load(tmp_path / "model.npz").ground == model.ground
    model.write_graphml(tmp_path / "graph.graphml")
    graph = networkx.read_graphml(tmp_path / "graph.graphml", node_type=int)
    assert [graph.nodes[view]["terrain_name"] for view in range(3)] == [
        "grass",
        "ice",
        "unlabelled",
    ]
    assert graph.edges[2, 3]["terrain"] == 0
    assert graph.edges[2, 3]["terrain_seconds"] == '{"0": 4.0, "-1": 1.0}'

    joined(plain, {(0, "travel", 1): {0: -1.0}}).save(tmp_path / "model.npz")
    with pytest.raises(InputError, match="damaged"):
        ViewModel.load(tmp_path / "model.npz")


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ("0 3 --cost ice=10", 0, "Steps from view 0 to view 3: 2. Cost 4.0: grass 4.0 s, ice 0.0"),
        ("0 3 --avoid ice", 0, "add --avoid unlabelled"),
        ("0 3 --avoid ice --avoid unlabelled", 1, "without crossing unlabelled or Ice or ice"),
        ("3 0", 1, "No known way leads from view 3 to view 0"),
        ("0 9999", 1, "no view 9999"),
        ("0 3 --avoid snow", 1, "0 (grass), 1 (Ice), 4 (ice), -1 (unlabelled)"),
        ("0 3 --cost ice=-1", 1, "Give 0 or more"),
        ("0 3 --cost ice=nan", 1, "Give 0 or more"),
        ("0 3 --cost ice", 1, "not TERRAIN=COST"),
        ("0 3 --cost ice=high", 1, "not TERRAIN=COST"),
    ],
)
def test_the_command(plain, tmp_path, capsys, arguments, status, expected):
    joined(plain).save(tmp_path / "model.npz")
    assert main(["views", "route", str(tmp_path / "model.npz"), *arguments.split()]) == status
    assert expected in capsys.readouterr()[status]
