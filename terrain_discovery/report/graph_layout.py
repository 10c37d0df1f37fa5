"""Where to draw a graph's nodes. networkx's layouts take seconds, and let nodes overlap."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

_ROUNDS = 30
_CURL = 0.75  # under 1, a long corridor bends to use the page
_CELLS_A_NODE = 3.2
_FEWEST_ROWS, _ROOMY_ROWS = 6, 16


def lay_out(edges: np.ndarray, columns: int) -> np.ndarray:
    """A cell of its own, column + row * 1j, for each node that `edges` (n, 2) join."""
    points = _spread(_hops(edges) ** _CURL)
    count = len(points)
    rows = max(int(_CELLS_A_NODE * count / columns), np.clip(count, _FEWEST_ROWS, _ROOMY_ROWS))
    wanted = (columns - 1) * _evened(points.real) + 1j * (rows - 1) * _evened(points.imag)
    free = (np.arange(columns) + 1j * np.arange(rows)[:, None]).ravel()
    cells, crowding = np.empty(count, complex), np.zeros(len(free))
    for node in np.argsort(-np.bincount(edges.ravel()), kind="stable"):
        cell = np.argmin(abs(free - wanted[node]) + crowding)
        cells[node], crowding[cell] = free[cell], np.inf
        crowding[abs(free - free[cell]) == 1] += 0.8  # leaves room for the arrows
    return cells


def _hops(edges: np.ndarray) -> np.ndarray:
    """The fewest edges between each two nodes. Separate parts lie just beyond the farthest."""
    joined = np.zeros((edges.max() + 1,) * 2, bool)
    joined[edges[:, 0], edges[:, 1]] = True
    hops = shortest_path(joined, directed=False, unweighted=True)
    return np.minimum(hops, hops[np.isfinite(hops)].max() + 1).astype(np.float32)


def _spread(hops: np.ndarray) -> np.ndarray:
    """Points about `hops` apart: classical scaling, then steps that favour near neighbours."""
    squares = hops**2 - np.mean(hops**2, axis=0)
    sizes, axes = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    points = (axes[:, -2:] * np.sqrt(abs(sizes[-2:])) @ [1j, 1]).astype(np.complex64)
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    for _ in range(_ROUNDS):
        push = weights * hops / (abs(points[:, None] - points) + 1e-6)
        points = ((weights - push) @ points + push.sum(axis=1) * points) / weights.sum(axis=1)
    return points


def _evened(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, halfway to their ranks, so that a few far nodes don't squeeze the rest."""
    ranks = np.argsort(np.argsort(values)) / (len(values) - 1)
    return (ranks + (values - values.min()) / (np.ptp(values) or 1)) / 2
