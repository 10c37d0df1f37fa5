"""Bags of every kind as a stream of Batches."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import zstandard
from tqdm import tqdm

from ..config import SensorSettings
from ..errors import InputError
from .decoding import Decoder, MessageType, Source
from .formats.base import BagFile, Block, Topic
from .formats.folder import BAG_SUFFIX, ZSTD_MAGIC, list_files, open_file
from .samples import Batch
from .topics import choose, nothing_to_read

_log = logging.getLogger(__name__)

_BATCH_MESSAGES = 16_384
_BATCH_BYTES = 4 * 2**20
_MAX_MESSAGE_BYTES = 64 * 2**20
_MAIN_ROLES = ("imu", "joints", "scans")


def read_bag(path: Path, settings: SensorSettings, roles: Collection[str]) -> Iterator[Batch]:
    """The messages for the roles, which are names of Batch fields, in bounded memory.

    A role that the bag lacks stays empty, but it is an InputError to find none of the IMU,
    joints and scans that were asked for.
    """
    with Bag(path) as bag:
        try:
            sources = [source for role in sorted(roles) for source in bag.sources(role, settings)]
            main = [role for role in _MAIN_ROLES if role in roles]
            if main and not any(source.role in main for source in sources):
                raise InputError(nothing_to_read(main, bag.topics.values()))
            yield from bag.read(Decoder(settings, sources), {source.topic for source in sources})
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def recording_names(paths: Sequence[Path]) -> list[str]:
    """A short name for each bag, with as many of its parent folders as tell it from the others."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    parts = [(*path.parts[1:-1], BAG_SUFFIX.sub("", path.name) or path.name) for path in whole]
    names, seen = [], Counter[str]()
    for own in parts:
        depth = 1
        while any(other != own and other[-depth:] == own[-depth:] for other in parts):
            depth += 1
        name = os.fsencode("/".join(own[-depth:])).decode(errors="replace")
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


class Bag(ExitStack):
    """An open bag. Whatever is missing from it is logged as a warning."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = Path(path)
        self.files: list[BagFile] = []
        self.topics: dict[str, Topic] = {}
        with ExitStack() as stack:
            self._open(stack)
            self.push(stack.pop_all())

    @property
    def count(self) -> int:
        return sum(file.counts.total() for file in self.files)

    @property
    def duration(self) -> float:
        first, last = min(f.start for f in self.files), max(f.end for f in self.files)
        return max(last - first, 0) / 1e9

    def _open(self, stack: ExitStack) -> None:
        paths, declared, problems = list_files(self.path)
        for path in paths:
            try:
                file = open_file(path, stack)
            except InputError as error:
                if len(paths) == 1:
                    raise
                problems.append(f"Leaving out a file: {error}")
                continue
            self.files.append(file)
            if file.damaged:
                problems.append(
                    f"{path.name} is cut short or damaged. Recovered {file.counts.total()} "
                    f"messages, covering {max(file.end - file.start, 0) / 1e9:.1f} s."
                )
            for key, topic in file.channels.items():
                self._add_topic(replace(topic, count=file.counts[key]), problems)
        if not self.files:
            raise InputError(f"{self.path} has no file that can be read. {problems[-1]}")
        if self.count < declared:
            problems.append(f"Found {self.count} of the {declared} messages that it declares.")
        for problem in problems:
            _log.warning(f"{self.path}: {problem}")

    def _add_topic(self, topic: Topic, problems: list[str]) -> None:
        known = self.topics.get(topic.name)
        if known is None or not known.count:
            self.topics[topic.name] = topic
            return
        if topic.count and topic.type != known.type:
            problems.append(f"{topic.name} has two types, and is read as {known.type}.")
        self.topics[topic.name] = replace(known, count=known.count + topic.count)

    def sources(self, role: str, settings: SensorSettings) -> list[Source]:
        def peek(topic: Topic) -> Batch:
            decoder = Decoder(settings, [topic_source(role, topic, settings)])
            decoder.extend(*next(self._blocks({topic.name}), Block([], [], [])))
            return decoder.take()

        chosen = choose(role, self.topics, settings, peek)
        return [topic_source(role, topic, settings) for topic in chosen]

    def read(self, decoder: Decoder, topics: Collection[str]) -> Iterator[Batch]:
        expected, count, size = sum(self.topics[name].count for name in topics), 0, 0
        with tqdm(
            desc=self.path.name,
            total=expected,
            unit=" messages",
            unit_scale=True,
            delay=2,
            mininterval=1,
            leave=False,
        ) as progress:
            for block in self._blocks(topics):
                decoder.extend(*block)
                progress.update(len(block.raws))
                count += len(block.raws)
                size += sum(map(len, block.raws))
                if size > _BATCH_BYTES or len(decoder) > _BATCH_MESSAGES:
                    size = 0
                    yield decoder.take()
        if len(decoder):
            yield decoder.take()
        if (good := count - decoder.malformed.total()) < expected:
            _log.warning(
                f"{self.path}: Read {good} of the {expected} messages on "
                f"{', '.join(sorted(topics))}. The rest are damaged."
            )

    def _blocks(self, topics: Collection[str]) -> Iterator[Block]:
        for file in self.files:
            for block in file.blocks(topics):
                # CDR starts with a zero byte, so this can only be compression by message.
                if block.raws and block.raws[0].startswith(ZSTD_MAGIC):
                    block = block._replace(raws=_decompressed(block.raws))
                yield block


def topic_source(role: str, topic: Topic, settings: SensorSettings) -> Source:
    if topic.encoding not in ("cdr", "ros1"):
        raise InputError(
            f"{topic.name} is serialized as {topic.encoding!r}. Convert the bag to ROS 2's cdr."
        )
    ros1, folders = topic.encoding == "ros1", settings.message_folders
    return Source(
        role, topic.name, MessageType.of_definition(topic.type, topic.definition, ros1, folders)
    )


def _decompressed(raws: list[bytes]) -> list[bytes]:
    decompressor = zstandard.ZstdDecompressor()
    plain = []
    for raw in raws:
        try:
            plain.append(decompressor.decompress(raw, _MAX_MESSAGE_BYTES))
        except zstandard.ZstdError:
            plain.append(b"")  # which the decoder counts as malformed
    return plain
