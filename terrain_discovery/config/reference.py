"""Writes the commented parameter file and its page in the docs, from the groups of settings.

Run `python -m terrain_discovery.config.reference` in the repository after changing a setting.
"""

import json
import math
import re
import textwrap
from dataclasses import Field, fields
from pathlib import Path

from .groups import GROUPS
from .schema import Settings

_GENERATED = "Written by `python -m terrain_discovery.config.reference`."
_YAML_HEAD = f"""\
# Every setting, at its default. Copy this file, and keep only the lines that you change.
# Commands take it as --config, nodes as --params-file, and launch files as params_file.
# {_GENERATED}
/**:
  ros__parameters:"""
_PAGE_HEAD = f"""\
# Parameters

<!-- {_GENERATED} -->

One ROS parameter file serves commands (`--config`), nodes (`--params-file`) and launch files
(`params_file:=`). [config/terrain_discovery.yaml](../config/terrain_discovery.yaml) lists every
setting, and [config/paper.yaml](../config/paper.yaml) selects the papers' exact recipes.

```yaml
/**:                    # every node
  ros__parameters:
    imu_topic: /rhex/imu
/**/view_node:          # one node, in any namespace
  ros__parameters:
    model_path: /data/office.npz
```

Nodes read their parameters once, at start. A misspelt name or a value out of range is refused,
with the nearest valid one. ROS has no empty list: write `[""]`."""


def parameter_file() -> str:
    lines, written = [_YAML_HEAD], set()
    for group in GROUPS:
        lines.append(f"\n    # ---- {_title(group)} ----")
        for declared in fields(group):
            if declared.name in written:
                continue
            written.add(declared.name)
            facts = {"Unit": declared.metadata["unit"], "Values": _values(declared)}
            facts["Default"] = _default(declared)
            summary = " ".join(f"{name}: {fact}." for name, fact in facts.items() if fact)
            lines.append("")
            for text in (declared.metadata["help"], summary):
                lines += [f"    # {line}" for line in textwrap.wrap(text, 94)]
            lines.append(f"    {declared.name}: {_default(declared)}")
    return "\n".join(lines) + "\n"


def page() -> str:
    lines = [_PAGE_HEAD]
    for group in GROUPS:
        lines += [f"\n## {_title(group)}\n", "| Name | Default | Unit | Values | Meaning |"]
        lines.append("| --- " * 5 + "|")
        for declared in fields(group):
            details = declared.metadata
            cells = f"`{declared.name}`", f"`{_default(declared)}`", details["unit"]
            lines.append(f"| {' | '.join([*cells, _values(declared), details['help']])} |")
    return "\n".join(lines) + "\n"


FILES = {"config/terrain_discovery.yaml": parameter_file, "docs/parameters.md": page}


def _title(group: type[Settings]) -> str:
    words = re.sub(r"\B([A-Z])", r" \1", group.__name__).capitalize()
    return f"{words} ({', '.join(group.NODES)})"


def _default(declared: Field) -> str:
    return json.dumps([""] if declared.default == () else declared.default)


def _values(declared: Field) -> str:
    low, high = declared.metadata["low"], declared.metadata["high"]
    if math.isinf(low) and math.isinf(high):
        return ", ".join(declared.metadata["choices"])
    return f"{low:.10g} to {high:.10g}"


if __name__ == "__main__":
    for name, content in FILES.items():
        Path(name).write_text(content(), encoding="utf-8")
