import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from mcap.writer import CompressionType, IndexType
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.highlevel import AnyReader
from support import bags
from support.bags import EPOCH, column, cut, fingerprint, imu, read, write, write_mcap

from terrain_discovery.config import SensorSettings
from terrain_discovery.errors import InputError
from terrain_discovery.sensors.bag import read_bag, recording_names

WALK = bags.walk(10)
SHORT = WALK[:200]
FORMATS = {
    "mcap": lambda path, messages: write(path, messages),
    "sqlite3": lambda path, messages: write(path, messages, "sqlite3"),
    "ros1": lambda path, messages: write(path, messages, "ros1"),
    "zstd chunks": lambda path, messages: write_mcap(path, messages, chunk_size=20_000),
    "lz4 chunks": lambda path, messages: write_mcap(
        path, messages, compression=CompressionType.LZ4
    ),
    "no chunks": lambda path, messages: write_mcap(path, messages, use_chunking=False),
    "no index": lambda path, messages: write_mcap(path, messages, index_types=IndexType.CHUNK),
    "ros1 in mcap": lambda path, messages: write_mcap(path, messages, ros1=True, chunk_size=20_000),
}
COMPRESSED = [("mcap", "file"), ("sqlite3", "file"), ("mcap", "message"), ("sqlite3", "message")]
COMPRESSED += [("ros1", "bz2"), ("ros1", "lz4")]


def share_read(batches, messages):
    """Checks that the batches hold exactly the first messages, and gives their share."""
    values, stamps = column(batches, "imu", "values"), column(batches, "imu", "stamps")
    sent = messages[::2][: len(stamps)]
    assert_allclose(stamps - EPOCH, [message.time for message in sent], atol=1e-6)
    assert_array_equal(values[:, 5], [m.values["linear_acceleration"]["z"] for m in sent])
    assert_array_equal(column(batches, "imu", "order"), 2 * np.arange(len(sent)))
    positions = column(batches, "joints", "values")[:, :, 0]
    assert_array_equal(positions, [m.values["position"] for m in messages[1::2][: len(positions)]])
    return (len(values) + len(positions)) / len(messages)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_read_whole_and_left_untouched(tmp_path, caplog, name):
    bag = FORMATS[name](tmp_path / "walk.bag", SHORT).rename(tmp_path / "a b?#%41.bag")
    before = fingerprint(tmp_path)
    assert share_read(read(bag), SHORT) == 1
    assert (fingerprint(tmp_path), caplog.text) == (before, "")


@pytest.mark.parametrize(("storage", "compression"), COMPRESSED)
def test_compressed_bags_need_no_metadata(tmp_path, storage, compression):
    bag = write(tmp_path / "walk.bag", SHORT, storage, compression)
    assert share_read(read(bag), SHORT) == 1
    assert share_read(read(cut(bag, 1)), SHORT) == 1


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_bag_gives_everything_before_the_cut(tmp_path, caplog, name):
    bag = cut(FORMATS[name](tmp_path / "walk.bag", WALK), 0.7)
    before = fingerprint(tmp_path)
    share = share_read(read(bag), WALK)
    assert 0.6 < share < 1
    assert f"cut short or damaged. Recovered {round(share * len(WALK))} messages" in caplog.text
    assert fingerprint(tmp_path) == before


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_compressed_file_that_was_cut(tmp_path, caplog, storage):
    assert share_read(read(cut(write(tmp_path / "walk", WALK, storage, "file"), 0.7)), WALK) > 0.5
    assert "cut short" in caplog.text


def test_a_cut_that_takes_the_inner_pages_of_sqlite(tmp_path):
    messages = bags.walk(38)  # just past the size at which the table's tree gains a level
    assert (
        share_read(read(cut(write(tmp_path / "walk", messages, "sqlite3"), 0.7)), messages) > 0.68
    )


@pytest.mark.parametrize("name", FORMATS)
def test_any_damage_gives_messages_or_a_plain_refusal(tmp_path, name):
    bag = cut(FORMATS[name](tmp_path / "walk.bag", SHORT), 1)
    file = next(bag.iterdir()) if bag.is_dir() else bag
    whole, rng, outcomes = file.read_bytes(), np.random.default_rng(0), set()
    for place in [0, 9, 20, 200, *rng.integers(len(whole), size=8), len(whole) - 30]:
        filling = (b"", bytes(len(whole) - place), rng.bytes(40) + whole[place + 40 :])
        for rest in filling:
            file.write_bytes(whole[:place] + rest)
            try:
                outcomes.add(bool(read(bag)))
            except InputError:
                outcomes.add("refused")
    assert outcomes >= {True, "refused"}


def test_a_damaged_chunk_loses_only_itself_and_says_so(tmp_path, caplog):
    bag = write_mcap(tmp_path / "a.mcap", WALK, chunk_size=50_000, compression=CompressionType.NONE)
    bag.write_bytes(bag.read_bytes().replace(WALK[1000].raw(), bytes(len(WALK[1000].raw()))))
    stamps = column(read(bag), "imu", "stamps")
    assert (850 < len(stamps) < 1000, stamps[-1]) == (True, EPOCH + 9.99)
    assert "of the 2000 messages on /imu/data, /joint_states" in caplog.text


