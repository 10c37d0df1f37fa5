"""MCAP: through its index where it has one, and otherwise record by record up to any cut."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from io import BytesIO
from pathlib import Path

import lz4.frame
import numpy as np
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, ChunkIndex, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk, get_chunk_data_stream

from .base import BagFile, Block, Topic, in_blocks

# lz4 raises RuntimeError; a failed checksum and bad text are ValueErrors.
_DAMAGE = (
    McapError,
    struct.error,
    zstandard.ZstdError,
    RuntimeError,
    ValueError,
    OverflowError,
    MemoryError,
)
_RECORD_HEAD = 9  # opcode and length
_CHUNK_HEAD = _RECORD_HEAD + 40  # if its compression has an empty name
_MESSAGE_HEAD = _RECORD_HEAD + 22
_SPARSE_BYTES = 4096  # of chunk for each wanted message, above which they are read one by one


class McapFile(BagFile):
    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__()
        self._path, self._size = path, path.stat().st_size
        self._file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
        self._chunks: list[ChunkIndex] = []
        try:
            self._count_by_index()
        except (*_DAMAGE, OSError, StopIteration):
            self._chunks = []
        if not self._chunks:
            super().__init__()
            self._count_by_reading()

    def _count_by_index(self) -> None:
        summary = SeekingReader(self._file, record_size_limit=self._size).get_summary()
        if not summary or not summary.statistics:
            return
        for key, channel in summary.channels.items():
            self.channels[key] = _topic(channel, summary.schemas.get(channel.schema_id))
        chunks = [chunk for chunk in summary.chunk_indexes if chunk.message_index_offsets]
        chunks.sort(key=lambda chunk: chunk.chunk_start_offset)
        for chunk in chunks:
            self._count(*self._index(chunk, list(chunk.message_index_offsets))[:2])
        declared = summary.statistics.message_count
        if self.counts.keys() <= self.channels.keys() and self.counts.total() >= declared:
            self._chunks = chunks

    def _count_by_reading(self) -> None:
        schemas, seen = {}, []
        for record in self._records():
            if isinstance(record, Message):
                seen.append((record.channel_id, record.log_time % 2**63))
                if len(seen) == 2**16:
                    self._count(*np.array(seen).T)
                    seen = []
            elif isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                self.channels[record.id] = _topic(record, schemas.get(record.schema_id))
        self._count(*np.array(seen).reshape(-1, 2).T)

    def _stored(self, names: dict[int, str]) -> Iterator[Block]:
        if not self._chunks:
            yield from in_blocks(
                (names[record.channel_id], record.data, record.log_time / 1e9)
                for record in self._records()
                if isinstance(record, Message) and record.channel_id in names
            )
        for chunk in self._chunks:
            if wanted := [key for key in chunk.message_index_offsets if key in names]:
                channels, times, offsets = self._index(chunk, wanted)
                try:
                    raws = self._payloads(chunk, offsets)
                except (*_DAMAGE, IndexError, OSError):
                    self.damaged = True
                    continue
                yield Block([names[key] for key in channels.tolist()], raws, (times / 1e9).tolist())

    def _index(self, chunk: ChunkIndex, channels: list[int]) -> np.ndarray:
        """Rows of channel, time and offset. The library would build a tuple for each message."""
        parts = []
        for channel in channels:
            self._file.seek(chunk.message_index_offsets[channel])
            opcode, _, key, size = struct.unpack("<BQHI", self._file.read(15))
            if (opcode, key) != (Opcode.MESSAGE_INDEX, channel) or size > self._size:
                raise McapError("damaged message index")
            entries = np.frombuffer(self._file.read(size), "<i8").reshape(-1, 2)
            parts.append(np.column_stack([np.full(len(entries), channel), entries]))
        rows = np.concatenate(parts)
        return rows[np.argsort(rows[:, 2], kind="stable")].T

    def _payloads(self, chunk: ChunkIndex, offsets: np.ndarray) -> list[bytes]:
        if not chunk.compression and chunk.uncompressed_size > _SPARSE_BYTES * len(offsets):
            first = chunk.chunk_start_offset + _CHUNK_HEAD
            return [self._payload_at(first + offset) for offset in offsets.tolist()]
        self._file.seek(chunk.chunk_start_offset + _RECORD_HEAD)
        stream, size = get_chunk_data_stream(Chunk.read(ReadDataStream(self._file)), True)
        data = stream.read(size)
        lengths: np.ndarray = np.ndarray(size - 8, "<i8", data, 1, (1,))[offsets]
        starts, stops = offsets + _MESSAGE_HEAD, offsets + _RECORD_HEAD + lengths
        return [data[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]

    def _payload_at(self, position: int) -> bytes:
        self._file.seek(position)
        opcode, length = struct.unpack_from("<BQ", self._file.read(_MESSAGE_HEAD))
        if opcode != Opcode.MESSAGE or not _MESSAGE_HEAD <= _RECORD_HEAD + length <= self._size:
            raise McapError("damaged message")
        return self._file.read(_RECORD_HEAD + length - _MESSAGE_HEAD)

    def _records(self) -> Iterator[McapRecord]:
        with open(self._path, "rb") as file:
            whole = 0
            try:
                for record in StreamReader(file, emit_chunks=True).records:
                    whole = file.tell()
                    yield from self._unpack(record) if isinstance(record, Chunk) else [record]
            except _DAMAGE:
                self.damaged = True
                file.seek(whole)
                with suppress(*_DAMAGE):
                    if file.read(_RECORD_HEAD)[:1] == bytes([Opcode.CHUNK]):
                        yield from _start_of(Chunk.read(ReadDataStream(file)))

    def _unpack(self, chunk: Chunk) -> list[McapRecord]:
        try:
            return breakup_chunk(chunk, validate_crc=True)
        except _DAMAGE:
            self.damaged = True
            return []


def _start_of(chunk: Chunk) -> Iterator[McapRecord]:
    """The records in a chunk that was cut, which ends by raising as the file did."""
    data = chunk.data
    if chunk.compression == "zstd":
        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
    elif chunk.compression == "lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data)
    return StreamReader(BytesIO(data), skip_magic=True).records


def _topic(channel: Channel, schema: Schema | None) -> Topic:
    name, text = (schema.name, schema.data.decode(errors="replace")) if schema else ("", "")
    if name.count("/") == 1:
        name = name.replace("/", "/msg/")
    return Topic(channel.topic, name, text, channel.message_encoding)
