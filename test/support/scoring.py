import numpy as np

from terrain_discovery.terrain.truth import score


def accuracy(truth, labels):
    """Under the best pairing of clusters with classes."""
    return score(np.asarray(truth).astype(str), np.asarray(labels))["accuracy"]
