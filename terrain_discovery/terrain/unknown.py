"""Ground never seen before, as one more state beside the terrains."""

from typing import NamedTuple

import numpy as np

from ..windowless.decoding import Switching

_ENTERING, _LEAVING = 0.01, 0.15  # chances a stride
_MOST_ODDS = 3.0  # one stumble is not new ground


class Verdict(NamedTuple):
    """What each stride says on its own."""

    known: np.ndarray  # (terrains, strides): log evidence
    strangeness: np.ndarray  # in spreads beyond the limit of the nearest terrain


def with_unknown_ground(known: Switching) -> Switching:
    rates = np.block(
        [
            [known.rates * (1 - _ENTERING), np.full((len(known.shares), 1), _ENTERING)],
            [known.shares * _LEAVING, np.array([1 - _LEAVING])],
        ]
    )
    shares = np.append(known.shares, _ENTERING / _LEAVING)
    return Switching(shares / shares.sum(), rates)


def log_evidence(
    verdict: Verdict, linked: np.ndarray, causal: bool, strangeness_before: float = -np.inf
) -> np.ndarray:
    """A row for each terrain, then one for unknown ground.

    A stride much milder than the one beside it has only a foot on the strange ground.
    """
    own = verdict.strangeness
    beside = np.where(linked, np.append(strangeness_before, own)[:-1], own)
    if not causal:
        beside[:-1] = np.maximum(beside[:-1], np.where(linked[1:], own[1:], -np.inf))
    odds = np.minimum(own - np.maximum(beside - own - 1, 0), _MOST_ODDS)
    return np.vstack([verdict.known, verdict.known.max(axis=0) + odds])
