"""ROS 1 bags, through rosbags. One that was never closed has no index, and is read in order."""

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from rosbags.rosbag1.reader import (
    Header,
    Reader,
    ReaderError,
    RecordType,
    decompressors,
    read_bytes,
    read_uint32,
)
from rosbags.typesys.msg import normalize_msgtype

from .base import BagFile, Block, Topic, in_blocks

# bz2 raises OSError, lz4 RuntimeError, and rosbags asserts what it finds in an index.
_DAMAGE = (
    ReaderError,
    AssertionError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    ValueError,
    struct.error,
)
Row = tuple[int, bytes, int]  # connection, message, time in ns


class Ros1File(BagFile):
    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__()
        self._path = path
        self._reader: Reader | None = None
        try:
            self._reader = reader = stack.enter_context(Reader(path))
        except _DAMAGE:
            self.damaged = True
            for block in in_blocks(self._scan()):
                self._count(np.array(block.topics), np.array(block.received))
            return
        self.start, self.end = reader.start_time, reader.end_time
        for link in reader.connections:
            self.channels[link.id] = Topic(link.topic, link.msgtype, link.msgdef.data, "ros1")
            self.counts[link.id] = link.msgcount

    def _stored(self, names: dict[int, str]) -> Iterator[Block]:
        rows = self._indexed(self._reader, names) if self._reader else self._scan()
        return in_blocks((names[key], raw, time / 1e9) for key, raw, time in rows if key in names)

    def _indexed(self, reader: Reader, names: dict[int, str]) -> Iterator[Row]:
        try:
            links = [link for link in reader.connections if link.id in names]
            yield from ((link.id, raw, time) for link, time, raw in reader.messages(links))
        except _DAMAGE:
            self.damaged = True

    def _scan(self) -> Iterator[Row]:
        with open(self._path, "rb") as file:
            file.readline()
            try:
                yield from self._records(file, self._path.stat().st_size)
            except _DAMAGE:
                return

    def _records(self, file: BinaryIO, end: int) -> Iterator[Row]:
        while file.tell() < end:
            header = Header.read(file)
            kind = header.get_uint8("op")
            if kind == RecordType.CONNECTION:
                details = Header.read(file)
                self.channels[header.get_uint32("conn")] = Topic(
                    header.get_string("topic"),
                    normalize_msgtype(details.get_string("type")),
                    details.get_string("message_definition"),
                    "ros1",
                )
                continue
            size = read_uint32(file)
            if kind == RecordType.MSGDATA:
                yield header.get_uint32("conn"), read_bytes(file, size), header.get_time("time")
            elif kind != RecordType.CHUNK:
                file.seek(size, os.SEEK_CUR)
            elif (compression := header.get_string("compression")) != "none":
                # The records of a plain chunk just follow, even if its size was never written.
                data = decompressors[compression](read_bytes(file, size))
                yield from self._records(BytesIO(data), len(data))
