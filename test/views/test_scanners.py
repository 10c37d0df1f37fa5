from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from terrain_discovery.config import ViewSettings
from terrain_discovery.errors import InputError
from terrain_discovery.sensors.samples import Batch, Samples, Scans
from terrain_discovery.sim.laser import box, cast_rays
from terrain_discovery.views.images import BEARINGS, seen_from
from terrain_discovery.views.scanners import Imager

ROOM = box(-3, -2, 5, 4)
TRUE_IMAGE = cast_rays(ROOM, [0, 0, 0], BEARINGS)
PAIR = ("a 0 0 0", f"b 0 0 {np.pi}")


def scans(first=-90.0, step=1.0, beams=181, name="a", pose=(0, 0, 0), flip=1, stamps=(1,), order=0):
    bearings = np.radians(first + step * np.arange(beams))
    ranges = np.tile(cast_rays(ROOM, pose, flip * bearings), (len(stamps), 1)).astype(np.float32)
    places, geometry = order + np.arange(len(stamps)), (*np.radians([first, step]), 0.1, 20.0)
    return Scans(name, name, places, np.array(stamps, float), ranges, *geometry)


def image_of(*runs, mounts=None, **settings):
    [record] = Imager(ViewSettings(**settings)).push(Batch(scans=runs, mounts=mounts or {}))
    return record["image"].astype(float)


def assert_shows_the_room(image, bearings, tolerance=0.03):
    seen = ~np.isnan(image)
    assert seen.sum() == pytest.approx(bearings, abs=3)
    np.testing.assert_allclose(image[seen], TRUE_IMAGE[seen], rtol=tolerance)


def pose_matrix(yaw=0.0, x=0.0, flip=1):
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array(
        [[cos, -sin * flip, 0, x], [sin, cos * flip, 0, 0], [0, 0, flip, 0], np.eye(4)[3]]
    )


def pushed(imager, events):
    """Each (scanner, stamp) arrives in a batch of its own."""
    runs = [scans(name=name, stamps=[stamp], order=i) for i, (name, stamp) in enumerate(events)]
    return np.concatenate([imager.push(Batch(scans=(run,))) for run in runs])


@pytest.mark.parametrize(
    "first, step, beams, bearings",
    [
        (-90, 1, 181, 181),
        (90, -1, 181, 181),
        (-135, 0.25, 1081, 271),
        (0, 360 / 457, 457, 360),
        (360, -360 / 503, 503, 360),
        (-180, 1, 361, 360),
        (-90, 2, 91, 183),
    ],
)
def test_beam_count_direction_and_field_of_view_do_not_matter(first, step, beams, bearings):
    assert_shows_the_room(image_of(scans(first, step, beams)), bearings, 0.03 * max(1, step))


@pytest.mark.parametrize("nothing", [0, -1, 0.05, np.nan, np.inf, -np.inf, 20, 81.9])
def test_no_return_is_never_a_wall(nothing):
    run = scans()
    run.ranges[:, 10:20] = nothing
    assert np.flatnonzero(np.isinf(image_of(run))).tolist() == list(range(100, 110))


def test_a_dense_scanner_fills_dropouts_from_its_spare_beams():
    run = scans(step=0.25, beams=721)
    run.ranges[:, ::2] = 0
    assert np.isinf(image_of(run)).sum() <= 2


@pytest.mark.parametrize("change", [{"angle_increment": 0.0}, {"angle_min": np.nan}])
def test_a_senseless_geometry_gives_an_empty_image(change):
    assert np.isnan(image_of(replace(scans(), **change))).all()


def test_an_upside_down_scanner_is_righted_by_tf_or_by_a_setting():
    run = scans(pose=(0, 0, 0.8), flip=-1)
    mounts = {
        "a": ("mast", pose_matrix(0.5, flip=-1)),
        "mast": ("base_link", pose_matrix(0.3)),
        "base_link": ("map", pose_matrix(2.0)),
    }
    assert_shows_the_room(image_of(run, mounts=mounts), 181)
    assert_shows_the_room(image_of(run, scanner_poses=["a 0 0 0.8 upside_down"]), 181)


def test_scanners_at_the_front_and_back_make_one_image():
    runs = scans(pose=(0.3, 0, 0)), scans(name="b", pose=(-0.3, 0, np.pi), order=1)
    mounts = {"a": ("base_link", pose_matrix(0, 0.5)), "b": ("base_link", pose_matrix(np.pi, -0.1))}
    assert_shows_the_room(image_of(*runs, mounts=mounts), 360)


def test_points_for_markers_land_where_the_scanner_sees_the_walls():
    run = scans(pose=(0, 0, 1), flip=-1)
    imager = Imager(ViewSettings(scanner_poses=["a 0.2 0 1 upside_down"]))
    frame, points = imager.scanner_points(imager.push(Batch(scans=(run,)))["image"][0])
    seen = cast_rays(ROOM, [0, 0, 1], -np.arctan2(points[:, 1], points[:, 0]))
    assert frame == "a"
    np.testing.assert_allclose(np.hypot(*points.T), seen, rtol=0.02)


