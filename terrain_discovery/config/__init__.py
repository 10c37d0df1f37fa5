"""Every setting, once: name, unit, default, range and help.

The parameter file, the nodes' parameters and the docs all derive from these groups.
"""

from .groups import GROUPS, Config, check_names
from .nodes import ClusteringNodeSettings, NodeSettings
from .parameter_file import load_config
from .sensors import SensorSettings
from .strides import StrideSettings
from .terrain import TerrainSettings
from .views import ViewSettings

__all__ = [
    "GROUPS",
    "ClusteringNodeSettings",
    "Config",
    "NodeSettings",
    "SensorSettings",
    "StrideSettings",
    "TerrainSettings",
    "ViewSettings",
    "check_names",
    "load_config",
]
