"""The newest records of a stream, kept in memory and in an SQLite file that survives power loss."""

import logging
import sqlite3
import threading
from collections import deque
from contextlib import closing
from pathlib import Path

from .errors import InputError

SAVE_PERIOD = 1.0
_SQLITE_MAGIC = b"SQLite format 3\0"
# SQLite keeps this number in the file's header, which tells a buffer from an sqlite3 bag.
_APPLICATION_ID = b"TDbf"

log = logging.getLogger(__name__)


def is_saved_buffer(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        header = file.read(72)
    return header.startswith(_SQLITE_MAGIC) and header[68:] == _APPLICATION_ID


def read_records(path: Path) -> list[bytes]:
    """The records of a saved buffer, oldest first. Its node may still be running."""
    try:
        # Not read-only: after a crash, SQLite has to roll back the unfinished write.
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True)) as database:
            return [row[0] for row in database.execute("SELECT record FROM records ORDER BY id")]
    except sqlite3.Error as error:
        raise InputError(f"Cannot read the saved buffer {path}: {error}.") from error


class RecordBuffer:
    """Holds at most `capacity` records. A thread saves them, so a slow disk delays no caller."""

    def __init__(self, path: Path, capacity: int) -> None:
        self.path = path
        self.capacity = capacity
        self.dropped = 0
        self.save_error = ""
        self._records: deque[bytes] = deque(maxlen=capacity)
        self._unsaved = 0
        self._erase = False
        self._keep_aside = False
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._restore()
        self._saver = threading.Thread(target=self._keep_saving, daemon=True)
        self._saver.start()

    def __len__(self) -> int:
        return len(self._records)

    def records(self) -> list[bytes]:
        return list(self._records)

    def append(self, record: bytes) -> None:
        with self._lock:
            self.dropped += len(self._records) == self.capacity
            self._records.append(record)
            self._unsaved += 1

    def clear(self, keep_aside: bool = False) -> None:
        """Start afresh. With `keep_aside`, the saved records move to `aside_path`."""
        with self._lock:
            self._records.clear()
            self.dropped = self._unsaved = 0
            self._erase = True
            self._keep_aside |= keep_aside

    @property
    def aside_path(self) -> Path:
        return self.path.with_suffix(f".previous{self.path.suffix}")

    def close(self) -> None:
        self._closing.set()
        self._saver.join()

    def _restore(self) -> None:
        try:
            if self.path.exists() and self.path.stat().st_size:
                saved = read_records(self.path)
                self._records.extend(saved)
                self.dropped = len(saved) - len(self._records)
        except (InputError, OSError) as error:
            log.warning("%s Starting an empty one; the file moves to %s.", error, self.aside_path)
            self.clear(keep_aside=True)

    def _keep_saving(self) -> None:
        while not self._closing.wait(SAVE_PERIOD):
            self._save()
        self._save()

    def _save(self) -> None:
        with self._lock:
            fresh = [self._records[-i] for i in range(min(self._unsaved, len(self)), 0, -1)]
            erase, keep_aside = self._erase, self._keep_aside
            self._unsaved, self._erase, self._keep_aside = 0, False, False
        if not (fresh or erase):
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if keep_aside and self.path.exists():
                self.path.replace(self.aside_path)
            keep_aside = False
            self._write(fresh, erase)
            self.save_error = ""
        except (sqlite3.Error, OSError) as error:
            self.save_error = f"Cannot save the buffer to {self.path}: {error}."
            with self._lock:
                self._unsaved += 0 if self._erase else len(fresh)
                self._erase |= erase
                self._keep_aside |= keep_aside

    def _write(self, fresh: list[bytes], erase: bool) -> None:
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("BEGIN")
            database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID, 'big')}")
            database.execute("CREATE TABLE IF NOT EXISTS records (id INTEGER PRIMARY KEY, record)")
            kept = 0 if erase else self.capacity - len(fresh)
            database.execute(
                "DELETE FROM records WHERE id <= (SELECT max(id) FROM records) - ?", [kept]
            )
            database.executemany("INSERT INTO records (record) VALUES (?)", zip(fresh))
