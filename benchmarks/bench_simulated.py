"""Fresh simulated walks: nuisances, the number of terrains, new ground and confidence."""

from dataclasses import replace
from functools import cache

import numpy as np

from terrain_discovery.config import StrideSettings, TerrainSettings
from terrain_discovery.terrain.discovery import Recipe
from terrain_discovery.terrain.records import Reason, Strides
from terrain_discovery.terrain.strides import StrideCutter
from terrain_discovery.terrain.training import train
from terrain_discovery.terrain.truth import majority_names

from . import walks
from .harness import table
from .peers import accuracy

SEEDS = (10, 11)
CARRIED = ("baseline", "speed changes", "bends", "slope", "battery sag", "IMU bias drift")


def cut(scenarios):
    parts, truths, layout = [], [], None
    for recording, scenario in enumerate(scenarios):
        walk, cutter = walks.load(scenario), StrideCutter(StrideSettings(), layout)
        part = Strides.concatenate([p for p in (cutter.push(walk.batch()), cutter.finish()) if p])
        layout = part.layout
        parts.append(replace(part, recording=part.recording + recording))
        truths.append(walk.terrain_at((part.start + part.end) / 2))
    return Strides.concatenate(parts), np.concatenate(truths)


def nuisance_row(name):
    scores, found = [], []
    for seed in SEEDS:
        strides, truth = cut(walks.nuisance_walks(seed)[name])
        model = train(strides, TerrainSettings(terrains=5)).model
        scores.append(accuracy(truth, model.label(strides).terrain))
        found.append(len(train(strides, TerrainSettings()).model.ids))
    return name, *scores, ", ".join(map(str, found))


def carried_row(name):
    """A model of the three plain bags labels another walk live."""
    cells = []
    for seed in SEEDS:
        model, (strides, truth) = plain_model(seed), cut(walks.nuisance_walks(seed)[name])
        labels = model.label(strides, causal=True)
        refused = np.mean(labels.reason[strides.usable] == Reason.UNKNOWN)
        cells.append((accuracy(truth, labels.terrain), 100 * refused))
    return name, *np.mean(cells, axis=0)


@cache
def plain_model(seed):
    strides, _ = cut(walks.nuisance_walks(seed)["three bags"])
    return train(strides, TerrainSettings(terrains=5)).model


def counting_row(seed):
    """Each model also labels a fresh walk over its own grounds and one more."""
    right, sure, new, known = 0, [], [], []
    for scenario in walks.counting_walks(seed):
        strides, truth = cut([scenario])
        model = train(strides, TerrainSettings()).model
        right += len(model.ids) == len(scenario.grounds)
        names = majority_names(truth, model.label(strides).terrain)

        others = [ground for ground in walks.GROUNDS if ground not in scenario.grounds]
        grounds = (*scenario.grounds, *others[:1])
        strides, truth = cut(
            [replace(scenario, seed=scenario.seed + 500, grounds=grounds, duration=120)]
        )
        labels, is_known = model.label(strides, causal=True), np.isin(truth, scenario.grounds)
        said = np.array([names.get(terrain, "") for terrain in labels.terrain])
        sure.extend((said == truth)[(labels.confidence >= 0.9) & is_known])
        refused = labels.reason == Reason.UNKNOWN
        new.extend(refused[strides.usable & ~is_known & (truth != "")])
        known.extend(refused[strides.usable & is_known])
    return seed, f"{right} of 30", *(100 * np.mean(share) for share in (sure, new, known))


def sagging_row(removes_drift):
    recipe, scores, right = Recipe(removes_drift=removes_drift), [], 0
    for scenario in walks.sagging_walks():
        (strides, truth), count = cut([scenario]), len(scenario.grounds)
        model = train(strides, TerrainSettings(terrains=count), recipe=recipe).model
        scores.append(accuracy(truth, model.label(strides).terrain))
        right += len(train(strides, TerrainSettings(), recipe=recipe).model.ids) == count
    return "yes" if removes_drift else "no", np.mean(scores), min(scores), f"{right} of 20"


def run():
    table(
        "Five grounds: accuracy in % with the number given, and the number found unaided",
        ["Walk", *(f"Seed {seed}" for seed in SEEDS), "Found"],
        map(nuisance_row, walks.nuisance_walks()),
    )
    table(
        "Live labels of those walks, from a model of the three plain bags, in %",
        ["Walk", "Accuracy", "Refused as unknown"],
        map(carried_row, CARRIED),
    )
    table(
        "Twenty walks over 1 to 5 grounds as the battery loses a quarter of its voltage",
        ["Drift correction", "Mean accuracy", "Worst", "Number right"],
        map(sagging_row, (True, False)),
    )
    table(
        "Thirty walks over 1 to 7 grounds; then live labels on a fresh walk with one new ground",
        ["Seed", "Number right", "Right at 0.9 or above", "New refused", "Known refused"],
        map(counting_row, SEEDS),
    )
