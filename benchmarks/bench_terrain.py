"""The reference recordings: scores, peers, reshuffles, and what each part of the method earns."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from terrain_discovery.config import Config, TerrainSettings
from terrain_discovery.terrain.discovery import Recipe
from terrain_discovery.terrain.features import BANDS, CORRELATIONS
from terrain_discovery.terrain.recordings import read_strides
from terrain_discovery.terrain.records import Reason
from terrain_discovery.terrain.scaling import Scaling, slopes_between_strides
from terrain_discovery.terrain.training import train
from terrain_discovery.terrain.truth import Spans
from terrain_discovery.windowless.sequences import slow_directions

from . import walks
from .bench_simulated import SEEDS, cut
from .harness import DATA, command, has_recordings, score, table
from .peers import PEERS, accuracy

REAL = {"husky_boreal": 5, "go1_dogsurf": 4}
COMPARED = {"hexapod_five": 5, "hexapod_varied": 5, **REAL}
TERRAINS = {"hexapod_one": 1, "hexapod_three": 3, "hexapod_three_awkward": 3, **COMPARED}
ABLATIONS = {
    "nothing": {},
    "kurtosis": {"statistics": (*BANDS, "mean", *CORRELATIONS)},
    "correlations": {"statistics": (*BANDS, "mean", "kurtosis")},
    "mean currents": {"statistics": (*BANDS, "kurtosis", *CORRELATIONS)},
    "motion correction": {"corrects_motion": False},
    "plain regression": {"regresses_free_motion": False},
    "second pass": {"clusters_twice": False},
    "drift correction": {"removes_drift": False},
    "ridge": {"ridge": 1e-3},
    "spare directions": {"spare_directions": 0},
    "sharpening": {"sharpens": False},
    "recutting": {"recuts": False},
}


@cache
def load(name):
    strides, spans = read_strides([DATA / name], Config()), Spans.read(DATA / f"{name}.truth.csv")
    return strides, spans.names_of(strides)


def reshuffled(name, seed, share):
    """A share of the recording's pieces, in a new order."""
    strides, truth = load(name)
    starts = np.loadtxt(DATA / f"{name}.truth.csv", delimiter=",", skiprows=1, usecols=0)
    piece = np.searchsorted(starts, (strides.start + strides.end) / 2)
    order = np.random.default_rng(seed).permutation(np.unique(piece))
    rows = np.concatenate(
        [np.flatnonzero(piece == one) for one in order[: int(share * len(order))]]
    )
    clock = np.arange(len(rows), dtype=float)
    return replace(strides[rows], start=clock, end=clock + 1), truth[rows]


