import numpy as np
import pytest
from support.saving import Numbered, kills_survived

from terrain_discovery.model_file import ModelFile, resolve_model_path


@pytest.fixture
def file(tmp_path):
    return ModelFile(tmp_path / "models" / "model.npz", Numbered.load)


def test_no_file_is_no_problem(file):
    assert (file.load(), file.problem) == (None, "")


def test_saving_keeps_the_model_that_it_replaces(file):
    for number in (1, 2, 3):
        file.save(Numbered(number))
    assert (file.load(), Numbered.load(file.previous_path)) == (Numbered(3), Numbered(2))


def test_a_damaged_model_gives_way_to_the_last_good_one_and_never_replaces_it(file):
    file.save(Numbered(1))
    file.save(Numbered(2))
    file.path.write_bytes(b"garbage")
    assert file.load() == Numbered(1)
    assert "damaged" in file.problem and str(file.previous_path) in file.problem
    file.save(Numbered(3))
    assert (file.load(), Numbered.load(file.previous_path)) == (Numbered(3), Numbered(1))
    assert file.path.with_name("model.kept.npz").read_bytes() == b"garbage"
    assert not file.problem


def test_a_full_disk_leaves_the_old_model(file, monkeypatch):
    def run_out_of_space(stream, **_):
        stream.write(b"half a model")
        raise OSError(28, "No space left on device")

    file.save(Numbered(1))
    monkeypatch.setattr(np, "savez", run_out_of_space)
    with pytest.raises(OSError, match="No space"):
        file.save(Numbered(2))
    assert file.load() == Numbered(1)


def test_a_model_and_a_buffer_load_after_each_kill_during_saving(tmp_path):
    assert kills_survived(tmp_path, 5) == (5, 5)


def test_each_namespace_has_its_own_default(monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    assert resolve_model_path("", "/", "m.npz") == tmp_path / "terrain_discovery/m.npz"
    assert resolve_model_path("", "/a/b", "m.npz") == tmp_path / "terrain_discovery/a/b/m.npz"


def test_a_folder_stands_for_the_model_in_it(tmp_path):
    assert resolve_model_path(str(tmp_path), "/", "m.npz") == tmp_path / "m.npz"
