"""Every command and public method, on a small and a large input, to show where time goes."""

import os
import shutil
import tempfile
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from terrain_discovery import SelfOrganizingMap, WindowlessClustering
from terrain_discovery.sim.course import Course
from terrain_discovery.sim.recording import write_bag, write_truth
from terrain_discovery.sim.scenario import TICK, Scenario
from terrain_discovery.sim.synthetic import switching_blobs
from terrain_discovery.sim.walk import Walk

from .harness import measured, table, timed

SEED = 77
MINUTES = (5, 60)
SAMPLES = (1000, 100_000)


def run():
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (commands(Path(scratch), minutes) for minutes in MINUTES)
        table(
            "Whole processes on one bag with a laser, in s. Cold is the first run after installing",
            ["Command", "5 minutes, cold", "5 minutes", "An hour", "Peak MB"],
            (command_row(name, small[name], large[name], Path(scratch, "cache")) for name in small),
        )
    small, large = (dict(methods(samples)) for samples in SAMPLES)
    table(
        "Methods, warm, in ms",
        ["Method", *(f"{samples:,} samples" for samples in SAMPLES)],
        ((name, small[name], large[name]) for name in small),
    )


def commands(scratch, minutes):
    """Each command's arguments, in an order in which each finds the files that it needs."""
    folder, course = scratch / str(minutes), Course(Scenario(seed=SEED + minutes))
    bag, truth, csv = folder / "bag", folder / "truth.csv", folder / "out.csv"
    walk = Walk.join(list(islice(course.ticks(), round(60 * minutes / TICK))))
    write_truth(truth, walk)
    write_bag(bag, walk, course.scans(walk))
    terrain, views = folder / "terrain_model.npz", folder / "views" / "view_model.npz"
    learn = "views", "learn", bag, "--out", views.parent
    return {
        "inspect": ("inspect", bag),
        "discover": ("discover", bag, "--out", folder),
        "label": ("label", terrain, bag, "--out", csv),
        "label --causal": ("label", terrain, bag, "--causal", "--out", csv),
        "name": ("name", terrain, "0=first"),
        "name --spans": ("name", terrain, "--spans", truth, "--bag", bag),
        "views learn": learn,
        "views learn --terrain-model": (*learn, "--terrain-model", terrain),
        "views match": ("views", "match", views, bag, "--out", csv),
        "views route": ("views", "route", views, 0, 1),
    }


def command_row(name, small, large, cache):
    def once(arguments):
        return measured("-m", "terrain_discovery", *arguments)[1:]

    shutil.rmtree(cache, ignore_errors=True)
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(cache)):
        (cold, _), (warm, _), (long, megabytes) = once(small), once(small), once(large)
    return name, cold, warm, long, round(megabytes)


def methods(samples):
    def milliseconds(method, *arguments, **keywords):
        return 1000 * min(timed(method, *arguments, **keywords)[1] for _ in range(2))

    points, _ = switching_blobs(samples, SEED)
    yield "WindowlessClustering.fit, auto", milliseconds(WindowlessClustering().fit, points)
    for classifier in ("linear", "gaussians", "neighbors"):
        model = WindowlessClustering(5, classifier=classifier, random_state=0)
        for name in ("fit", "predict", "decode"):
            yield f"{name}, {classifier}", milliseconds(getattr(model, name), points)

    scans = np.random.default_rng(SEED).normal(size=(samples, 6)) @ np.tri(180, 6, -30).T
    yield "SelfOrganizingMap.fit, growing", milliseconds(SelfOrganizingMap().fit, scans)
    yield "fit, online", milliseconds(SelfOrganizingMap((10, 10), training="online").fit, scans)
    som = SelfOrganizingMap((10, 10), random_state=0)
    for name in (
        *("fit", "partial_fit", "predict", "transform", "activations"),
        *("quantization_error", "topographic_error"),
    ):
        yield name, milliseconds(getattr(som, name), scans)
