"""Runs a command, and turns users' mistakes into short messages."""

import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import InputError
from .arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("terrain_discovery").setLevel(logging.INFO)
    try:
        # Imported only now, so that --help and each command pay for nothing else.
        from ..config import load_config

        module, function = arguments.handler.split(":")
        config = load_config(arguments.config)
        getattr(import_module(f".{module}", __package__), function)(arguments, config)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
