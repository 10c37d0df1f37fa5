"""Strides as a running node buffers them: a record each, in memory or in the saved buffer."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..config import TerrainSettings
from ..errors import InputError
from ..record_buffer import read_records
from .model import TerrainModel
from .records import Strides
from .training import train

log = logging.getLogger(__name__)


def read_saved_strides(path: Path) -> Strides:
    """The usable strides in a node's saved buffer, oldest first."""
    if not (records := read_records(path)):
        raise InputError(f"The buffer {path} is empty. Walk with the nodes running to fill it.")
    return _joined(records)


def train_on_records(
    records: Sequence[bytes], settings: TerrainSettings, previous: TerrainModel | None
) -> TerrainModel:
    training = train(_joined(records), settings, previous)
    model = training.model
    names = ", ".join(f"{terrain}: {model.name(terrain)}" for terrain in model.ids)
    log.info(f"Terrains in {len(records)} strides: {names}.")
    if doubts := training.summary["doubts"]:
        log.warning(" ".join(doubts))
    return model


def _joined(records: Sequence[bytes]) -> Strides:
    return Strides.concatenate([Strides.from_bytes(record) for record in records])
