"""How a setting is declared, and how a value is checked against it."""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, TypeVar, get_args, get_origin

from ..errors import InputError, nearest

Group = TypeVar("Group", bound="Settings")

# The spellings that ROS's own parameter parser takes.
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "on"), True),
    **dict.fromkeys(("false", "no", "n", "off"), False),
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: Any,
    help: str,
    *,
    unit: str = "",
    low: float = -math.inf,
    high: float = math.inf,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a setting. For a list, the limits and choices apply to each item."""
    details = {"help": help, "unit": unit, "low": low, "high": high, "choices": choices}
    return field(default=default, metadata=details)


@dataclass(frozen=True)
class Settings:
    """A group of settings. Values are checked, and take their declared type, when it is made."""

    NODES: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = _checked(declared, getattr(self, declared.name))
            object.__setattr__(self, declared.name, value)

    @classmethod
    def names(cls) -> list[str]:
        return [declared.name for declared in fields(cls)]

    @classmethod
    def pick(cls: type[Group], values: Mapping[str, Any]) -> Group:
        """Make the group from those of the values that belong to it."""
        return cls(**{name: values[name] for name in cls.names() if name in values})

    def overridden(self: Group, values: Mapping[str, Any]) -> Group:
        """With those of the values that belong to it and are not None, such as a command's."""
        given = {name: value for name, value in values.items() if value is not None}
        return self.pick({**vars(self), **given})


def _checked(declared: Field, value: Any) -> Any:
    if get_origin(declared.type) is not tuple:
        return _checked_item(declared, declared.type, value)
    items = value if isinstance(value, list | tuple) else [value]
    kind = get_args(declared.type)[0]
    # ROS cannot express an empty list, so [""] stands for one.
    return tuple(_checked_item(declared, kind, item) for item in items if item != "")


def _checked_item(declared: Field, kind: Any, value: Any) -> Any:
    name, details = declared.name, declared.metadata
    if isinstance(value, list | tuple | dict):
        raise InputError(f"Setting {name} must be {_KINDS[kind]}, not a list or mapping.")
    try:
        typed = _BOOLEANS[str(value).lower()] if kind is bool else kind(str(value))
    except (KeyError, ValueError):
        raise InputError(f"Setting {name} must be {_KINDS[kind]}, not {value!r}.") from None
    choices, low, high = details["choices"], details["low"], details["high"]
    if choices and typed not in choices:
        raise InputError(
            f"Setting {name} cannot be {typed!r}. Did you mean {nearest(str(typed), choices)!r}? "
            f"The choices: {', '.join(choices)}."
        )
    if kind is float and not math.isfinite(typed):
        raise InputError(f"Setting {name} must be a finite number, not {value!r}.")
    if kind in (int, float) and not low <= typed <= high:
        raise InputError(
            f"Setting {name} must lie between {low} and {high}, not {typed}. "
            f"The nearest valid value is {min(max(typed, low), high)}."
        )
    return typed
