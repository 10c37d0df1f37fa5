"""The strides of whole bags."""

import logging
import os
import queue
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from logging.handlers import QueueHandler
from pathlib import Path

import numpy as np

from ..config import Config
from ..errors import InputError
from ..sensors.bag import read_bag
from ..sensors.timeline import ROLES
from .layout import Layout
from .records import Strides
from .strides import StrideCutter

log = logging.getLogger(__name__)

_BYTES_FOR_A_WORKER = 50 * 2**20  # less is read sooner than a process starts


def read_strides(paths: Sequence[Path], config: Config, layout: Layout | None = None) -> Strides:
    """The rows of all the bags. With no `layout`, they share that of the first one that moves."""
    first = None
    if layout is None and len(paths) > 1:
        first, layout = _first_layout(paths, config)
    jobs = [(path, config, None if n == first else layout) for n, path in enumerate(paths)]
    results = _read_spread(jobs) if len(jobs) > 1 else [_read(*jobs[0])]
    parts = [
        replace(rows, recording=np.full_like(rows.recording, index))
        for index, rows in enumerate(results)
        if isinstance(rows, Strides)
    ]
    excuses = [excuse for excuse in results if isinstance(excuse, str)]
    if not parts:
        raise InputError(excuses[0])
    for excuse in excuses:
        log.warning("%s", excuse)
    return Strides.concatenate(parts)


def _read(path: Path, config: Config, layout: Layout | None, peek: bool = False) -> Strides | str:
    """The bag's rows, or why it has none. With `peek`, only those of the first batch with any."""
    cutter, parts = StrideCutter(config.strides, layout), []
    for batch in chain(read_bag(path, config.sensors, ROLES), [None]):
        try:
            rows = cutter.push(batch) if batch else cutter.finish()
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if rows and peek:
            return rows
        parts += [rows] if rows else []
    if not parts:
        return f"{path} gave no strides. {' '.join(cutter.problems()) or 'It is too short.'}"
    for problem in cutter.problems(overall=True):
        log.warning("%s: %s", path, problem)
    return Strides.concatenate(parts)


def _first_layout(paths: Sequence[Path], config: Config) -> tuple[int | None, Layout | None]:
    """The first bag that moves, and its layout. If none does, the last that has a layout."""
    found: tuple[int | None, Layout | None] = (None, None)
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)  # each bag has its say when it is read in full
    try:
        for index, path in enumerate(paths):
            rows = _read(path, config, None, peek=True)
            if isinstance(rows, Strides):
                found = (index, rows.layout)
                if rows.usable.any():
                    break
    finally:
        logging.disable(before)
    return found


def _read_spread(jobs: list[tuple[Path, Config, Layout | None]]) -> list[Strides | str]:
    """Over this computer's cores if that pays, or as `joblib.parallel_config` says."""
    import joblib

    _, chosen = joblib.parallel.get_active_backend()
    size = sum(_size(Path(path)) for path, *_ in jobs)
    workers = min(len(jobs), joblib.cpu_count(), 1 + size // _BYTES_FOR_A_WORKER)
    read = joblib.delayed(_read_elsewhere)
    results = joblib.Parallel(n_jobs=chosen or workers)(read(os.getpid(), *job) for job in jobs)
    for _, records in results:
        for record in records:
            logging.getLogger(record.name).log(record.levelno, "%s", record.msg)
    return [rows for rows, _ in results]


def _read_elsewhere(
    caller: int, path: Path, config: Config, layout: Layout | None
) -> tuple[Strides | str, list[logging.LogRecord]]:
    """Also brings back what another process logged, which would otherwise be lost."""
    if os.getpid() == caller:
        return _read(path, config, layout), []
    records: queue.Queue[logging.LogRecord] = queue.Queue()
    handler, logger = QueueHandler(records), logging.getLogger("terrain_discovery")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return _read(path, config, layout), list(records.queue)
    finally:
        logger.removeHandler(handler)


def _size(path: Path) -> int:
    files = path.iterdir() if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())
