"""All groups of settings together, and which node takes which."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..errors import InputError, nearest
from .nodes import ClusteringNodeSettings, NodeSettings
from .schema import Settings
from .sensors import SensorSettings
from .strides import StrideSettings
from .terrain import TerrainSettings
from .views import ViewSettings

GROUPS: tuple[type[Settings], ...] = (
    SensorSettings,
    StrideSettings,
    TerrainSettings,
    ViewSettings,
    NodeSettings,
    ClusteringNodeSettings,
)
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


@dataclass(frozen=True)
class Config:
    """The settings that commands use."""

    sensors: SensorSettings = field(default_factory=SensorSettings)
    strides: StrideSettings = field(default_factory=StrideSettings)
    terrain: TerrainSettings = field(default_factory=TerrainSettings)
    views: ViewSettings = field(default_factory=ViewSettings)


def check_names(names: Iterable[str]) -> None:
    """Refuse a name that is no setting of any node."""
    valid = [name for group in GROUPS for name in group.names()] + list(_ROS_OWN)
    for name in names:
        if name.split(".")[0] not in valid:
            raise InputError(f"There is no setting {name!r}. Did you mean {nearest(name, valid)}?")
