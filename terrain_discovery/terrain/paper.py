"""The paper's own recipe (section V): PCA of the raw samples, and a mixture of Gaussians."""

from dataclasses import dataclass

import numpy as np

from ..windowless.separators import Separator
from .records import Strides
from .unknown import Verdict

_NEVER_STRANGE = -100.0  # the paper refuses nothing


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
        return self.axes @ (strides.waveforms.reshape(len(strides), -1) - self.centre).T


@dataclass(frozen=True)
class PaperRecogniser:
    components: Components
    separator: Separator

    def verdict(self, strides: Strides) -> Verdict:
        probability = self.separator.probability(self.project(strides))
        return Verdict(np.log(probability + 1e-300), np.full(len(strides), _NEVER_STRANGE))

    def project(self, strides: Strides) -> np.ndarray:
        return self.components.project(strides)
