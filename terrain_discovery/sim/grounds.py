"""The grounds, as the contact properties that a foot meets."""

from typing import NamedTuple


class Ground(NamedTuple):
    friction: float  # Coulomb coefficient
    softness: float  # s, the contact's time constant
    damping: float  # the contact's damping ratio: below 1 it bounces
    bumps: float  # m, spread of the height from one foothold to the next
    grain: float  # m, spread of the height as a foot rolls over one foothold


GROUNDS = {
    "linoleum": Ground(0.8, 0.012, 1.0, 0.0008, 0.0001),
    "grass": Ground(0.6, 0.035, 1.0, 0.004, 0.001),
    "gravel": Ground(0.65, 0.014, 1.0, 0.007, 0.002),
    "snow": Ground(0.3, 0.07, 1.0, 0.004, 0.0005),
    "ice": Ground(0.15, 0.012, 1.0, 0.0008, 0.0001),
    "sand": Ground(0.45, 0.05, 2.0, 0.002, 0.008),
    "rubber": Ground(1.1, 0.04, 0.4, 0.001, 0.0001),
}
