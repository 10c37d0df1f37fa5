"""The self-organizing map beside XPySom, somoclu and MiniSom, on one thread."""

import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from threadpoolctl import threadpool_limits

from terrain_discovery import SelfOrganizingMap
from terrain_discovery.config import SensorSettings
from terrain_discovery.sensors.bag import read_bag

from .harness import DATA, has_recordings, table

SIDE, EPOCHS, SAMPLES = 10, 10, 20_000


def real_scans():
    """20,000 x 360 ranges up to 10 m: the Freiburg scans, each four times with new noise."""
    batches = read_bag(DATA / "laser_freiburg", SensorSettings(), {"scans"})
    ranges = np.vstack([run.ranges for batch in batches for run in batch.scans])
    random = np.random.default_rng(0)
    scans = ranges[np.resize(random.permutation(len(ranges)), SAMPLES)].clip(0, 10)
    return (scans + random.normal(0, 0.02, scans.shape)).astype(np.float32)


def ours(samples):
    som = SelfOrganizingMap((SIDE, SIDE), epochs=EPOCHS, random_state=0).fit(samples)
    return som.weights_, som.winner


def xpysom(samples):
    from xpysom import XPySom

    som = XPySom(SIDE, SIDE, samples.shape[1], random_seed=0, xp=np)
    som.train(samples, EPOCHS)
    return som.get_weights(), som.winner


def somoclu(samples):
    from somoclu import Somoclu

    som = Somoclu(SIDE, SIDE, initialization="pca")
    som.train(samples, epochs=EPOCHS)
    return som.codebook, lambda sample: som.get_bmus(som.get_surface_state(sample[None]))


def minisom(samples):
    from minisom import MiniSom

    som = MiniSom(SIDE, SIDE, samples.shape[1], sigma=2, random_seed=0)
    som.random_weights_init(samples)
    som.train(samples, EPOCHS * len(samples), random_order=True)
    return som.get_weights(), som.winner


def is_usable(peer):
    """somoclu also installs where its extension doesn't build, and then cannot train."""
    if not find_spec(peer.__name__):
        return False
    return peer is not somoclu or hasattr(import_module("somoclu.train"), "wrap_train")


def errors(samples, weights):
    """Quantization and topographic error, by one definition for every library."""
    samples, weights = samples.astype(float), np.reshape(weights, (SIDE**2, -1)).astype(float)
    ranks = np.argsort((weights**2).sum(axis=1) - 2 * samples @ weights.T, axis=1)[:, :2]
    rows, columns = np.divmod(ranks, SIDE)
    torn = (abs(np.diff(rows)) > 1) | (abs(np.diff(columns)) > 1)
    return np.linalg.norm(samples - weights[ranks[:, 0]], axis=1).mean(), torn.mean()


def least_cpu_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def measure(train, samples, repeats):
    (weights, winner), seconds = least_cpu_seconds(lambda: train(samples), repeats)
    _, finding = least_cpu_seconds(lambda: [winner(sample) for sample in samples[:500]], 3)
    quantization, topographic = errors(samples, weights)
    return train.__name__, seconds, f"{quantization:.3f}", topographic, finding / 500 * 1e6


def run():
    if not has_recordings():
        return
    samples = real_scans()
    peers = [(xpysom, 3), (somoclu, 1), (minisom, 1)]
    missing = [train.__name__ for train, _ in peers if not is_usable(train)]
    with threadpool_limits(1):
        table(
            f"SOM: {SAMPLES:,} x 360, {SIDE} x {SIDE} units, {EPOCHS} epochs, one thread",
            ["Library", "Training, CPU s", "Quantization error", "Topographic error", "Winner, µs"],
            (
                measure(train, samples, repeats)
                for train, repeats in [(ours, 3), *peers]
                if train.__name__ not in missing
            ),
        )
    if missing:
        print(f"\nNot installed, or not built: {', '.join(missing)}.")
