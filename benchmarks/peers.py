"""The clustering libraries that a user could pick instead. Each returns a label a sample."""

import logging
import warnings

import numpy as np

from terrain_discovery.terrain.truth import score


def accuracy(truth, labels):
    """In per cent, under the best pairing of clusters with classes."""
    return 100 * score(np.asarray(truth).astype(str), np.asarray(labels))["accuracy"]


def hmm(samples, clusters, lengths=None, seed=0):
    """The likeliest of five fits."""
    from hmmlearn.hmm import GaussianHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    fits = [
        GaussianHMM(clusters, "full", n_iter=100, random_state=5 * seed + n).fit(samples, lengths)
        for n in range(5)
    ]
    return max(fits, key=lambda fit: fit.score(samples, lengths)).predict(samples, lengths)


def jump(samples, clusters, lengths=None, seed=0, penalty=2.0):
    from jumpmodels.jump import JumpModel

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return np.asarray(JumpModel(clusters, penalty, random_state=seed).fit(samples).labels_)


def mixture(samples, clusters, lengths=None, seed=0):
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(clusters, n_init=5, random_state=seed).fit_predict(samples)


def k_means(samples, clusters, lengths=None, seed=0):
    from sklearn.cluster import KMeans

    return KMeans(clusters, n_init=10, random_state=seed).fit_predict(samples)


PEERS = {"hmmlearn": hmm, "jumpmodels": jump, "GMM": mixture, "k-means": k_means}
