"""Runs a command, and turns users' mistakes into short messages."""

import gc
import io
import logging
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from ..errors import InputError
from .arguments import build_parser

_NEVER_REPLACED = (".npz", ".buffer", ".bag", ".db3", ".mcap", ".zstd", ".yaml")


def run_process() -> int:
    """`main` for a process that ends with it."""
    # Collections walk numba's and matplotlib's objects in vain, for a fifth of a short run.
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may hold what the terminal cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("terrain_discovery").setLevel(logging.INFO)
    try:
        # Imported only now, so that --help and each command pay for nothing else.
        from ..config import load_config

        _check_paths(arguments)
        module, function = arguments.handler.split(":")
        config = load_config(*arguments.config)
        getattr(import_module(f".{module}", __package__), function)(arguments, config)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _check_paths(arguments: Namespace) -> None:
    """Before any work, so that nothing is overwritten and no time is lost."""
    bags = [bag.resolve() for bag in getattr(arguments, "bags", [])]
    if len(set(bags)) < len(bags):
        logging.getLogger(__name__).warning("A bag is given more than once, and counts each time.")
    if (out := getattr(arguments, "out", None)) is None or not out.exists():
        return
    if out.is_dir() != (arguments.out_kind == "DIR"):
        wanted = "a CSV file" if out.is_dir() else "a folder"
        raise InputError(f"--out {out} must be {wanted}. Pick another name.")
    inputs = [*bags, *arguments.config, getattr(arguments, "model", None)]
    is_input = any(path and path.resolve() == out.resolve() for path in inputs)
    if out.is_file() and (is_input or out.suffix.lower() in _NEVER_REPLACED):
        raise InputError(f"--out {out} is an input, model or bag. Pick another name.")
