"""A learned set of views with its causal graph: matching, saving and loading."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..storage import atomic_file, open_archive, save_archive
from .causal import CausalGraph
from .descriptor import MIN_BEARINGS, Descriptor, field_of_view
from .ground import Ground
from .images import BEARING_COUNT
from .kohonen import nearest_units

_KIND, _VERSION = "view model", 1
_ARRAYS = ("prototypes", "unit_positions", "unit_views", "typical_scans")


@dataclass(frozen=True)
class ViewModel:
    descriptor: Descriptor
    prototypes: np.ndarray  # (units, features), before projection, so that it can be learned anew
    unit_positions: np.ndarray  # (units, 2): row and column in the lattice
    unit_views: np.ndarray  # (units,): several units may share a view
    typical_scans: np.ndarray  # (views, 360): a real image of each view, at images.BEARINGS
    unknown_distance: float  # 0: never unknown
    graph: CausalGraph
    described_units: int  # the size of the map when the projection was learned
    last_stamp: float  # of the last scan that the graph has counted
    ground: Ground = field(default_factory=Ground)

    def __len__(self) -> int:
        return len(self.typical_scans)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.prototypes @ self.descriptor.projection

    @property
    def positions(self) -> np.ndarray:
        """(views, 2): the lattice cell of each view's first unit, counted from 0."""
        cells = self.unit_positions[np.unique(self.unit_views, return_index=True)[1]]
        return cells - cells.min(axis=0)

    def match(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each image's view or -1, and its distance from the nearest; NaN if it is unusable."""
        usable = self.descriptor.usable(images)
        return self.match_features(self.descriptor.features(images[usable]), usable)

    def match_features(
        self, features: np.ndarray, usable: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same, from the features of the usable images."""
        views, distances = np.full(len(usable), -1), np.full(len(usable), np.nan)
        units, nearest = nearest_units(features @ self.descriptor.projection, self.weights)
        known = nearest <= (self.unknown_distance or np.inf)
        views[usable], distances[usable] = np.where(known, self.unit_views[units], -1), nearest
        return views, distances

    def require_covered(self, seen: np.ndarray) -> None:
        """Refuse scanners that don't look where this model's did. `seen` marks their bearings."""
        if not self.descriptor.is_covered(seen):
            raise InputError(
                f"The view model needs scans of {field_of_view(self.descriptor.covered)}, but "
                f"these cover {field_of_view(seen)}. Check scan_topics and the scanners' mounts "
                "(/tf_static or scanner_poses), or learn a new model."
            )

    def write_graphml(self, path: Path) -> None:
        import networkx

        graph = networkx.MultiDiGraph()
        for view, (row, column) in enumerate(self.positions.tolist()):
            terrain = self.ground.attributes(self.ground.under.get(view))
            graph.add_node(view, row=row, column=column, **terrain)
        for key, ((view, action, after), count) in enumerate(sorted(self.graph.counts.items())):
            probability = self.graph.outcomes(view, action)[after]
            terrain = self.ground.attributes(self.ground.crossed.get((view, action, after)))
            graph.add_edge(
                view, after, key, action=action, count=count, probability=probability, **terrain
            )
        with atomic_file(path) as file:
            networkx.write_graphml_xml(graph, file)

    def save(self, path: Path) -> None:
        header = {
            "raw": self.descriptor.raw,
            "reach": self.descriptor.reach,
            "unknown_distance": self.unknown_distance,
            "described_units": self.described_units,
            "last_stamp": self.last_stamp,
            "triples": [[*triple, count] for triple, count in sorted(self.graph.counts.items())],
            "ground": self.ground.to_header(),
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays.update(covered=self.descriptor.covered, projection=self.descriptor.projection)
        save_archive(path, _KIND, _VERSION, header, arrays)

    @classmethod
    def load(cls, path: Path) -> "ViewModel":
        with open_archive(path, _KIND, _VERSION) as (header, arrays):
            counts = {(int(v), str(a), int(after)): int(n) for v, a, after, n in header["triples"]}
            model = cls(
                descriptor=Descriptor(
                    header["raw"], arrays["covered"], float(header["reach"]), arrays["projection"]
                ),
                unknown_distance=float(header["unknown_distance"]),
                graph=CausalGraph(Counter(counts)),
                described_units=int(header["described_units"]),
                last_stamp=float(header["last_stamp"]),
                ground=Ground.from_header(header["ground"]),
                **{name: arrays[name] for name in _ARRAYS},
            )
            model._check()
            return model

    def _check(self) -> None:
        covered, units = self.descriptor.covered, len(self.prototypes)
        if not (
            (covered.dtype, covered.shape) == (bool, (BEARING_COUNT,))
            and covered.sum() >= MIN_BEARINGS
            and units > 0
            and self.descriptor.reach > 0
            and np.isfinite(self.weights).all()
            and self.unit_positions.shape == (units, 2)
            and (self.unit_views.dtype.kind, self.unit_views.shape) == ("i", (units,))
            and self.typical_scans.shape[1:] == (BEARING_COUNT,)
            and np.array_equal(np.unique(self.unit_views), np.arange(len(self)))
            and all(count > 0 for count in self.graph.counts.values())
        ):
            raise ValueError("its arrays do not fit together")
        self.match(np.ones((1, BEARING_COUNT)))
