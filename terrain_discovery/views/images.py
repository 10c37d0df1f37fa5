"""The sensory image: a range for each whole degree around the robot, whatever scanned it.

A range is infinite where no beam returned, and NaN where no scanner looks.
"""

import math

import numpy as np

from ..jit import kernel

BEARING_COUNT = 360
STEP = 2 * math.pi / BEARING_COUNT
BEARINGS = STEP * np.arange(BEARING_COUNT) - math.pi  # left is positive; index 180 is ahead
_DISTANT = 1e4  # m; stands in for infinity in geometry
_SAME_SURFACE = 1.25  # neighbouring ranges within this ratio lie on one surface


def seen_from(images: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Each image as it would look from a nearby x, y, yaw, with the same field of view."""
    moved = np.full(images.shape, np.nan, np.float32)
    _render(np.array(images, np.float32, order="C"), np.array(poses, float, order="C"), moved)
    moved[moved > _DISTANT / 2] = np.inf
    return moved


@kernel
def _render(images: np.ndarray, poses: np.ndarray, moved: np.ndarray) -> None:
    count = BEARING_COUNT
    for row in range(len(images)):
        image, out = images[row], moved[row]
        last_place = last_reach = math.nan
        for beam in range(count + 1):
            reach = image[beam % count]
            if math.isnan(reach):
                last_place = math.nan
                continue
            reach, bearing = min(reach, _DISTANT), beam * STEP - math.pi
            cos, sin = math.cos(bearing), math.sin(bearing)
            along = reach - poses[row, 0] * cos - poses[row, 1] * sin
            across = poses[row, 0] * sin - poses[row, 1] * cos
            place = beam + (math.atan2(across, along) - poses[row, 2]) / STEP
            reach = math.sqrt(along * along + across * across)
            if 0 < place - last_place < count / 2:
                far = max(reach, last_reach)
                joined = far < _SAME_SURFACE * min(reach, last_reach)
                for index in range(math.ceil(last_place - 0.5), math.ceil(place - 0.5)):
                    # What an edge uncovers is taken to be more of the background.
                    share = min(1.0, (index + 0.5 - last_place) / (place - last_place))
                    value = last_reach + share * (reach - last_reach) if joined else far
                    if not out[index % count] <= value:
                        out[index % count] = value
            last_place, last_reach = place, reach
        for beam in range(count):
            if math.isnan(image[beam]) or math.isnan(out[beam]):
                out[beam] = image[beam]
