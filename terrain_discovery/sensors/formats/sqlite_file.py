"""The sqlite3 storage of ROS 2, whole or cut short."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import numpy as np

from ...errors import InputError
from .base import BagFile, Block, Topic

# typeof() reads none of a camera's image, and leaves out the rows of a page that was cut.
_MESSAGES = (
    "FROM messages NOT INDEXED WHERE typeof(data) = 'blob' AND typeof(timestamp) = 'integer'"
)
_FETCHED_ROWS = 1024
_LEAF_PAGE = b"\x0d"


class SqliteFile(BagFile):
    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__()
        self._stack = stack
        log = path.resolve().with_name(f"{path.resolve().name}-wal")
        if log.is_file() and log.stat().st_size:
            # The newest messages are in the log, and SQLite can't read one without writing.
            self.damaged = True
            path = self._copy(path.resolve(), log)
            with suppress(sqlite3.DatabaseError), closing(self._connect(path, "rw")) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._database = self._connect(path, "ro&immutable=1")
        self._read_topics(path)
        self._orphans: list[int] = []
        self._last_id = 0
        self._count_rows(self._fetch(self._database, f"SELECT id, topic_id, timestamp {_MESSAGES}"))
        self._reached = self._last_id
        if self.damaged and 2 * path.stat().st_size < shutil.disk_usage(gettempdir()).free:
            with suppress(sqlite3.DatabaseError):
                self._adopt_orphans(path)

    def _stored(self, names: dict[int, str]) -> Iterator[Block]:
        query = (
            f"SELECT topic_id, data, timestamp / 1e9 {_MESSAGES} "
            f"AND topic_id IN ({','.join(map(str, names))}) AND id"
        )
        for rows in chain(
            self._fetch(self._database, f"{query} <= {self._reached}"),
            (self._page_rows(page, f"{query} > {self._reached}") for page in self._orphans),
        ):
            if rows:
                keys, raws, times = zip(*rows, strict=True)
                yield Block([names[key] for key in keys], list(raws), list(times))

    def _read_topics(self, path: Path) -> None:
        definitions: dict[str, str] = {}
        with suppress(sqlite3.DatabaseError):  # before Iron, there is no such table
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions.update(self._database.execute(query))
        query = "SELECT id, name, type, serialization_format FROM topics WHERE name IS NOT NULL"
        for key, name, kind, encoding in chain(*self._fetch(self._database, query)):
            self.channels[key] = Topic(name, kind, definitions.get(kind) or "", encoding)
        if self.damaged and not self.channels:
            raise InputError(f"{path.name} is cut before its list of topics, or is not a ROS bag.")

    def _count_rows(self, fetched: Iterator[list[Any]]) -> None:
        for rows in filter(None, fetched):
            flat = np.fromiter(chain.from_iterable(rows), np.int64)
            self._count(flat[1::3], flat[2::3])
            self._last_id = int(flat[-3])

    def _adopt_orphans(self, path: Path) -> None:
        """A cut can take the pages that point to the last megabytes of rows, or to all of them.

        In a copy, SQLite is told that each such page is the whole table, and so reads its rows.
        """
        [(page_size,)] = self._database.execute("PRAGMA page_size")
        pages, copy = path.stat().st_size // page_size, self._copy(path)
        os.truncate(copy, pages * page_size)
        self._grafted = self._connect(copy, "rw")
        self._grafted.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        first_ids = {}
        with open(path, "rb") as file:
            for page in range(pages, 1, -1):
                if os.pread(file.fileno(), 1, (page - 1) * page_size) != _LEAF_PAGE:
                    continue
                ids = [key for (key,) in self._page_rows(page, f"SELECT id {_MESSAGES}")]
                if ids and ids[-1] <= self._reached:
                    break
                if ids:
                    first_ids[page] = ids[0]
        self._orphans = sorted(first_ids, key=first_ids.__getitem__)
        query = f"SELECT id, topic_id, timestamp {_MESSAGES} AND id > {self._reached}"
        self._count_rows(self._page_rows(page, query) for page in self._orphans)

    def _page_rows(self, page: int, query: str) -> list[Any]:
        self._grafted.executescript(
            f"UPDATE sqlite_master SET rootpage = {page} WHERE name = 'messages';"
            "PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON"
        )
        return list(chain(*self._fetch(self._grafted, query)))

    def _fetch(self, database: sqlite3.Connection, query: str) -> Iterator[list[Any]]:
        """Rows in lists, up to any damage. fetchmany would lose those just before it."""
        rows: list[Any] = []
        try:
            cursor = database.execute(query)
            while True:
                rows.extend(islice(cursor, _FETCHED_ROWS))
                if len(rows) < _FETCHED_ROWS:
                    break
                yield rows
                rows = []
        except sqlite3.DatabaseError:
            self.damaged = True
        yield rows

    def _connect(self, path: Path, mode: str) -> sqlite3.Connection:
        uri = f"{path.resolve().as_uri()}?mode={mode}"
        database = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        self._stack.callback(database.close)
        # Otherwise SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        return database

    def _copy(self, *paths: Path) -> Path:
        folder = Path(self._stack.enter_context(TemporaryDirectory()))
        for path in paths:
            shutil.copyfile(path, folder / path.name)
        return folder / paths[0].name
