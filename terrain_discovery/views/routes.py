"""The cheapest way through the causal graph, given a cost for each terrain."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import networkx

from ..errors import InputError
from .ground import UNLABELLED, Ground, Seconds
from .model import ViewModel

_UNTIMED = {UNLABELLED: 1.0}  # an edge that was learned with no terrain model


class Step(NamedTuple):
    view: int
    action: str
    next_view: int
    probability: float  # that the action leads to this view and not another
    seconds: Seconds
    cost: float


def find_route(
    model: ViewModel,
    start: int,
    goal: int,
    costs: Mapping[int | str, float] | None = None,
    avoid: Iterable[int | str] = (),
) -> list[Step]:
    """The steps from one view to another, with terrains given by ID or by name.

    A second on a terrain costs 1 unless `costs` says otherwise. No step was ever seen to touch a
    terrain in `avoid`. Raises InputError if there is no such way.
    """
    for view in (start, goal):
        if view not in range(len(model)):
            raise InputError(f"The model has no view {view}. Its views are 0 to {len(model) - 1}.")
    avoid = [avoid] if isinstance(avoid, str) else avoid
    prices = _prices(model.ground, [*(costs or {}).items(), *((each, math.inf) for each in avoid)])
    barred = {terrain for terrain, price in prices.items() if price == math.inf}

    steps = []
    for view, action, after in sorted(model.graph.counts):
        seconds = model.ground.crossed.get((view, action, after), _UNTIMED)
        if barred.isdisjoint(seconds):
            cost = sum(time * prices.get(terrain, 1) for terrain, time in seconds.items())
            probability = model.graph.outcomes(view, action)[after]
            steps.append(Step(view, action, after, probability, dict(seconds), cost))
    graph = networkx.DiGraph()
    graph.add_nodes_from((start, goal))
    # Between two views, the last step added is kept: the cheapest, and then the likeliest.
    for step in sorted(steps, key=lambda step: (-step.cost, step.probability)):
        graph.add_edge(step.view, step.next_view, weight=step.cost, step=step)
    try:
        views = networkx.dijkstra_path(graph, start, goal)
    except networkx.NetworkXNoPath:
        names = " or ".join(map(model.ground.name, sorted(barred)))
        cure = f" without crossing {names}. Give that a high cost instead, or" if barred else ", so"
        raise InputError(
            f"No known way leads from view {start} to view {goal}{cure} record one and learn again."
        ) from None
    return [graph.edges[pair]["step"] for pair in pairwise(views)]


def _prices(ground: Ground, costs: list[tuple[int | str, float]]) -> dict[int, float]:
    if costs and not ground.names:
        raise InputError("These views know no terrains. Learn them again with --terrain-model.")
    prices = {}
    for terrain, cost in costs:
        if not cost >= 0:
            raise InputError(f"The cost of {terrain} is {cost}. Give 0 or more.")
        prices.update(dict.fromkeys(_terrains_called(ground, str(terrain)), cost))
    return prices


def _terrains_called(ground: Ground, text: str) -> list[int]:
    """Several terrains may share a name, as when a ground was split in two."""
    known, wanted = [*sorted(ground.names), UNLABELLED], text.strip().casefold()
    by_id = [each for each in known if wanted == str(each)]
    found = by_id or [each for each in known if wanted == ground.name(each).casefold()]
    if not found:
        choices = ", ".join(f"{each} ({ground.name(each)})" for each in known)
        raise InputError(f"There is no terrain {text!r}. Give an ID or a name from: {choices}.")
    return found
