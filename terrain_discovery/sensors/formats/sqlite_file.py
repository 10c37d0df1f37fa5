"""The sqlite3 storage of ROS 2."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .base import BagFile, Block, Topic, in_blocks


class SqliteFile(BagFile):
    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__()
        uri = f"{path.resolve().as_uri()}?immutable=1"
        self._database = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        self._database.execute("PRAGMA writable_schema = ON")
        definitions = {}
        with suppress(sqlite3.DatabaseError):
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(self._database.execute(query))
        query = "SELECT id, name, type, serialization_format FROM topics"
        for key, name, kind, encoding in self._database.execute(query):
            self.channels[key] = Topic(name, kind, definitions.get(kind, ""), encoding)
        cursor = self._database.execute("SELECT topic_id, timestamp FROM messages ORDER BY id")
        while rows := cursor.fetchmany(4096):
            self._count(*np.array(rows).T)

    def _stored(self, names: dict[int, str]) -> Iterator[Block]:
        query = f"SELECT topic_id, data, timestamp / 1e9 FROM messages WHERE topic_id IN ({','.join(map(str, names))}) ORDER BY id"
        return in_blocks(
            (names[key], raw, time) for key, raw, time in self._database.execute(query)
        )
