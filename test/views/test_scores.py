import numpy as np
import pytest
from sklearn.metrics import homogeneity_score
from support.tours import path

from terrain_discovery.errors import InputError
from terrain_discovery.views.scores import repeat_and_alias, uncertainty_coefficient
from terrain_discovery.views.truth import read_truth

STAMPS, VIEWS = np.arange(1.0, 7), np.array([0, 0, 1, 1, 1, 1])


def truth_of(folder, text):
    (folder / "truth.csv").write_text(text)
    return read_truth(folder / "truth.csv")


def test_the_uncertainty_coefficient_is_scikit_learns_homogeneity():
    random = np.random.default_rng(0)
    places = random.integers(6, size=300)
    views = places // 2 + random.integers(-1, 2, size=300)
    assert uncertainty_coefficient(places, views) == pytest.approx(homogeneity_score(places, views))


def test_repeat_and_alias_have_their_extremes():
    lap = path([(0, 0, 0), (12, 0, 0), (12, 12, 0), (0, 0, 0)], 1)[:-1]
    poses = np.tile(lap, (2, 1))
    assert repeat_and_alias(np.zeros(len(poses)), poses) == {"repeat": 1, "alias": 1}
    assert repeat_and_alias(np.full(len(poses), -1), poses) == {"repeat": 0, "alias": 0}
    assert repeat_and_alias(np.zeros(2), lap[:2]) == {"repeat": None, "alias": None}


@pytest.mark.parametrize(
    "text",
    [
        "start,end,place\n5,6,lab\n1,2,hall\n3,4,door",
        "stamp,place\n1,hall\n2,Hall\n3,door\n4,door\n5.01,lab\n5.99,lab",
        "stamp,x,y,yaw\n1,0,0,0\n2,1,0,0\n3,5,0,0\n4,5,1,0\n5,20,0,0\n6,20,0,1",
    ],
)
def test_spans_names_and_poses_all_show_the_aliased_view(tmp_path, text):
    scores = truth_of(tmp_path, text).score(np.r_[STAMPS, 99], np.r_[VIEWS, 0])
    assert (scores["scored_scans"], scores["places"], scores["aliased_views"]) == (6, 3, [1])
    assert scores["uncertainty_coefficient"] == pytest.approx(1 - np.log(2) * 2 / 3 / np.log(3))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("start,end,place\n2,1,hall", "line 2: end is before start"),
        ("stamp,place\n1,hall\n2,", "line 3: place is empty"),
        ("stamp,place\n500,hall", "no scan"),
    ],
)
def test_a_truth_that_cannot_be_used_says_why(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        truth_of(tmp_path, text).score(STAMPS, VIEWS)
