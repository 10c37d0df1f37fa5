"""Paths into a message, such as `position`, `motor_state[].tau_est` or `legs[0:6].q`."""

import re
from collections.abc import Iterator

from ..errors import InputError, nearest
from .message_types import SCALAR, Field, MessageType

EVERY = range(2**32)
_STEP = re.compile(r"(\w+)(?:\[(?:(\d+)|(\d*):(\d*))?\])?")

Steps = tuple[tuple[str, range], ...]  # field names, each with the wanted items of its list


def parse_path(message_type: MessageType, key: str, path: str, text: bool) -> Steps:
    """Refuses, under the name `key`, a path that does not lead to `text`, or else to numbers."""
    steps = []
    kind: str | tuple[Field, ...] = message_type.fields
    problem = f"{key} is {path.strip()!r}, but"
    for step in path.strip().split("."):
        if not (match := _STEP.fullmatch(step)):
            raise InputError(f"{problem} a path looks like leg_positions or motor_state[0:12].q.")
        name, index, first, stop = match.groups()
        fields = {} if isinstance(kind, str) else {field.name: field for field in kind}
        if name not in fields:
            cure = (
                f"Did you mean {nearest(name, fields)}? It has: {', '.join(fields)}."
                if fields
                else "End the path before it."
            )
            raise InputError(f"{problem} {message_type.name} has no {name} there. {cure}")
        if "[" in step and fields[name].length == SCALAR:
            raise InputError(f"{problem} {name} is not a list. Remove its brackets.")
        items = range(int(first or 0), int(stop or EVERY.stop))
        items = range(int(index), int(index) + 1) if index else items
        if not items:
            raise InputError(f"{problem} that range is empty. [0:6] means the first six.")
        if items.start >= fields[name].length > 0:
            raise InputError(f"{problem} {name} has only {fields[name].length} items, from 0.")
        steps.append((name, items))
        kind = fields[name].kind
    if any((leaf == "string") != text for leaf in _leaves(kind)):
        raise InputError(f"{problem} it must lead to {'text' if text else 'numbers'} only.")
    return tuple(steps)


def _leaves(kind: str | tuple[Field, ...]) -> Iterator[str]:
    if isinstance(kind, str):
        yield kind
    else:
        for field in kind:
            yield from _leaves(field.kind)


def list_paths(fields: tuple[Field, ...], inside_list: bool = False) -> Iterator[str]:
    """The field paths that give a list of numbers."""
    for name, kind, length in fields:
        if not isinstance(kind, str):
            for path in list_paths(kind, inside_list or bool(length)):
                yield f"{name}{'[]' * bool(length)}.{path}"
        elif kind not in ("string", "bool", "byte", "uint8") and inside_list != bool(length):
            yield name
