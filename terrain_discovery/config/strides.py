"""How sensor streams are cut into strides."""

from dataclasses import dataclass

from .schema import Settings, setting


@dataclass(frozen=True)
class StrideSettings(Settings):
    NODES = ("feature_node",)

    window: float = setting(
        1.0, "Length of a window, for a robot without strides.", unit="s", low=0.2, high=10.0
    )
