"""Runs a command, and turns users' mistakes into short messages."""

import io
import logging
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ..errors import InputError
from .arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may hold what the terminal cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("terrain_discovery").setLevel(logging.INFO)
    try:
        # Imported only now, so that --help and each command pay for nothing else.
        from ..config import load_config

        _protect_inputs(arguments)
        module, function = arguments.handler.split(":")
        config = load_config(arguments.config)
        getattr(import_module(f".{module}", __package__), function)(arguments, config)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _protect_inputs(arguments: Namespace) -> None:
    """Refuse an --out that would replace an input, or a file inside a bag."""
    given = vars(arguments).copy()
    if (out := given.pop("out", None)) is None or not out.is_file():
        return
    for value in given.values():
        for path in value if isinstance(value, list) else [value]:
            is_inside = isinstance(path, Path) and out.resolve().is_relative_to(path.resolve())
            if is_inside and not (path.is_dir() and out.suffix == ".csv"):
                raise InputError(f"--out {out} is an input of this command. Pick another name.")
