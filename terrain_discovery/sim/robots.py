"""The simulated robots: their bodies in MuJoCo's XML, and their gaits.

A leg's phase counts strides. It is a whole number at mid-stance, and a half at mid-swing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_DUTY = 0.6  # the share of a stride that a foot spends on the ground
_THIGH = 0.14  # m, and the shin is as long


@dataclass(frozen=True)
class Robot:
    hips: dict[str, tuple[float, float]]  # each leg's x and y on the body
    offsets: tuple[float, ...]  # each leg's lead in phase
    joints: tuple[str, ...]  # of one leg
    leg: str  # XML, with the leg's name left open
    height: float  # m, of the hips when standing
    period: float  # s, of a stride at normal speed
    gains: tuple[float, float]  # of the motors' PD loop, in N m/rad and N m s/rad
    rotating: bool
    # Joint angles (steps, joints) from each leg's phase and reach (1 in a normal walk), both
    # (steps, legs), and from the speed and slope, both (steps, 1). Legs lean into a slope.
    gait: Callable[..., np.ndarray]

    @property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(f"{leg}_{joint}" for leg in self.hips for joint in self.joints)

    def xml(self, payload: float, timestep: float) -> str:
        """Each foot touches a plane of its own, which stands for the ground right under it."""
        pads = "".join(
            f'<body mocap="true"><geom name="{leg}_pad" type="plane" size="0 0 1"/></body>'
            for leg in self.hips
        )
        legs = "".join(
            f'<body pos="{x} {y} 0">{self.leg.format(leg=leg)}</body>'
            for leg, (x, y) in self.hips.items()
        )
        pairs = "".join(f'<pair geom1="{leg}_pad" geom2="{leg}_foot"/>' for leg in self.hips)
        motors = "".join(f'<general joint="{name}"/>' for name in self.joint_names)
        readings = "".join(
            f'<{kind} joint="{name}"/>'
            for name in self.joint_names
            for kind in ("jointpos", "jointvel", "jointactuatorfrc")
        )
        return f"""
        <mujoco>
          <option timestep="{timestep}" integrator="implicitfast" tolerance="1e-5"/>
          <default>
            <geom contype="0" conaffinity="0"/>
            <joint axis="0 1 0" armature="0.006" damping="0.03"/>
            <general biastype="affine" forcerange="-12 12"/>
          </default>
          <worldbody>
            {pads}
            <body pos="0 0 {self.height}">
              <freejoint/>
              <geom type="box" size="0.3 0.15 0.04" mass="{8 + payload}"/>
              <site name="imu" pos="0.03 0 0.02"/>
              {legs}
            </body>
          </worldbody>
          <contact>{pairs}</contact>
          <actuator>{motors}</actuator>
          <sensor><gyro site="imu"/><accelerometer site="imu"/>{readings}</sensor>
        </mujoco>"""


def _stance_and_swing(phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Progress through the stance and then through the swing, both 0 at mid-stance.

    The first stops at ±1 as the foot lifts. The second starts there, and is ±1 at mid-swing.
    """
    within = 2 * (phases - np.round(phases))
    on_ground = within.clip(-_DUTY, _DUTY)
    return on_ground / _DUTY, (within - on_ground) / (1 - _DUTY)


def _buehler_clock(
    phases: np.ndarray, reach: np.ndarray, speed: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    """A slow sweep along the ground, then a fast one over the top."""
    stance, swing = _stance_and_swing(phases)
    sweep = 0.6 * reach
    return 2 * np.pi * np.round(phases) + sweep * stance + (np.pi - sweep) * swing + slope


def _trot(
    phases: np.ndarray, reach: np.ndarray, speed: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    """Feet slide back along the ground and arc forward. At no speed, all four stand."""
    stance, swing = _stance_and_swing(phases)
    effort = np.minimum(2 * abs(speed), 1)
    back = 0.06 * effort * reach * (stance - swing) + 0.2 * slope
    down = 0.2 - 0.06 * effort * abs(np.sin(np.pi / 2 * swing))
    bend = np.arccos(np.hypot(back, down) / (2 * _THIGH))
    return np.stack([np.arctan2(back, down) + bend, -2 * bend], -1).reshape(len(phases), -1)


ROBOTS = {
    "hexapod": Robot(
        hips={
            f"{side}_{place}": (x, sign * y)
            for side, sign in (("left", 1), ("right", -1))
            for place, x, y in (("front", 0.25, 0.2), ("mid", 0, 0.25), ("hind", -0.25, 0.2))
        },
        offsets=(0, 0.5, 0, 0.5, 0, 0.5),
        joints=("leg",),
        # Only the outer arc of a C-shaped leg ever touches, so a sphere stands for it.
        leg="""<joint name="{leg}_leg"/>
            <geom name="{leg}_foot" size="0.06" pos="0 0 -0.11" mass="0.08"/>""",
        height=0.17,
        period=0.8,
        gains=(20.0, 0.6),
        rotating=True,
        gait=_buehler_clock,
    ),
    "quadruped": Robot(
        hips={
            f"{side}_{place}": (x, y)
            for side, y in (("left", 0.17), ("right", -0.17))
            for place, x in (("front", 0.25), ("hind", -0.25))
        },
        offsets=(0, 0.5, 0.5, 0),
        joints=("hip", "knee"),
        leg=f"""<joint name="{{leg}}_hip"/>
            <geom type="capsule" size="0.015" fromto="0 0 0 0 0 -{_THIGH}" mass="0.3"/>
            <body pos="0 0 -{_THIGH}">
              <joint name="{{leg}}_knee"/>
              <geom name="{{leg}}_foot" size="0.02" pos="0 0 -{_THIGH}" mass="0.08"/>
            </body>""",
        height=0.22,
        period=0.5,
        gains=(60.0, 1.5),
        rotating=False,
        gait=_trot,
    ),
}
