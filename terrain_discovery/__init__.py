"""Learns, with no labels, which grounds a robot crossed and which views it saw."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .views.som import SelfOrganizingMap
    from .windowless.estimator import WindowlessClustering

__version__ = "0.1.0"
__all__ = ["SelfOrganizingMap", "WindowlessClustering"]

# Lazy, because the estimators import scikit-learn, which nodes and --help never need.
_MODULES = {"SelfOrganizingMap": ".views.som", "WindowlessClustering": ".windowless.estimator"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
