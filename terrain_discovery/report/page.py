"""Filling in a template. Whatever goes into one is escaped."""

from pathlib import Path
from typing import Any

import jinja2
from matplotlib.colors import to_hex

from ..palette import colour
from ..storage import atomic_file


def write_page(path: Path, template: str, **content: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        colour=lambda label: to_hex(colour(label)),
        ink=lambda label: "#000" if sum(colour(label)) > 1.3 else "#fff",
        percent=lambda share, places=0: f"{share:.{places}%}",
        thousands="{:,}".format,
        counted=lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
    )
    # A file's name need not be valid Unicode.
    with atomic_file(path, "w", encoding="utf-8", errors="replace") as file:
        file.write(environment.get_template(template).render(content))
