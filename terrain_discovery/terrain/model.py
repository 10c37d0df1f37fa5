"""A learned terrain model: labelling, offline and live, and its file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..storage import open_archive, save_archive
from ..windowless.decoding import Switching
from .layout import Layout
from .paper import PaperRecogniser
from .recogniser import Recogniser
from .records import Reason, Strides
from .unknown import MEMORY, Verdict, log_evidence

KIND, FORMAT_VERSION = "terrain model", 1
MAX_NAME_LENGTH = 100
# What terrain/name and routes say in place of a name.
_NO_TERRAIN = {reason.text for reason in Reason if reason} | {"stale", "unlabelled"}
_RECOGNISERS = {"default": Recogniser, "paper": PaperRecogniser}


class Labels(NamedTuple):
    """A row for each stride."""

    terrain: np.ndarray  # -1 where there is a reason
    confidence: np.ndarray  # 0 where there is a reason
    reason: np.ndarray


@dataclass(frozen=True, eq=False)
class TerrainModel:
    recogniser: Recogniser | PaperRecogniser
    switching: Switching  # over the terrains in the order of `ids`, then unknown ground
    ids: tuple[int, ...]
    names: Mapping[int, str]  # only those that users gave
    next_id: int  # no ID is ever used for a second ground
    # Strides of each terrain, by which a later model knows it again. `recording` holds the ID.
    examples: Strides

    @property
    def layout(self) -> Layout:
        return self.examples.layout

    def name(self, terrain: int) -> str:
        return self.names.get(terrain, f"terrain {terrain}")

    def renamed(self, names: Mapping[int, str]) -> "TerrainModel":
        """An empty name removes the one that a terrain had."""
        for terrain, name in names.items():
            if terrain not in self.ids:
                known = ", ".join(map(str, self.ids))
                raise InputError(f"The model has no terrain {terrain}. Its terrains: {known}.")
            if len(name) > MAX_NAME_LENGTH or not name.isprintable():
                raise InputError(
                    f"The name of terrain {terrain} must be one line of printable text, of at "
                    f"most {MAX_NAME_LENGTH} characters."
                )
            if name.casefold() in _NO_TERRAIN:
                raise InputError(f"{name!r} stands for no terrain in results. Pick another name.")
        return replace(self, names={k: v for k, v in {**self.names, **names}.items() if v})

    def project(self, strides: Strides) -> np.ndarray:
        """(strides, axes) in the feature space, most telling axis first."""
        self.layout.require_match(strides.layout)
        return self.recogniser.project(strides).T

    def label(self, strides: Strides, causal: bool = False) -> Labels:
        """From past and future, or with `causal` from the past only, as the live node does."""
        if causal:
            return LiveLabeller(self).push(strides)
        return self.decode(strides, self.verdict(strides))

    def decode(self, strides: Strides, verdict: Verdict) -> Labels:
        linked = strides.follows()[strides.usable]
        evidence = log_evidence(verdict, linked, causal=False)
        return self.labels_from(strides, self.switching.smooth(evidence, linked)[0])

    def verdict(self, strides: Strides) -> Verdict:
        """Of the usable strides."""
        self.layout.require_match(strides.layout)
        return self.recogniser.verdict(strides[strides.usable])

    def labels_from(self, strides: Strides, belief: np.ndarray) -> Labels:
        labels = Labels(np.full(len(strides), -1), np.zeros(len(strides)), strides.reason.copy())
        terrain = np.array([*self.ids, -1])[belief.argmax(axis=0)]
        labels.terrain[strides.usable] = terrain
        labels.confidence[strides.usable] = np.where(terrain < 0, 0, belief.max(axis=0))
        labels.reason[strides.usable] = np.where(terrain < 0, Reason.UNKNOWN, Reason.NONE)
        return labels

    def save(self, path: Path) -> None:
        recipe = next(k for k, kind in _RECOGNISERS.items() if isinstance(self.recogniser, kind))
        header = {"recipe": recipe, "ids": self.ids, "names": self.names, "next_id": self.next_id}
        arrays = {
            **dict(_flatten("recogniser", self.recogniser)),
            **dict(_flatten("switching", self.switching)),
            "examples": np.frombuffer(self.examples.to_bytes(), np.uint8),
        }
        save_archive(path, KIND, FORMAT_VERSION, header, arrays)

    @classmethod
    def load(cls, path: Path) -> "TerrainModel":
        with open_archive(path, KIND, FORMAT_VERSION) as (header, arrays):
            model = cls(
                _rebuild("recogniser", _RECOGNISERS[header["recipe"]], arrays),
                _rebuild("switching", Switching, arrays),
                tuple(map(int, header["ids"])),
                {int(terrain): str(name) for terrain, name in dict(header["names"]).items()},
                int(header["next_id"]),
                Strides.from_bytes(arrays["examples"].tobytes()),
            )
            # Kernels trust their shapes, so damage must show here.
            verdict, chain = model.verdict(model.examples), model.switching
            evidence = log_evidence(verdict, np.zeros(len(model.examples), bool), causal=True)
            shapes = (len(evidence), *chain.shares.shape, *chain.rates.shape)
            if shapes != (len(model.ids) + 1,) * 4 or not np.isfinite(evidence).all():
                raise ValueError("its parts do not fit together")
            return model


class LiveLabeller:
    """Labels strides as they come. Equals `label(causal=True)`, however they are cut."""

    def __init__(self, model: TerrainModel) -> None:
        self._model = model
        self._last: Strides | None = None
        self._belief: np.ndarray | None = None
        self._verdict, self._linked = model.verdict(model.examples[:0]), np.empty(0, bool)

    def push(self, strides: Strides) -> Labels:
        fresh = strides.follows(self._last)[strides.usable]
        verdict = Verdict(
            *map(np.hstack, zip(self._verdict, self._model.verdict(strides), strict=True))
        )
        linked = np.append(self._linked, fresh)
        evidence = log_evidence(verdict, linked, causal=True)[:, len(self._linked) :]
        belief = self._model.switching.filter(evidence, fresh, self._belief)
        self._verdict = Verdict(*(each[:, -MEMORY:] for each in verdict))
        self._linked = linked[-MEMORY:]
        if strides:
            self._last = strides[-1:]
        if len(fresh):
            self._belief = belief[:, -1]
        return self._model.labels_from(strides, belief)


def warm_up() -> None:
    """Load the live kernel now, so that the first label is as quick as the rest."""
    Switching(np.ones(1), np.ones((1, 1))).filter(np.zeros((1, 1)), np.zeros(1, bool))


def _flatten(name: str, part: Any) -> Iterator[tuple[str, np.ndarray]]:
    if is_dataclass(part):
        for field in fields(part):
            yield from _flatten(f"{name}.{field.name}", getattr(part, field.name))
    else:
        yield name, part


def _rebuild(name: str, kind: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if not is_dataclass(kind):
        return np.array(arrays[name], order="C")
    parts = (_rebuild(f"{name}.{field.name}", field.type, arrays) for field in fields(kind))
    return kind(*parts)  # type: ignore[operator]
