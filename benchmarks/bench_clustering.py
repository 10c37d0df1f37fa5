"""WindowlessClustering beside the libraries, and on large inputs."""

import numpy as np

from terrain_discovery import WindowlessClustering
from terrain_discovery.sim.synthetic import switching_blobs

from .harness import measured, table, timed
from .peers import PEERS, accuracy

LARGE = """
import sys, time
from benchmarks.peers import accuracy
from terrain_discovery import WindowlessClustering
from terrain_discovery.sim.synthetic import switching_blobs
samples, classes = switching_blobs(int(sys.argv[1]), seed=100)
model = WindowlessClustering(5, classifier=sys.argv[2], random_state=0)
start = time.perf_counter()
model.fit(samples)
print(time.perf_counter() - start, accuracy(classes, model.labels_))
"""


def ours(samples, clusters):
    return WindowlessClustering(clusters, random_state=0).fit(samples).labels_


def rows(size, seeds):
    results = {}
    for name, method in {"ours": ours, **PEERS}.items():
        method(switching_blobs(300, 0)[0], 5)  # warm
        runs = []
        for seed in seeds:
            samples, classes = switching_blobs(size, seed)
            labels, seconds = timed(method, samples, 5)
            runs.append((accuracy(classes, labels), seconds))
        results[name] = np.mean(runs, axis=0)
    return [(size, name, *row, row[1] / results["ours"][1]) for name, row in results.items()]


def large_row(size, classifier):
    printed, _, megabytes = measured("-c", LARGE, size, classifier)
    return f"{size:,}", classifier, *map(float, printed.split()), round(megabytes)


def run():
    table(
        "8 features, 5 clusters, a switch about every 6 samples; mean of 5 and 3 data sets",
        ["Samples", "Method", "Accuracy", "s", "Times ours"],
        rows(1500, range(100, 105)) + rows(15_000, range(100, 103)),
    )
    table(
        "Large inputs",
        ["Samples", "Classifier", "s", "Accuracy", "Peak MB"],
        [large_row(1_000_000, "gaussians"), large_row(100_000, "neighbors")],
    )
