"""How scans become views."""

from dataclasses import dataclass

from ..errors import InputError
from .schema import Settings, setting

MAX_VIEWS = 2500


@dataclass(frozen=True)
class ViewSettings(Settings):
    NODES = ("view_node",)

    views: int = setting(
        0, "Size of the map, and so the most views. 0 grows it as needed.", low=0, high=MAX_VIEWS
    )
    seed: int = setting(0, "The same seed and data give the same model.", low=0, high=2**32 - 1)
    view_input: str = setting(
        "tolerant",
        "What the map sees: features that tolerate pose error, or the paper's raw ranges.",
        choices=("tolerant", "raw"),
    )
    view_training: str = setting(
        "batch",
        "How a map of fixed size trains. The paper's is online; active is online with a rate in "
        "proportion to the error.",
        choices=("batch", "online", "active"),
    )
    view_epochs: int = setting(20, "Passes over the scans, for a fixed size.", low=1, high=10_000)
    merge_views: bool = setting(True, "Join units that pose error cannot tell apart into one view.")
    position_error: float = setting(
        0.5, "Shift along each axis that should not change the view.", unit="m", low=0.01, high=10.0
    )
    heading_error: float = setting(
        0.175, "Turn that should not change the view.", unit="rad", low=0.0, high=1.0
    )
    view_radius: float = setting(
        2.0,
        "Scans farther than this from every view found a new one as the map grows.",
        unit="pose errors",
        low=0.5,
        high=1000.0,
    )
    unknown_distance: float = setting(
        3.5,
        "A scan farther than this from every view gets -1. 0 always gives the nearest view.",
        unit="pose errors",
        low=0.0,
    )
    max_range: float = setting(
        25.0, "Longer ranges, and beams with no return, count as this.", unit="m", low=1.0, high=1e3
    )
    scanner_poses: tuple[str, ...] = setting(
        (),
        "Mounts, in place of /tf_static: 'FRAME X Y YAW' each, in m and rad. "
        "Add ' upside_down' for such a scanner.",
    )
    scan_timeout: float = setting(
        2.0, "A scanner or odometry silent for longer has gone quiet.", unit="s", low=0.05
    )
    buffer_scans: int = setting(
        50_000, "The most scans that learning holds, at 0.8 kB each.", low=100, high=250_000
    )
    keep_learning: bool = setting(False, "The node adds views by itself as the robot explores.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.mounts()
        if self.keep_learning and self.views:
            raise InputError("Setting keep_learning needs a map that grows. Set views to 0.")

    def mounts(self) -> dict[str, tuple[float, float, float, bool]]:
        """scanner_poses by frame: x, y, yaw, and whether the scanner is upside down."""
        mounts = {}
        for text in self.scanner_poses:
            try:
                frame, *numbers = text.strip().removesuffix("upside_down").split()
                x, y, yaw = map(float, numbers)
                if not abs(x) + abs(y) + abs(yaw) < 1000:
                    raise ValueError
            except ValueError:
                raise InputError(
                    f"Setting scanner_poses cannot hold {text!r}. Write 'FRAME X Y YAW', such as "
                    "'laser 0.2 0 1.57' or 'laser 0 0 0 upside_down'."
                ) from None
            mounts[frame.lstrip("/")] = x, y, yaw, text.strip().endswith("upside_down")
        return mounts
