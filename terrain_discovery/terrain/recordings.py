"""The strides of whole bags."""

import logging
import os
import queue
import threading
import time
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
from .strides import StrideCutter, warm_up

log = logging.getLogger(__name__)

_WORK_FOR_A_WORKER = 3.0  # s: less is done sooner than another process starts


def read_strides(paths: Sequence[Path], config: Config, layout: Layout | None = None) -> Strides:
    """The rows of all the bags. With no `layout`, they share that of the first one that moves."""
    warm_up()  # so that the first bag shows how long reading takes
    found = None
    for index, path in enumerate(paths):
        began = time.process_time()
        rows = _read(path, config, layout)
        if isinstance(rows, Strides):
            found = (index, rows, (time.process_time() - began) / _size(path))
            if layout or rows.usable.any():
                break
    if not found:
        raise InputError(rows)

    first, table, pace = found
    others = [*paths[:first], *paths[first + 1 :]]
    results = _read_spread(others, config, table.layout, pace) if others else []
    results.insert(first, table)
    parts = []
    for index, rows in enumerate(results):
        if isinstance(rows, Strides):
            parts.append(replace(rows, recording=np.full_like(rows.recording, index)))
        else:
            log.warning("%s", rows)
    return Strides.concatenate(parts)


def _read(path: Path, config: Config, layout: Layout | None) -> Strides | str:
    """The bag's rows, or why it has none."""
    cutter, parts = StrideCutter(config.strides, layout), []
    for batch in chain(read_bag(path, config.sensors, ROLES), [None]):
        try:
            rows = cutter.push(batch) if batch else cutter.finish()
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        parts += [rows] if rows else []
    if not parts:
        return f"{path} gave no strides. {' '.join(cutter.problems()) or 'It is too short.'}"
    for problem in cutter.problems(overall=True):
        log.warning("%s: %s", path, problem)
    return Strides.concatenate(parts)


def _read_spread(
    paths: list[Path], config: Config, layout: Layout, pace: float
) -> list[Strides | str]:
    """As `joblib.parallel_config` says, or else on as many cores as pay at `pace` s a byte."""
    import joblib

    _, chosen = joblib.parallel.get_active_backend()
    worth = int(pace * sum(map(_size, paths)) / _WORK_FOR_A_WORKER)
    workers = chosen or max(1, min(len(paths), joblib.cpu_count(), worth))
    read = joblib.delayed(_read_elsewhere)
    results = joblib.Parallel(workers)(read(os.getpid(), path, config, layout) for path in paths)
    for _, records in results:
        for record in records:
            logging.getLogger(record.name).log(record.levelno, "%s", record.msg)
    return [rows for rows, _ in results]


def _read_elsewhere(
    caller: int, path: Path, config: Config, layout: Layout
) -> tuple[Strides | str, list[logging.LogRecord]]:
    """Also brings back what another process logged, which would otherwise be lost."""
    if os.getpid() == caller:
        return _read(path, config, layout), []
    records: queue.Queue[logging.LogRecord] = queue.Queue()
    handler, logger = QueueHandler(records), logging.getLogger("terrain_discovery")
    thread = threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return _read(path, config, layout), list(records.queue)
    finally:
        logger.removeHandler(handler)


def _size(path: Path) -> int:
    files = Path(path).iterdir() if Path(path).is_dir() else [Path(path)]
    return 1 + sum(file.stat().st_size for file in files if file.is_file())
