"""The `views route` command."""

from argparse import Namespace
from collections import Counter

from ..config import Config
from ..errors import InputError
from ..views.ground import UNLABELLED
from ..views.model import ViewModel
from ..views.routes import find_route


def route(arguments: Namespace, config: Config) -> None:
    model, costs = ViewModel.load(arguments.model), dict(map(_cost, arguments.cost))
    steps = find_route(model, arguments.start, arguments.goal, costs, arguments.avoid)
    ground, width = model.ground, max((len(step.action) for step in steps), default=0)
    seconds: Counter[int] = Counter()
    for step in steps:
        seconds.update(step.seconds)
        move = f"{step.view:4} -> {step.next_view:<4} {step.action:{width}} {step.probability:5.0%}"
        print(f"{move}  {ground.describe(step.seconds)}" if ground.names else move)
    total = f"Steps from view {arguments.start} to view {arguments.goal}: {len(steps)}."
    if ground.names and steps:
        total += f" Cost {sum(step.cost for step in steps):.1f}: {ground.describe(dict(seconds))}."
    print(total)
    if UNLABELLED in seconds and (costs or arguments.avoid):
        print("Unlabelled ground could be any terrain. To keep off it, add --avoid unlabelled.")


def _cost(text: str) -> tuple[int | str, float]:
    terrain, _, cost = text.rpartition("=")
    try:
        if terrain:
            return terrain, float(cost)
    except ValueError:
        pass
    raise InputError(f"{text!r} is not TERRAIN=COST. Write it like ice=10 or 2=1.5.")