def stretches(name, length):
    strides, truth = load(name)
    firsts = range(0, len(strides) - length, length // 2)
    return [(strides[first : first + length], truth[first : first + length]) for first in firsts]


def ours(walk, terrains, recipe=None, **settings):
    strides, truth = walk
    model = train(strides, TerrainSettings(terrains=terrains, **settings), recipe=recipe).model
    return accuracy(truth, model.label(strides).terrain)


def peer_inputs(strides):
    """Eight dimensions each: principal components of band energies, and our slow directions."""
    usable, linked = strides[strides.usable], strides.follows()[strides.usable]
    bands = PCA(8).fit_transform(Scaling.fit(usable, BANDS).features(usable).T)
    scaling = Scaling.fit(usable, Recipe().statistics)
    features, motion = scaling.features(usable), scaling.motion(usable)
    features -= slopes_between_strides(features, motion, linked) @ motion
    features -= features.mean(axis=1, keepdims=True)
    slow = slow_directions(features, linked, Recipe().ridge)[:8] @ features
    return {"band energies": bands, "our features": slow.T}


def peer(method, walk, terrains, kind):
    strides, truth = walk
    labels = method(peer_inputs(strides)[kind], terrains, strides.lengths())
    return accuracy(truth[strides.usable], labels)


def scored_row(name):
    with tempfile.TemporaryDirectory() as out:
        command("discover", DATA / name, "--terrains", TERRAINS[name], "--out", out)
        result = score("terrain", Path(out) / "labels.csv", DATA / f"{name}.truth.csv")
    seeds = [ours(load(name), TERRAINS[name], seed=seed) for seed in range(5)]
    found = len(train(load(name)[0], TerrainSettings()).model.ids)
    shares = (100 * result[key] for key in ("accuracy", "coverage", "labelled_still"))
    return name, *shares, np.mean(seeds), np.ptp(seeds), f"{found} of {TERRAINS[name]}"


def comparison_rows():
    for recipe in ("default", "paper"):
        yield (
            f"ours, {recipe}",
            *(ours(load(n), k, terrain_recipe=recipe) for n, k in COMPARED.items()),
        )
    for name, method in PEERS.items():
        for kind in ("band energies", "our features"):
            yield f"{name}, {kind}", *(peer(method, load(n), k, kind) for n, k in COMPARED.items())


def reshuffle_row(name, share):
    shuffles = [reshuffled(name, seed, share) for seed in range(1000, 1008)]
    scores = [ours(walk, REAL[name]) for walk in shuffles]
    hmm = np.mean([peer(PEERS["hmmlearn"], walk, REAL[name], "band energies") for walk in shuffles])
    return name, f"{share:.0%}", np.mean(scores), min(scores), max(scores), hmm


@cache
def nuisance_walks():
    return [cut(bags) for seed in SEEDS for bags in walks.nuisance_walks(seed).values()]


def ablation_row(name, recipe):
    def mean(bag):
        subsets = [reshuffled(bag, seed, 0.85) for seed in range(2000, 2006)] if bag in REAL else []
        return np.mean([ours(walk, COMPARED[bag], recipe) for walk in [load(bag), *subsets]])

    worst = min(ours(walk, 5, recipe) for walk in nuisance_walks())
    short = min(ours(walk, 5, recipe) for walk in stretches("hexapod_varied", 200))
    return name, *map(mean, COMPARED), short, worst


def unknown_row(causal):
    model = train(load("hexapod_three")[0], TerrainSettings()).model
    strides, truth = load("hexapod_five")
    refused = model.label(strides, causal).reason == Reason.UNKNOWN
    new = np.isin(truth, ["ice", "gravel"])
    return "live" if causal else "offline", 100 * refused[new].mean(), 100 * refused[~new].mean()


def short_row(name, length):
    parts = stretches(name, length)
    scores = [ours(walk, len(set(walk[1]) - {""})) for walk in parts]
    errors = np.array(
        [len(train(s, TerrainSettings()).model.ids) - len(set(truth) - {""}) for s, truth in parts]
    )
    return name, length, len(parts), np.mean(scores), min(scores), sum(errors < 0), sum(errors > 0)


def run():
    if not has_recordings():
        return
    table(
        "`discover --terrains N` by score.py, in %; seeds 0 to 4; and the number found unaided",
        ["Bag", "Accuracy", "Coverage", "While still", "Mean of seeds", "Their range", "Found"],
        map(scored_row, TERRAINS),
    )
    table("Accuracy in %", ["Method", *COMPARED], comparison_rows())
    table(
        "Eight reshuffles of the real recordings' pieces",
        ["Bag", "Pieces kept", "Mean", "Worst", "Best", "hmmlearn's mean"],
        [reshuffle_row(name, share) for name in REAL for share in (1, 0.7)],
    )
    table(
        "Stretches of a walk: accuracy with the number given, and wrong counts without it",
        ["Bag", "Strides", "Stretches", "Mean", "Worst", "Too few", "Too many"],
        [short_row(n, size) for n in ("hexapod_five", "hexapod_varied") for size in (200, 400)],
    )
    table(
        "Ablation; a real recording's figure is the mean with six reshuffled subsets",
        ["Without", *COMPARED, "Worst short walk", "Worst simulated walk"],
        (ablation_row(name, Recipe(**change)) for name, change in ABLATIONS.items()),
    )
    table(
        "Trained on hexapod_three, run on hexapod_five: strides refused, in %",
        ["Labels", "Ice and gravel", "The others"],
        map(unknown_row, (False, True)),
    )
