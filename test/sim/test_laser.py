import numpy as np
import pytest

from terrain_discovery.sim.laser import box, cast_rays, polyline, with_range_noise


def test_ranges_in_a_room_match_its_geometry():
    bearings = np.array([0, np.pi / 2, np.pi, np.arctan2(2, 3)])
    ranges = cast_rays(box(0, 0, 4, 3), [1, 1, 0], bearings)
    assert ranges == pytest.approx([3, 2, 1, np.hypot(3, 2)])


def test_the_nearest_wall_hides_the_others_and_open_space_gives_infinity():
    walls = np.vstack([polyline((5, -1), (5, 1)), polyline((2, -1), (2, 1))])
    assert cast_rays(walls, [0, 0, np.pi], np.array([np.pi, 0])) == pytest.approx([2, np.inf])


def test_every_beam_from_many_poses_ends_on_the_wall():
    poses = np.random.default_rng(0).uniform(-0.9, 0.9, (500, 3))
    bearings = np.linspace(-np.pi, np.pi, 360)
    ranges, angles = cast_rays(box(-1, -1, 1, 1), poses, bearings), poses[:, 2:] + bearings
    x, y = poses[:, :1] + ranges * np.cos(angles), poses[:, 1:2] + ranges * np.sin(angles)
    np.testing.assert_allclose(np.maximum(abs(x), abs(y)), 1)


def test_noise_is_four_centimetres_two_times_in_five():
    errors = with_range_noise(np.zeros(20_000), np.random.default_rng(0))
    values, counts = np.unique(errors, return_counts=True)
    assert values == pytest.approx([-0.04, 0, 0.04])
    assert counts / len(errors) == pytest.approx([0.2, 0.6, 0.2], abs=0.01)