def test_two_scanners_without_mounts_are_refused():
    with pytest.raises(InputError, match=r"a and b.*scanner_poses"):
        image_of(scans(), scans(name="b", order=1))


@pytest.mark.parametrize("text", ["laser", "laser 0 0", "laser 0 0 left", "laser 0 0 nan", " "])
def test_a_bad_mount_is_refused(text):
    with pytest.raises(InputError, match="FRAME X Y YAW"):
        ViewSettings(scanner_poses=[text])


def test_a_lost_scan_does_not_shift_later_pairs():
    events = [(name, 1 + tick / 10) for tick in range(8) for name in "ab"]
    events.remove(("a", 1.3))
    records = pushed(Imager(ViewSettings(scanner_poses=PAIR), "ab"), events)
    assert records["stamp"] == pytest.approx([1, 1.1, 1.2, 1.4, 1.5, 1.6, 1.7])
    assert not np.isnan(records["image"]).any()


def test_scanners_of_different_rates_pair_at_the_slower_one():
    events = [("a", 1 + t / 40) for t in range(41)] + [("b", 1.01 + t / 10) for t in range(10)]
    records = pushed(
        Imager(ViewSettings(scanner_poses=PAIR), "ab"), sorted(events, key=lambda e: e[1])
    )
    assert records["stamp"] == pytest.approx(1.01 + np.arange(10) / 10)


def test_images_go_on_without_a_quiet_scanner_and_recover(caplog):
    events = [(name, t / 2) for t in range(20) for name in "ab" if name == "a" or not 4 <= t < 14]
    records = pushed(Imager(ViewSettings(scanner_poses=PAIR), "ab"), events)
    partial = np.isnan(records["image"]).any(axis=1)
    assert records["stamp"][partial].tolist() == [2, 2.5, 3, 3.5, 4, 4.5]
    assert records["stamp"][~partial].tolist() == [0, 0.5, 1, 1.5, 7, 7.5, 8, 8.5, 9, 9.5]
    assert "went quiet" in caplog.text


def test_pairing_survives_a_jump_back_in_time():
    stamps = [50, 50.1, 50.2, 1, 1.1, 1.2]
    events = [(name, stamp) for stamp in stamps for name in "ab"]
    records = pushed(Imager(ViewSettings(scanner_poses=PAIR), "ab"), events)
    assert records["stamp"].tolist() == stamps


@pytest.mark.parametrize("names", ["a", "ab"])
def test_any_chunking_gives_the_same_records(names):
    random = np.random.default_rng(0)
    kinds = random.choice([*names, *names, "odom", "action"], 300)
    stamps, poses = np.arange(300) / 20, random.normal(size=(300, 3))

    def batch(first, last):
        rows = np.arange(first, last)
        odom, actions = (rows[kinds[rows] == kind] for kind in ("odom", "action"))
        return Batch(
            scans=tuple(
                scans(beams=170 + row % 9, name=kinds[row], stamps=[stamps[row]], order=row)
                for row in rows
                if kinds[row] in list(names)
            ),
            odom=Samples(odom, stamps[odom], poses[odom]) if len(odom) else None,
            actions=tuple((row, stamps[row], f"go {row}") for row in actions),
        )

    def records(cuts):
        imager = Imager(ViewSettings(scanner_poses=PAIR), names)
        return np.concatenate([imager.push(batch(*cut)) for cut in pairwise([0, *cuts, 300])])

    whole = records([])
    assert np.isfinite(whole["pose"]).mean() > 0.8 and (whole["action"] != b"").any()
    for cuts in (range(1, 300), np.sort(random.integers(300, size=30))):
        assert records(cuts).tobytes() == whole.tobytes()


def test_stale_odometry_is_no_pose():
    odom = Samples(np.array([0]), np.array([1.0]), np.array([[1.0, 2.0, 3.0]]))
    records = Imager(ViewSettings()).push(Batch(scans=(scans(stamps=[1, 9], order=1),), odom=odom))
    np.testing.assert_array_equal(records["pose"], [[1, 2, 3], [np.nan] * 3])


def test_an_image_redrawn_from_another_pose_matches_ray_casting():
    poses = np.random.default_rng(0).uniform(-0.7, 0.7, (100, 3))
    redrawn = seen_from(np.tile(TRUE_IMAGE, (100, 1)), poses)
    np.testing.assert_allclose(redrawn, cast_rays(ROOM, poses, BEARINGS), rtol=0.04)


def test_redrawing_keeps_the_field_of_view_and_the_open_space():
    image = np.where(abs(BEARINGS) < 1.5, np.where(abs(BEARINGS) < 0.3, np.inf, TRUE_IMAGE), np.nan)
    [redrawn] = seen_from(image[None], np.array([[0.2, 0.1, 0.05]]))
    np.testing.assert_array_equal(np.isnan(redrawn), np.isnan(image))
    assert np.isinf(redrawn[170:185]).all()
