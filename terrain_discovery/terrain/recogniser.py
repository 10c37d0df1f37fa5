"""Weighs the evidence that a stride gives for each known terrain, and for none of them."""

from dataclasses import dataclass

import numpy as np

from .discriminant import Discriminant
from .layout import IMU_CHANNELS
from .records import Strides
from .scaling import Scaling
from .unknown import Bounds, Verdict


@dataclass(frozen=True)
class Recogniser:
    scaling: Scaling
    discriminant: Discriminant
    bounds: Bounds

    @classmethod
    def fit(
        cls, scaling: Scaling, strides: Strides, linked: np.ndarray, belief: np.ndarray
    ) -> "Recogniser":
        motion = scaling.any_motion(strides)
        features = scaling.corrected(strides, motion)
        # Currents drift as the battery sags, which must not make known ground strange.
        is_imu = np.isin(strides.layout.channels, IMU_CHANNELS)[scaling.channels()]
        watched = np.flatnonzero(is_imu | ~is_imu.any())
        discriminant = Discriminant.fit(features, belief, features @ features.T)
        return cls(scaling, discriminant, Bounds.fit(features, watched, motion, linked, belief))

    def verdict(self, strides: Strides) -> Verdict:
        motion = self.scaling.any_motion(strides)
        features = self.scaling.corrected(strides, motion)
        return self.bounds.verdict(features, motion, self.discriminant.log_evidence(features))

    def project(self, strides: Strides) -> np.ndarray:
        axes = max(3, len(self.discriminant.means) - 1)
        return self.discriminant.axes[:axes] @ self.scaling.features(strides)
