"""report.html: one file that shows what was learned, and how far to trust it."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError


@contextmanager
def reporting(path: Path) -> Iterator[Path]:
    """Import and write a report in this block, after the results are saved."""
    path.unlink(missing_ok=True)  # an earlier run's report must not stand beside new results
    try:
        yield path
    except Exception as error:
        raise InputError(
            f"The results are saved in {path.parent}, but the report could not be drawn "
            f"({type(error).__name__}: {error}). Check the disk, and that matplotlib imports."
        ) from error
    print(f"Report: {path}")


def set_aside_results(folder: Path, other: str) -> None:
    """Both commands write these two names. `other` is the summary's key for the other's count."""
    summary = folder / "summary.json"
    with suppress(FileNotFoundError, ValueError, TypeError):
        if other in json.loads(summary.read_bytes()):
            for path in (summary, folder / "report.html"):
                kept = path.replace(path.with_name(f"{other}_{path.name}"))
                logging.getLogger(__name__).info("The %s already there is now %s.", path.stem, kept)