def test_messages_left_in_the_write_ahead_log(tmp_path):
    [file] = write(tmp_path / "open", SHORT, "sqlite3").glob("*.db3")
    with closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        rows = recorder.execute("SELECT * FROM messages WHERE id > 50").fetchall()
        recorder.executescript("DELETE FROM messages WHERE id > 50; PRAGMA journal_mode = WAL")
        recorder.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        killed = shutil.copytree(file.parent, tmp_path / "killed")
    before = fingerprint(tmp_path)
    assert share_read(read(killed), SHORT) == share_read(read(file), SHORT) == 1
    assert fingerprint(tmp_path) == before


def test_a_bag_without_type_definitions(tmp_path):
    [file] = write(tmp_path / "walk", SHORT, "sqlite3").glob("*.db3")
    with closing(sqlite3.connect(file)) as database:
        database.execute("DROP TABLE message_definitions")
    assert share_read(read(file), SHORT) == 1


@pytest.fixture
def split(tmp_path):
    for part in range(12):
        write_mcap(tmp_path / f"walk_{part}.mcap", WALK[10 * part : 10 * part + 10])
    names = ", ".join(f"walk_{part}.mcap" for part in range(11))
    facts = f"{{relative_file_paths: [{names}], message_count: 120}}"
    (tmp_path / "metadata.yaml").write_text(f"rosbag2_bagfile_information: {facts}")
    return tmp_path


def test_parts_are_read_in_order_and_other_files_are_not(split, caplog):
    write_mcap(split / "another.mcap", SHORT)
    assert share_read(read(split), WALK[:120]) == 1
    assert "does not list them: another.mcap" in caplog.text


def test_missing_parts_are_never_silent(split, caplog):
    (split / "walk_3.mcap").unlink()
    (split / "walk_11.mcap").write_bytes(b"")
    assert len(column(read(split), "imu", "stamps")) == 50
    for words in ("missing: walk_3.mcap", "walk_11.mcap is empty", "100 of the 120 messages"):
        assert words in caplog.text


@pytest.mark.parametrize("text", ["", "a: [", "rosbag2_bagfile_information: 3", "\0\0"])
def test_damaged_metadata_is_done_without(split, caplog, text):
    (split / "metadata.yaml").write_text(text)
    assert share_read(read(split), WALK[:120]) == 1
    assert "metadata.yaml is damaged" in caplog.text


@pytest.mark.parametrize("name", ["mcap", "sqlite3", "no chunks"])
def test_topics_written_one_after_another_are_merged_by_time(tmp_path, name):
    assert share_read(read(FORMATS[name](tmp_path / "a", SHORT[::2] + SHORT[1::2])), SHORT) == 1


@pytest.mark.parametrize("name", ["mcap", "sqlite3"])
def test_a_clock_that_steps_back_keeps_the_order_of_recording(tmp_path, name):
    twice = WALK[:400] * 2
    assert share_read(read(FORMATS[name](tmp_path / "a", twice)), twice) == 1


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_camera_images_are_never_loaded(tmp_path, storage):
    image = bags.Message("/camera", 0, "sensor_msgs/msg/Image", {})
    image.raw = lambda ros1: bytes(8 * 2**20)
    bag = write(tmp_path / "walk", [*SHORT[:2], image, *SHORT[2:]], storage)
    read(bag)  # for its imports
    tracemalloc.start()
    batches = read(bag)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert share_read(batches, SHORT) == 1
    assert peak < 6 * 2**20


def test_a_long_bag_comes_in_bounded_batches(tmp_path):
    message, raw = imu(0), imu(0).raw()
    message.raw = lambda ros1: raw
    sizes = [len(batch.imu.order) for batch in read(write(tmp_path / "a", [message] * 40_000))]
    assert (sum(sizes), max(sizes) < 20_000) == (40_000, True)


def test_what_is_no_bag_is_refused_by_name(tmp_path):
    (tmp_path / "notes.mcap").write_text("notes")
    (tmp_path / "empty").mkdir()
    write(tmp_path / "day" / "lasers", [bags.scan(0)])
    causes = {
        "absent": "does not exist",
        "notes.mcap": "is not a bag",
        "empty": "holds no bag file",
        "day": "Give the bags inside it",
        "day/lasers": r"no sensor_msgs/msg/Imu.*It has: /scan \(",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name, {"imu"})


@pytest.mark.parametrize("name", ["hexapod_three_awkward", "formats/pj_tilt_laser/tilt_laser.bag"])
def test_real_bags_equal_rosbags(data, name):
    with AnyReader([data / name]) as reader:
        links = [link for link in reader.connections if link.msgtype == "sensor_msgs/msg/Imu"]
        sent = [reader.deserialize(raw, link.msgtype) for link, _, raw in reader.messages(links)]
    batches = list(read_bag(data / name, SensorSettings(), {"imu"}))
    assert_array_equal(column(batches, "imu", "values")[:, 1], [m.angular_velocity.y for m in sent])
    stamps = [m.header.stamp.sec + m.header.stamp.nanosec * 1e-9 for m in sent]
    assert_array_equal(column(batches, "imu", "stamps"), stamps)


def test_recording_names_are_short_and_distinct():
    paths = ["/a/mon/walk", "/a/tue/walk", "/a/beach.mcap", "/a/beach.db3.zstd", "/b/v1.2"]
    names = ["mon/walk", "tue/walk", "beach", "beach (2)", "v1.2"]
    assert recording_names([Path(path) for path in paths]) == names
