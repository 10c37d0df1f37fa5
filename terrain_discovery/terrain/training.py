"""From strides to a terrain model: the one path for commands and nodes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from ..config import TerrainSettings
from ..errors import InputError
from ..windowless.counting import choose_count
from ..windowless.decoding import Switching
from ..windowless.fitting import fit_parametric, require_every_cluster
from ..windowless.sequences import thinned
from ..windowless.starts import spectral_starts
from ..windowless.threads import one_blas_thread
from .counting import LEAST_STRIDES, Candidate, judge
from .discovery import RESTARTS, Discovery, Recipe, discover
from .identity import inherit_ids, pick_examples
from .model import TerrainModel
from .paper import Components, PaperRecogniser
from .recogniser import Recogniser
from .records import Strides
from .scaling import Scaling, slopes_within_terrains
from .summary import summarise
from .unknown import with_unknown_ground

log = logging.getLogger(__name__)

_FEWEST_STRIDES = 20
_MOST_COUNTED = 4000


@dataclass(frozen=True)
class Training:
    model: TerrainModel
    _summarise: Callable[[TerrainModel], dict[str, Any]]

    @cached_property
    def summary(self) -> dict[str, Any]:
        with one_blas_thread():
            return self._summarise(self.model)


def check_trainable(usable: int, settings: TerrainSettings) -> None:
    needed = max(_FEWEST_STRIDES, LEAST_STRIDES * settings.terrains)
    if usable < needed:
        raise InputError(
            f"Clustering needs at least {needed} usable strides, and there are {usable}. "
            "Walk for longer, forwards and on level ground."
        )


def train(
    strides: Strides,
    settings: TerrainSettings,
    previous: TerrainModel | None = None,
    recipe: Recipe | None = None,
) -> Training:
    """Known terrains keep the IDs and names that they have in `previous`."""
    usable, linked = strides[strides.usable], strides.follows()[strides.usable]
    check_trainable(len(usable), settings)
    if linked.sum() < len(usable) / 4:
        raise InputError(
            "Too few usable strides follow one another, and terrain is found by what persists. "
            "Walk on without stopping, and check the sensors for gaps."
        )
    with one_blas_thread():
        return _train(usable, linked, settings, previous, recipe or Recipe())


def _train(
    usable: Strides,
    linked: np.ndarray,
    settings: TerrainSettings,
    previous: TerrainModel | None,
    recipe: Recipe,
) -> Training:
    scaling = Scaling.fit(usable, recipe.statistics)
    features, motion, age = scaling.features(usable), scaling.motion(usable), _ages(usable)

    # Trying every number of terrains is the slow part, and a sample of a long walk shows enough.
    kept, follows = thinned(linked, len(linked) if settings.terrains else _MOST_COUNTED)
    some, moved, aged = features[:, kept], motion[:, kept], age[kept]

    @cache
    def discovery(count: int) -> Discovery:
        return discover(some, moved, aged, follows, count, settings.seed, recipe)

    def candidate(count: int) -> Candidate:
        found = discovery(count)
        corrected = some - found.slopes @ moved
        return judge(corrected, scaling.channels(), moved, aged, follows, found.belief, found.cost)

    count, candidates = _count(candidate, settings.terrains, len(usable))
    if settings.terrain_recipe == "paper":
        model, belief, cost = _paper_model(usable, linked, count, settings)
    else:
        if kept.all():
            found = discovery(count)
        else:
            found = discover(features, motion, age, linked, count, settings.seed, recipe)
        belief, cost = found.belief[_by_first_visit(found.belief)], found.cost
        scaling = replace(scaling, slopes=found.slopes)
        model = _model(scaling, usable, linked, belief)
    if previous is not None:
        clusters = belief.argmax(axis=0)
        model, crossed = _continuing(model, previous, usable, linked, clusters, settings, recipe)
        count = max(count, crossed)
    return Training(model, partial(summarise, scaling, usable, linked, cost, count, candidates))


def _ages(strides: Strides) -> np.ndarray:
    """How many strides of its recording came before each. A clock may jump, so it is no measure."""
    _, firsts, recording = np.unique(strides.recording, return_index=True, return_inverse=True)
    return np.arange(len(strides)) - firsts[recording]


def _count(
    candidate: Callable[[int], Candidate], given: int, strides: int
) -> tuple[int, list[Candidate]]:
    if given:
        return given, [candidate(given)] if given > 1 else []
    log.info("Looking for the number of terrains in %d strides.", strides)
    candidates: list[Candidate] = []

    def holds(count: int) -> bool:
        candidates.append(candidate(count))
        return candidates[-1].holds

    return choose_count(holds, strides // (2 * LEAST_STRIDES)), candidates


def _by_first_visit(belief: np.ndarray) -> np.ndarray:
    """So that another seed, finding the same terrains, also numbers them the same."""
    require_every_cluster(belief)
    return np.argsort(np.unique(belief.argmax(axis=0), return_index=True)[1])


def _model(
    scaling: Scaling, strides: Strides, linked: np.ndarray, belief: np.ndarray
) -> TerrainModel:
    recogniser = Recogniser.fit(scaling, strides, linked, belief)
    switching = with_unknown_ground(Switching.from_probability(belief, linked))
    return _numbered(recogniser, switching, strides, belief)


def _paper_model(
    strides: Strides, linked: np.ndarray, count: int, settings: TerrainSettings
) -> tuple[TerrainModel, np.ndarray, float]:
    components = Components.fit(strides, settings.paper_components)
    points, rng = components.project(strides), np.random.default_rng(settings.seed)
    fit = fit_parametric(points, linked, spectral_starts(points, linked, count, RESTARTS, rng))
    require_every_cluster(fit.probability)
    even = np.full((count + 1, count + 1), 1 / (count + 1))  # no stride informs the next
    recogniser = PaperRecogniser(components, fit.classifier)  # type: ignore[arg-type]
    model = _numbered(recogniser, Switching(even[0], even), strides, fit.probability)
    return model, fit.probability, fit.cost


def _numbered(
    recogniser: Recogniser | PaperRecogniser,
    switching: Switching,
    strides: Strides,
    belief: np.ndarray,
) -> TerrainModel:
    examples = pick_examples(strides, belief.argmax(axis=0))
    return TerrainModel(recogniser, switching, tuple(range(len(belief))), {}, len(belief), examples)


def _continuing(
    model: TerrainModel,
    previous: TerrainModel,
    strides: Strides,
    linked: np.ndarray,
    clusters: np.ndarray,
    settings: TerrainSettings,
    recipe: Recipe,
) -> tuple[TerrainModel, int]:
    """The model under the previous one's IDs, and the number of its terrains that were crossed.

    It also learns from the previous one's examples.
    """
    is_paper = settings.terrain_recipe == "paper"
    may_merge = is_paper or 0 < settings.terrains < len(previous.ids)
    terrains, remaining = inherit_ids(previous, strides, clusters, may_merge)
    crossed = int(np.sum(np.bincount(terrains[terrains >= 0]) >= LEAST_STRIDES))
    if is_paper:
        ids = terrains[np.unique(clusters, return_index=True)[1]].tolist()
    else:
        kept, old = terrains >= 0, previous.examples
        old = old[np.isin(old.recording, remaining)]
        strides = Strides.concatenate([strides[kept], old])
        linked = np.append((linked & np.roll(kept, 1))[kept], old.usable)
        terrains = np.append(terrains[kept], old.recording)
        ids = np.unique(terrains).tolist()
        belief = (terrains == np.array(ids)[:, None]).astype(float)
        scaling = Scaling.fit(strides, recipe.statistics)
        slopes = slopes_within_terrains(scaling.features(strides), scaling.motion(strides), belief)
        model = _model(replace(scaling, slopes=slopes), strides, linked, belief)
    if lost := [previous.name(terrain) for terrain in previous.ids if terrain not in ids]:
        log.warning(
            "No terrain of the new model is clearly %s, so it drops them. The previous model "
            "still has them.",
            " or ".join(lost),
        )
    examples = replace(model.examples, recording=np.array(ids)[model.examples.recording])
    names = {terrain: name for terrain, name in previous.names.items() if terrain in ids}
    next_id = max(previous.next_id, max(ids) + 1)
    return replace(model, ids=tuple(ids), names=names, next_id=next_id, examples=examples), crossed
