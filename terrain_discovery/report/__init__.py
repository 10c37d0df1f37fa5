"""report.html: one file that shows what was learned, and how far to trust it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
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


def warn_if_shared(folder: Path, other_model: str) -> None:
    """Terrain and views each write a report.html and a summary.json."""
    if (folder / other_model).exists():
        logging.getLogger(__name__).warning(
            "%s also holds %s, whose report and summary are replaced. Give each its own folder.",
            folder,
            other_model,
        )
