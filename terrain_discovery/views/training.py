"""From records of scans to a view model, for the command line and the node alike."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..config import ViewSettings
from ..config.views import MAX_VIEWS
from ..errors import InputError
from . import growth, kohonen
from .causal import CausalGraph, find_transitions
from .descriptor import Descriptor
from .merging import merged_views
from .model import ViewModel
from .scanners import RECORD, unpack_records

MIN_SCANS = 10
_SUPPORT = 3  # scans that it takes to found a view
_LONE_RADII = 1.6  # unless a scan is this far from every view
_LEAST_COVERAGE = 0.995  # of its own training scans, that a map of fixed size recognises


def check_trainable(scans: int) -> None:
    if scans < MIN_SCANS:
        raise InputError(
            f"Learning views takes at least {MIN_SCANS} scans with returns, and there are "
            f"{scans}. Check the scanner, and record for longer."
        )


def train_on_buffer(
    buffered: list[bytes], settings: ViewSettings, previous: ViewModel | None
) -> ViewModel:
    """The node's learning. A growing map carries on from `previous`, if that suits the scans."""
    records = unpack_records(buffered)
    if previous and (
        settings.views
        or previous.descriptor.raw != (settings.view_input == "raw")
        or not previous.descriptor.usable(records["image"]).any()
    ):
        previous = None
    model, views, _ = train(records, settings, previous)
    counted = np.flatnonzero(records["stamp"] == model.last_stamp)[:1].sum() if previous else 0
    transitions = find_transitions(records, views, settings.scan_timeout)
    fresh = Counter(each.triple for each in transitions if each.last_scan > counted)
    graph = CausalGraph(model.graph.counts + fresh)
    return replace(model, graph=graph, last_stamp=float(records["stamp"][-1]))


def train(
    records: np.ndarray, settings: ViewSettings, previous: ViewModel | None = None
) -> tuple[ViewModel, np.ndarray, np.ndarray]:
    """The model, and its view and distance for each record. The graph is left as it was.

    With `previous`, the map grows from it, and each of its views keeps its ID.
    """
    check_trainable(len(records))
    random = np.random.default_rng(settings.seed)
    descriptor = previous.descriptor if previous else Descriptor.unfitted(records, settings)
    usable = descriptor.usable(records["image"])
    check_trainable(int(usable.sum()))
    images = records["image"][usable]
    features = descriptor.features(images)
    old = previous or _empty_model(descriptor, features.shape[1])
    pairs = descriptor.pose_error_pairs(np.vstack([images, old.typical_scans]), settings, random)

    def mapped(descriptor: Descriptor) -> tuple[np.ndarray, np.ndarray]:
        samples = features @ descriptor.projection
        if settings.views and not previous:
            return _fixed_map(samples, settings, random)
        weights = _grown(samples, old.prototypes @ descriptor.projection, settings, random)
        return weights, growth.place(weights, old.unit_positions)

    # A projection learned in a small part of the world is learned again when the map has doubled.
    described = old.described_units
    if previous:
        weights, positions = mapped(descriptor)
    if not previous or len(weights) >= 2 * described:
        descriptor = descriptor.fitted(*pairs)
        weights, positions = mapped(descriptor)
        described = len(weights)

    known, projection = len(old.prototypes), descriptor.projection
    samples = features @ projection
    winners, distances = kohonen.nearest_units(samples, weights)
    wins = np.bincount(winners, minlength=len(weights))
    means = kohonen.unit_sums(features, winners, len(weights)) / np.maximum(wins, 1)[:, None]
    prototypes = means + (weights - means @ projection) @ np.linalg.pinv(projection)
    if settings.merge_views:
        unit_views = merged_views(weights, old.unit_views, *(each @ projection for each in pairs))
    else:
        unit_views = np.r_[old.unit_views, len(old) + np.arange(len(weights) - known)]
    by_wins = np.argsort(-wins, kind="stable")
    busiest = by_wins[np.unique(unit_views[by_wins], return_index=True)[1]][len(old) :]
    typical = images[kohonen.nearest_units(weights[busiest], samples)[0]]
    least = np.quantile(distances, _LEAST_COVERAGE) if settings.views else settings.view_radius
    model = replace(
        old,
        descriptor=descriptor,
        prototypes=np.vstack([old.prototypes, prototypes[known:]]),
        unit_positions=positions,
        unit_views=unit_views,
        typical_scans=np.vstack([old.typical_scans, typical]),
        unknown_distance=settings.unknown_distance and max(settings.unknown_distance, float(least)),
        described_units=described,
    )
    return model, *model.match_features(features, usable)


def _empty_model(descriptor: Descriptor, features: int) -> ViewModel:
    return ViewModel(
        descriptor,
        prototypes=np.empty((0, features)),
        unit_positions=np.empty((0, 2), np.int64),
        unit_views=np.empty(0, np.int64),
        typical_scans=np.empty(0, RECORD)["image"],
        unknown_distance=0.0,
        graph=CausalGraph(Counter()),
        described_units=0,
        last_stamp=0.0,
    )


def _grown(
    samples: np.ndarray, weights: np.ndarray, settings: ViewSettings, random: np.random.Generator
) -> np.ndarray:
    radius, limit = settings.view_radius, settings.views or MAX_VIEWS
    weights = growth.grow(samples, weights, radius, _SUPPORT, limit, random)
    return growth.grow(samples, weights, _LONE_RADII * radius, 1, limit, random)


def _fixed_map(
    samples: np.ndarray, settings: ViewSettings, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    positions = kohonen.grid(settings.views)
    if settings.view_training != "batch":
        from .online import train_online

        active = settings.view_training == "active"
        weights = train_online(samples, positions, settings.view_epochs, random, active)
        return weights, positions
    weights = kohonen.train_batch(samples, positions, settings.view_epochs, random)
    growth.settle(samples, weights)
    # Units stranded between places win nothing, and start again where coverage is poor.
    alive = np.isin(np.arange(len(weights)), kohonen.nearest_units(samples, weights)[0])
    weights = _grown(samples, weights[alive], settings, random)
    growth.settle(samples, weights)
    return weights, growth.place(weights, positions[alive], positions[~alive])
