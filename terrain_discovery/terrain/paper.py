"""The paper's own recipe (section V): PCA of the raw samples, and a mixture of Gaussians."""

from dataclasses import dataclass

import numpy as np

from ..windowless.separators import Separator
from .records import Strides
from .unknown import Verdict


@dataclass(frozen=True)
class Components:
    centre: np.ndarray
    axes: np.ndarray  # (components, channels × samples)

    @classmethod
    def fit(cls, strides: Strides, count: int) -> "Components":
        samples = strides.waveforms.reshape(len(strides), -1)
        axes = np.linalg.eigh(np.cov(samples.T))[1].T[::-1]
        return cls(samples.mean(axis=0, dtype=float), axes[:count])

    def project(self, strides: Strides) -> np.ndarray:
        return self.axes @ (strides.waveforms.reshape(-1, len(self.centre)) - self.centre).T


@dataclass(frozen=True)
class PaperRecogniser:
    components: Components
    separator: Separator

    def verdict(self, strides: Strides) -> Verdict:
        probability = self.separator.probability(self.project(strides))
        return Verdict.never_strange(np.log(probability + 1e-300))  # the paper refuses nothing

    def project(self, strides: Strides) -> np.ndarray:
        return self.components.project(strides)
