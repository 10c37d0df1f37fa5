"""The fields of a message type, from an installed class or from the text of its definition."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError

SCALAR, SEQUENCE = 0, -1
_MAX_NESTING = 16
_MAX_FIELDS = 50_000
_IDL_NAMES = {"double": "float64", "float": "float32", "boolean": "bool", "octet": "byte"}
_CLASS_FIELD = re.compile(r"(sequence<)?([\w/ ]+)[^\[]*(?:\[(\d+)\])?")


class Field(NamedTuple):
    name: str
    kind: "str | tuple[Field, ...]"  # a primitive's name, or the fields of a nested message
    length: int  # SCALAR, SEQUENCE, or the length of a fixed array


@dataclass(frozen=True)
class MessageType:
    name: str
    fields: tuple[Field, ...]
    ros1: bool = False  # serialized as in ROS 1, not as CDR

    @classmethod
    def of_class(cls, message_class: Any) -> "MessageType":
        """The type of a message class from an installed ROS package, standard or custom."""
        package = message_class.__module__.split(".")[0]
        return cls(f"{package}/msg/{message_class.__name__}", _class_fields(message_class))

    @classmethod
    def of_definition(
        cls, name: str, text: str = "", ros1: bool = False, folders: Iterable[str] = ()
    ) -> "MessageType":
        """The type that a bag names. What its text omits comes from .msg files or the standard."""
        known = _parse(name, text) if text.strip() else {}
        installed = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        roots = [*map(Path, folders), *(Path(prefix, "share") for prefix in installed if prefix)]

        def look_up(wanted: str) -> list[Any]:
            if wanted in known:
                return known[wanted][1]
            return _standard(ros1).get(wanted) or _from_folders(wanted, roots)

        return cls(name, _fields(name, look_up), ros1)


def is_standard(name: str) -> bool:
    return name in _standard(False) or name in _standard(True)


def _class_fields(message_class: Any) -> tuple[Field, ...]:
    fields = []
    for name, declared in message_class.get_fields_and_field_types().items():
        sequence, item, length = _CLASS_FIELD.findall(declared)[0]
        kind = _IDL_NAMES.get(item, item)
        if "/" in item:
            package, nested = item.split("/")
            kind = _class_fields(getattr(import_module(f"{package}.msg"), nested))
        fields.append(Field(name, kind, SEQUENCE if sequence else int(length or SCALAR)))
    return tuple(fields) or (Field("structure_needs_at_least_one_member", "uint8", SCALAR),)


def _fields(top: str, look_up: Callable[[str], list[Any]]) -> tuple[Field, ...]:
    from rosbags.interfaces import Nodetype

    total = 0

    def expand(name: str, depth: int, copies: int) -> tuple[Field, ...]:
        nonlocal total
        fields = []
        for field, (node, detail) in look_up(name):
            length = SCALAR
            if node in (Nodetype.ARRAY, Nodetype.SEQUENCE):
                length = detail[1] if node == Nodetype.ARRAY else SEQUENCE
                node, detail = detail[0]
            nested = node == Nodetype.NAME
            items = copies * (max(length, 1) if nested or detail[0] == "string" else 1)
            total += items
            if depth > _MAX_NESTING or total > _MAX_FIELDS:
                raise InputError(
                    f"The definition of {top} is over the limit of {_MAX_FIELDS} fields, "
                    f"nested {_MAX_NESTING} deep. Republish what is needed in a smaller message."
                )
            fields.append(
                Field(field, expand(detail, depth + 1, items) if nested else detail[0], length)
            )
        return tuple(fields)

    return expand(top, 1, 1)


def _parse(name: str, text: str) -> dict[str, Any]:
    from rosbags.typesys import TypesysError, get_types_from_idl, get_types_from_msg

    parts = re.split(r"={80}\nIDL: .*\n", text)
    try:
        if len(parts) == 1 and not re.search(r"^\s*module \w+\s*{", text, re.MULTILINE):
            return get_types_from_msg(text, name)
        sources = (re.sub(r"(?m)^#include .*$", "", part) for part in parts if part.strip())
        return {key: item for idl in sources for key, item in get_types_from_idl(idl).items()}
    except TypesysError as error:
        raise InputError(f"The definition of {name} is not valid .msg or .idl text.") from error


@cache
def _standard(ros1: bool) -> dict[str, Any]:
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    return {name: fields for name, (_, fields) in store.fielddefs.items()}


def _from_folders(name: str, roots: list[Path]) -> list[Any]:
    """A root is the package's folder, or holds it."""
    if re.fullmatch(r"\w+/msg/\w+", name):
        for root in roots:
            for path in (root / f"{name}.msg", root.parent / f"{name}.msg"):
                if path.is_file():
                    return _parse(name, path.read_text("utf-8", "replace"))[name][1]
    raise InputError(
        f"The bag holds no definition of {name}. Source the workspace that has its package, "
        "or list the package's folder in the setting message_folders."
    )
