from dataclasses import replace

import numpy as np
import pytest
from support.gaits import cut, robot

from terrain_discovery.errors import InputError
from terrain_discovery.terrain.layout import Layout
from terrain_discovery.terrain.records import Reason, Strides


@pytest.fixture(scope="module")
def strides():
    return cut(robot())[2:12]


def test_runs_break_at_unusable_rows_time_jumps_and_new_recordings(strides):
    rows = np.arange(10)
    broken = replace(
        strides,
        reason=np.where(rows == 2, Reason.STOPPED, 0),
        start=strides.start - 50 * (rows >= 6),
        end=strides.end - 50 * (rows >= 6),
        recording=rows // 9,
    )
    assert broken.lengths().tolist() == [2, 3, 3, 1]
    assert broken[:0].lengths().tolist() == []
    for split in range(11):
        follows = np.r_[broken[:split].follows(), broken[split:].follows(broken[:split])]
        assert np.flatnonzero(~follows).tolist() == [0, 2, 3, 6, 9]


def test_bytes_lose_nothing(strides):
    copy = Strides.from_bytes(strides.to_bytes())
    assert copy.layout == strides.layout
    for name, column in list(vars(strides).items())[1:]:
        np.testing.assert_array_equal(getattr(copy, name), column)
        assert getattr(copy, name).dtype == column.dtype


@pytest.mark.parametrize(
    "damage",
    [
        lambda payload: b"",
        lambda payload: payload[:-3],
        lambda payload: b"[]\n",
        lambda payload: payload.replace(b'"format_version": 1', b'"format_version": 9'),
        lambda payload: payload.replace(b'"mean"', b'"mode"'),
        lambda payload: payload.replace(b'"rotating"', b'"flying"'),
        lambda payload: payload.replace(b'"gyro_x"', b'"sonar"'),
    ],
)
def test_other_bytes_are_refused(strides, damage):
    with pytest.raises(InputError, match="not stride records"):
        Strides.from_bytes(damage(strides.to_bytes()))


def test_only_tables_of_one_robot_are_joined(strides):
    other_day = replace(strides, layout=replace(strides.layout, period=0.9))
    assert len(Strides.concatenate([strides, other_day])) == 20
    with pytest.raises(InputError, match=r"lacks the channels current_left_front.*1 s windows"):
        Strides.concatenate([strides, cut(robot("imu"))])


def test_magnitudes_that_straddle_a_limit_are_the_same_unit():
    below, above = (Layout(magnitudes=(gyro, 9.8, 0)) for gyro in (2.5, 3.5))
    assert below.units != above.units
    below.require_match(above)
    with pytest.raises(InputError, match="deg/s, not rad/s"):
        Layout().require_match(Layout(magnitudes=(20, 9.8, 0)))
