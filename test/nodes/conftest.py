import pytest
from support.ros import Ros


@pytest.fixture
def ros(tmp_path):
    with Ros(tmp_path) as ros:
        yield ros
