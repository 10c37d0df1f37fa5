import numpy as np
import pytest

from terrain_discovery.errors import InputError
from terrain_discovery.terrain.truth import Spans, majority_names, score

CLEAN = "start,end,terrain\n1000.5,1010.25,forêt\n1010.25,1020,ice\n"


def read(tmp_path, content):
    path = tmp_path / "truth.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    spans = Spans.read(path)
    return spans.start.tolist(), spans.end.tolist(), spans.names.tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        "Tuesday's walk\n\n" + CLEAN.replace(",", " , ") + ",,\n# done\n",
        'Terrain,Note,End,Start\nice,,"1,020","1,010.25"\nforêt,"wet, cold",1010.25,1000.5\n',
        "start;end;terrain\n1 000,500;1 010,250;forêt\n1 010,250;1 020,000;ice.\n",
        CLEAN + "1020,1021,-1\n",
        CLEAN + "1012,1015,ICE\n1013,1014,ice\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == ([1000.5, 1010.25], [1010.25, 1020], ["forêt", "ice"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "header line"),
        ("start,end,terrain\n", "no rows"),
        ("start,end,terrain\n1,2,-1\n", "marks no terrain"),
        ("from,to,terrain\n1,2,ice\n", "start,end,terrain"),
        ("start;end;terrain\n1,250;2,500;ice\n", "line 2.*ambiguous"),
        (CLEAN + "1020,soon,ice\n", "line 4.*'soon'"),
        (CLEAN + "#VALUE!,1030,ice\n", "line 4.*'#VALUE!'"),
        (CLEAN + "1020,5,1030,5,ice\n", "line 4.*more cells"),
        (CLEAN + "1.7E+09,1.7E+09,ice\n", "line 4.*after the start"),
        (CLEAN + "1015,1030,snow\n", "line 4.*overlaps.*line 3"),
        (CLEAN + "1020,1030,\n", "line 4.*no name"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_score_and_names_by_hand():
    truth = np.array(["ice"] * 4 + ["mud"] * 4 + [""])
    terrain = np.array([7, 7, 7, 2, 2, 2, -1, 5, 7])
    result = score(truth, terrain)
    assert (result["accuracy"], result["coverage"]) == (5 / 7, 7 / 8)
    assert result["confusion"] == [[1, 0, 3], [2, 1, 0]]
    assert majority_names(truth, terrain) == {7: "ice", 2: "mud"}
