"""Reading the ROS parameter YAML that the nodes read too."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..errors import InputError
from .groups import GROUPS, Config, check_names
from .nodes import ClusteringNodeSettings, NodeSettings
from .schema import Group
from .sensors import SensorSettings
from .strides import StrideSettings
from .terrain import TerrainSettings
from .views import ViewSettings

MAX_CONFIG_BYTES = 256 * 1024
_EVERY_NODE = "**"
_SHAPE = "Settings go under '/**:' or a node's name, and then under 'ros__parameters:'."

Section = tuple[str, dict[str, Any]]


def load_config(*paths: Path) -> Config:
    """The settings in parameter files. As in ROS, a later file overrides an earlier one."""
    config, sections = Config(), []
    for path in paths:
        try:
            sections += _our_sections(_parse(Path(path)))
            _group(NodeSettings, sections)
            _group(ClusteringNodeSettings, sections)
            config = Config(
                _group(SensorSettings, sections),
                _group(StrideSettings, sections),
                _group(TerrainSettings, sections),
                _group(ViewSettings, sections),
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return config


def _parse(path: Path) -> Any:
    from ruamel.yaml import YAML, YAMLError

    with open(path, "rb") as file:
        content = file.read(MAX_CONFIG_BYTES + 1)
    if len(content) > MAX_CONFIG_BYTES:
        raise InputError(f"A parameter file may be at most {MAX_CONFIG_BYTES // 1024} KiB.")
    try:
        # The base loader leaves values as text, so each setting's own type decides.
        return YAML(typ="base", pure=True).load(content)
    except (YAMLError, RecursionError) as error:
        cause = str(error).partition("To suppress this check")[0].rstrip()
        raise InputError(f"This is not valid YAML: {cause}") from error


def _walk(name: str, tree: Any, seen: set[int]) -> Iterator[Section]:
    """Each node's parameters, through any nesting of namespaces."""
    if not isinstance(tree, dict):
        raise InputError(f"{name or 'The file'} is outside any node's parameters. {_SHAPE}")
    if id(tree) in seen and "ros__parameters" not in tree:  # aliases could multiply without end
        return
    seen.add(id(tree))
    for key, branch in tree.items():
        if key != "ros__parameters":
            yield from _walk(str(key), branch, seen)
        elif isinstance(branch, dict):
            node = name.rsplit("/", 1)[-1]
            yield _EVERY_NODE if node == "*" else node, {str(k): v for k, v in branch.items()}
        elif branch:
            raise InputError(f"ros__parameters of {name} must hold 'name: value' lines.")


def _our_sections(tree: Any) -> list[Section]:
    """Other nodes may share the file; a near miss of one of ours is a typing mistake."""
    ours = (_EVERY_NODE, *NodeSettings.NODES)
    if not tree:
        raise InputError(f"It holds no settings. {_SHAPE}")
    found = list(_walk("", tree, set()))
    for node, values in found:
        if node in ours:
            check_names(values)
            _check_placement(node, values)
        elif meant := get_close_matches(node, ours, n=1, cutoff=0.85):
            raise InputError(f"There is no node {node!r}. Did you mean {meant[0]}?")
    sections = [section for section in found if section[0] in ours]
    if found and not sections:
        raise InputError(f"No section is for {', '.join(NodeSettings.NODES)}. {_SHAPE}")
    return sections


def _check_placement(node: str, values: dict[str, Any]) -> None:
    for name in values:
        takers = [taker for group in GROUPS if name in group.names() for taker in group.NODES]
        if takers and node not in (_EVERY_NODE, *takers):
            raise InputError(f"{node} has no setting {name}. Move it under {takers[0]} or '/**'.")


def _group(group: type[Group], sections: list[Section]) -> Group:
    values: dict[str, Any] = {}
    for node, section in sections:
        if node in (_EVERY_NODE, *group.NODES):
            values.update(section)
    return group.pick(values)
