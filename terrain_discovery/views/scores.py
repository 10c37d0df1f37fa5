"""How much views say about place, given the truth. None of this reaches training."""

from typing import Any

import numpy as np

_PLACE_RADIUS = 1.5  # m
_ELSEWHERE = 3.0  # m
_ALIASED_SHARE = 0.2
_MAX_POSES = 3000  # compared in pairs


def uncertainty_coefficient(places: np.ndarray, views: np.ndarray) -> float:
    """The share of the entropy of place that the view removes (Duckett and Nehmzow's U)."""
    places, views = (np.unique(each, return_inverse=True)[1] for each in (places, views))
    place, view, joint = map(_entropy, (places, views, places * (views.max() + 1) + views))
    return (place + view - joint) / place if place else 1.0


def places_of(poses: np.ndarray) -> np.ndarray:
    """A place for each pose. The first pose that is near no earlier place founds the next."""
    points, places = poses[:, 0] + 1j * poses[:, 1], np.full(len(poses), -1)
    left, place = np.arange(len(poses)), 0
    while len(left):
        near = abs(points[left] - points[left[0]]) <= _PLACE_RADIUS
        places[left[near]], left, place = place, left[~near], place + 1
    return places


def place_scores(
    views: np.ndarray, places: np.ndarray, poses: np.ndarray | None = None
) -> dict[str, Any]:
    """A view is aliased if a fifth of its scans are from elsewhere than its commonest place."""
    aliased = []
    for view in np.unique(views[views >= 0]).tolist():
        own = views == view
        names, counts = np.unique(places[own], return_counts=True)
        elsewhere = places[own] != names[counts.argmax()]
        if poses is not None:
            points = poses[own, :2]
            elsewhere = np.hypot(*(points - points[~elsewhere].mean(axis=0)).T) > _ELSEWHERE
        if elsewhere.mean() >= _ALIASED_SHARE:
            aliased.append(view)
    return {
        "scored_scans": len(views),
        "places": len(np.unique(places)),
        "uncertainty_coefficient": uncertainty_coefficient(places, views),
        "aliased_views": aliased,
        **({} if poses is None else repeat_and_alias(views, poses)),
    }


def repeat_and_alias(views: np.ndarray, poses: np.ndarray) -> dict[str, float | None]:
    """How often two scans along a path of x, y, yaw share a view; None without such pairs.

    repeat: on a revisit, within 0.5 m and 10 degrees after over 10 m of travel.
    alias: over 3 m apart.
    """
    points = poses[:, 0] + 1j * poses[:, 1]
    travel = np.r_[0, np.cumsum(abs(np.diff(points)))]
    step = -(-len(poses) // _MAX_POSES)
    views, points, yaws, travel = (each[::step] for each in (views, points, poses[:, 2], travel))
    first, second = np.triu_indices(len(views), 1)
    apart = abs(points[first] - points[second])
    aligned = np.cos(yaws[first] - yaws[second]) > np.cos(np.radians(10))
    revisit = (apart < 0.5) & aligned & (travel[second] - travel[first] > 10)
    same = (views[first] == views[second]) & (views[first] >= 0)
    pairs = {"repeat": same[revisit], "alias": same[apart > _ELSEWHERE]}
    return {name: float(each.mean()) if len(each) else None for name, each in pairs.items()}


def _entropy(labels: np.ndarray) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-shares @ np.log(shares))
