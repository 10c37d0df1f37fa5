"""How each terrain differs from the others, in a roboticist's words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..terrain.features import BAND_STARTS, STATISTICS
from ..terrain.layout import CURRENT
from ..terrain.records import Strides

_NOTABLE = 1.05  # times the typical terrain
_ROUGH_FROM = 5  # cycles a stride: slower motion is the gait itself


class Trait(NamedTuple):
    title: str
    less: str
    more: str
    ratios: dict[int, float]  # of each terrain to the typical one

    def words(self, terrain: int) -> str:
        ratio = self.ratios.get(terrain, 1)
        return self.more if ratio > _NOTABLE else self.less if ratio < 1 / _NOTABLE else ""


def measure_traits(strides: Strides, terrain: np.ndarray, ids: Sequence[int]) -> list[Trait]:
    """Those that the robot's sensors can show. Each of the `ids` must have strides."""

    def statistics(sensor: str) -> np.ndarray:
        own = [name.startswith(sensor) for name in strides.layout.channels]
        return strides.statistics[:, own]

    mean, spread = STATISTICS.index("mean"), STATISTICS.index("spread")
    rough = slice(BAND_STARTS.index(_ROUGH_FROM), len(BAND_STARTS))
    squares = {
        ("Vibration", "smoother", "rougher"): np.exp(statistics("accel")[:, :, rough]),
        ("Rocking", "steadier", "more rocking"): statistics("gyro")[:, :, [spread]] ** 2,
        ("Current", "less current", "more current"): statistics(CURRENT)[:, :, [mean, spread]] ** 2,
    }
    traits = []
    for words, square in squares.items():
        size = np.sqrt(np.nansum(square, axis=(1, 2)))
        medians = np.array([np.median(size[terrain == each]) for each in ids])
        if len(ids) > 1 and medians.all():
            ratios = medians / np.exp(np.log(medians).mean())
            traits.append(Trait(*words, dict(zip(ids, ratios.tolist(), strict=True))))
    return traits
