import random
import sqlite3
from collections import deque

import pytest

from terrain_discovery import record_buffer
from terrain_discovery.errors import InputError
from terrain_discovery.record_buffer import RecordBuffer, is_saved_buffer, read_records


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(record_buffer, "SAVE_PERIOD", 0.001)
    return tmp_path / "folder" / "model.buffer"


def filled(path, records, capacity=10):
    buffer = RecordBuffer(path, capacity)
    for record in records:
        buffer.append(record)
    buffer.close()
    return buffer


@pytest.mark.parametrize("seed", range(3))
def test_memory_and_file_equal_a_deque_through_clears_and_restarts(path, seed):
    rng, expected = random.Random(seed), deque(maxlen=20)
    for _ in range(8):
        buffer = RecordBuffer(path, 20)
        assert buffer.records() == list(expected)
        for _ in range(rng.choice([1, 7, 3000])):
            if rng.random() < 0.03:
                buffer.clear()
                expected.clear()
            expected.append(rng.randbytes(8))
            buffer.append(expected[-1])
        buffer.close()
        assert read_records(path) == list(expected)


def test_counts_what_it_drops(path):
    assert filled(path, [b"x"] * 13).dropped == 3


def test_the_file_stops_growing_once_full(path):
    sizes = []
    for _ in range(12):
        filled(path, [b"x" * 3000] * 5)
        sizes.append(path.stat().st_size)
    assert sizes[-1] == sizes[4]


def test_a_damaged_file_is_kept_aside(path):
    path.parent.mkdir()
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="Cannot read the saved buffer"):
        read_records(path)
    buffer = filled(path, [b"new"])
    assert buffer.aside_path.read_bytes() == b"not a database" * 100
    assert read_records(path) == [b"new"]


def test_keeping_aside_loses_no_record(path, monkeypatch):
    monkeypatch.setattr(record_buffer, "SAVE_PERIOD", 100)
    filled(path, [b"old"])
    buffer = RecordBuffer(path, 10)
    buffer.clear(keep_aside=True)
    buffer.append(b"new")
    buffer.close()
    assert (read_records(buffer.aside_path), read_records(path)) == ([b"old"], [b"new"])


def test_an_unwritable_folder_leaves_it_in_memory_and_saving_catches_up(path):
    path.parent.write_text("a file where the folder should be")
    buffer = RecordBuffer(path, 10)
    buffer.append(b"first")
    while not buffer.save_error:
        assert buffer.records() == [b"first"]
    assert str(path) in buffer.save_error
    path.parent.unlink()
    buffer.append(b"second")
    buffer.close()
    assert (read_records(path), buffer.save_error) == ([b"first", b"second"], "")


def test_a_buffer_is_told_from_other_databases_and_folders(path, tmp_path):
    filled(path, [b"x"])
    sqlite3.connect(tmp_path / "bag.db3").execute("CREATE TABLE messages (id)").connection.close()
    assert is_saved_buffer(path)
    assert not any(map(is_saved_buffer, [tmp_path, tmp_path / "bag.db3", tmp_path / "absent"]))
