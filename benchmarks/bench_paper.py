"""The paper's synthetic cases, and its own two references."""

from unittest.mock import patch

import numpy as np

from terrain_discovery import WindowlessClustering
from terrain_discovery.sim.synthetic import CASES, spirals

from .harness import table, timed
from .peers import accuracy
from .references import anneal_gaussians, cluster_windows

FIRST_SEED = 1000


def trials(case, count):
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        samples, classes = case.sample(seed)
        model = WindowlessClustering(len(case.segments), random_state=seed, **case.options)
        yield seed, samples, classes, *timed(model.fit, samples)


def case_row(case):
    next(trials(case, 1))  # warm
    alone, decoded, seconds = np.transpose(
        [
            (accuracy(classes, model.predict(samples)), accuracy(classes, model.labels_), seconds)
            for _, samples, classes, model, seconds in trials(case, case.trials)
        ]
    )
    return case.paper_accuracy, alone.mean(), decoded.mean(), alone.min(), np.median(seconds)


def annealing_rows():
    case = CASES["three Gaussians"]

    def ours():
        for _, samples, classes, model, seconds in trials(case, 10):
            yield model.cost_ / len(samples), accuracy(classes, model.predict(samples)), seconds

    def annealing():
        for seed in range(FIRST_SEED, FIRST_SEED + 10):
            samples, classes = case.sample(seed)
            (cost, labels), seconds = timed(anneal_gaussians, samples, 3, seed)
            yield cost / len(samples), accuracy(classes, labels), seconds

    yield "annealing", *np.mean(list(annealing()), axis=0)
    yield "ours", *np.mean(list(ours()), axis=0)
    with patch("terrain_discovery.windowless.separators._SOFTNESS", 1e-4):
        yield "ours, with next to no penalty on sharpness", *np.mean(list(ours()), axis=0)


def segment_row(length):
    scores = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        classes = (np.arange(250) + rng.integers(length)) // length % 2
        samples = spirals(5, classes, rng)
        model = WindowlessClustering(2, classifier="neighbors", random_state=seed).fit(samples)
        windowed = [cluster_windows(samples, 2, size) for size in (5, 10, 15)]
        results = [model.predict(samples), model.labels_, *windowed]
        scores.append([accuracy(classes, labels) for labels in results])
    return length, *np.mean(scores, axis=0)


def run():
    rows = {name: case_row(case) for name, case in CASES.items()}
    mean = np.mean(list(rows.values()), axis=0)[:3]
    table(
        "Accuracy in %, at the paper's trial counts",
        ["Case", "Paper", "Per sample", "Decoded", "Worst trial", "s a fit"],
        [*((name, *row) for name, row in rows.items()), ("mean", *mean, "", "")],
    )
    table(
        "Three Gaussians, 10 trials",
        ["Optimiser", "Cost a sample", "Per-sample accuracy", "s a fit"],
        annealing_rows(),
    )
    table(
        "Figure 10: short spirals, 250 samples, 20 trials",
        ["Segment length", "Per sample", "Decoded", "Window 5", "Window 10", "Window 15"],
        map(segment_row, (3, 5, 10, 20, 60)),
    )
