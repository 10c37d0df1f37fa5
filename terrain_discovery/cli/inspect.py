"""The inspect command: what a bag holds, what is wrong with it, and a config to start from."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from logging.handlers import BufferingHandler
from pathlib import Path

from ..config import Config
from ..errors import InputError
from ..record_buffer import is_saved_buffer
from ..sensors.bag import Bag, topic_source
from ..sensors.decoding import Decoder, Source
from ..sensors.field_paths import list_paths
from ..sensors.message_types import is_standard
from ..sensors.roles import ROLES
from ..sensors.topics import AmbiguousTopics, of_type
from ..storage import atomic_file
from ..terrain.strides import StrideCutter
from ..views.scanners import Imager
from .inspection import Inspection, describe
from .starter_config import starter_config


def inspect(arguments: Namespace, config: Config) -> None:
    target = arguments.write_config
    if target and (target.exists() or target.is_symlink()):
        raise InputError(f"{target} exists already. Give another name, or delete it first.")
    if is_saved_buffer(arguments.bag):
        raise InputError(
            f"{arguments.bag} is a node's saved buffer, not a bag. "
            "Give it to discover if it holds strides, or to views learn if it holds scans."
        )
    found = examine(arguments.bag, config)
    print(describe(found))
    if target:
        text = starter_config(found, config)
        with atomic_file(target, "w", encoding="utf-8") as file:
            file.write(text)
        print(f"\nWrote {target}. Pass it with --config, or to the launch file as params_file.")


def examine(path: Path, config: Config) -> Inspection:
    """Read the whole bag as the other commands would, going on wherever they would stop."""
    with _notes_of_reading() as notes, Bag(path) as bag:
        found = Inspection(path, len(bag.files), bag.duration, bag.topics)
        decoder = Decoder(config.sensors)
        for role in ROLES:
            try:
                for source in _sources(bag, role, config, found):
                    decoder.add_source(source)
                    found.sources.append(source)
            except InputError as error:
                found.problems.append(str(error))
        _read(bag, decoder, config, found)
        found.unstamped = decoder.unstamped
        if not found.topics_of("joints"):
            _note_custom_messages(bag, config, found)
    found.problems[:0] = [note.getMessage().removeprefix(f"{path}: ") for note in notes]
    return found


def _sources(bag: Bag, role: str, config: Config, found: Inspection) -> list[Source]:
    try:
        return bag.sources(role, config.sensors)
    except AmbiguousTopics as error:
        busiest = max(error.topics, key=lambda topic: topic.count)
        found.choices[role] = [topic.name for topic in error.topics]
        found.choice_texts.append(str(error))
        return [topic_source(role, busiest, config.sensors)]


def _read(bag: Bag, decoder: Decoder, config: Config, found: Inspection) -> None:
    cutter = StrideCutter(config.strides) if found.topics_of("imu") else None
    imager = Imager(config.views) if found.topics_of("scans") else None
    batches = bag.read(decoder, {source.topic for source in found.sources})
    for batch in chain(batches, [None]):
        if batch:
            found.tally.add(batch)
        try:
            if cutter and (rows := cutter.push(batch) if batch else cutter.finish()):
                found.layout = rows.layout
                found.reasons.update(rows.reason.tolist())
        except InputError as error:
            cutter = None
            found.problems.append(str(error))
        try:
            if imager and batch:
                imager.push(batch)
        except InputError as error:
            imager = None
            found.problems.append(str(error))
    if cutter:
        found.problems += cutter.problems(overall=True)


def _note_custom_messages(bag: Bag, config: Config, found: Inspection) -> None:
    """Find the paths in custom messages that could lead to legs."""
    for topic in bag.topics.values():
        if not topic.count or is_standard(topic.type) or of_type("mounts", [topic]):
            continue
        try:
            kind = topic_source("joints", topic, config.sensors).type
        except InputError as error:
            found.problems.append(f"If {topic.name} holds the legs, it can't be read yet. {error}")
            continue
        if paths := list(list_paths(kind.fields)):
            found.custom_lists[topic.name] = paths


@contextmanager
def _notes_of_reading() -> Iterator[list[logging.LogRecord]]:
    """What reading logs belongs in the report, which also says all that strides would log."""
    reading, terrain = (logging.getLogger(f"terrain_discovery.{n}") for n in ("sensors", "terrain"))
    handler = BufferingHandler(capacity=sys.maxsize)
    reading.addHandler(handler)
    reading.propagate = terrain.propagate = False
    try:
        yield handler.buffer
    finally:
        reading.removeHandler(handler)
        reading.propagate = terrain.propagate = True
