import csv

import numpy as np
import pytest

from terrain_discovery.errors import InputError
from terrain_discovery.storage import atomic_file, open_archive, save_archive
from terrain_discovery.tables import write_csv


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result"
    path.write_text("old")
    with pytest.raises(OSError, match="disk full"), atomic_file(path) as file:
        file.write(b"new")
        raise OSError("disk full")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("expected", "message"),
    [
        (("view model", 2), "is a terrain model, but a view model"),
        (("terrain model", 1), "Upgrade"),
        (("terrain model", 2, 2**20), "1 MiB limit"),
    ],
)
def test_the_wrong_archive_is_refused(tmp_path, expected, message):
    save_archive(tmp_path / "a.npz", "terrain model", 2, {}, {"big": np.zeros(2**18)})
    with pytest.raises(InputError, match=message), open_archive(tmp_path / "a.npz", *expected):
        pass


def test_pickles_are_never_loaded(tmp_path):
    save_archive(tmp_path / "a.npz", "model", 1, {}, {"code": np.array([print], object)})
    with pytest.raises(InputError, match="pickle"), open_archive(tmp_path / "a.npz", "model", 1):
        pass


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    columns = {"name": ["=1+1", 'a,"b"'], "id": [-1, 2], "x": [-0.5, np.nan]}
    write_csv(tmp_path / "a.csv", columns)
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows[1:] == [["'=1+1", "-1", "-0.500000"], ['a,"b"', "2", ""]]
