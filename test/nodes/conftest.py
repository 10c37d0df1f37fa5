import pytest
from support.ros import Ros
from support.terrain_nodes import walk_messages

from terrain_discovery.cli.main import main
from terrain_discovery.sim.recording import write_bag
from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate

GROUNDS = ("linoleum", "grass", "snow")


@pytest.fixture
def ros(tmp_path):
    with Ros(tmp_path) as ros:
        yield ros


@pytest.fixture(scope="session")
def hexapod_walk():
    return simulate(Scenario(seed=11, duration=150, grounds=GROUNDS))


@pytest.fixture(scope="session")
def walking(hexapod_walk):
    return walk_messages(hexapod_walk)


@pytest.fixture(scope="session")
def hexapod_bag(hexapod_walk, tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "walk"
    write_bag(path, hexapod_walk)
    return path


@pytest.fixture(scope="session")
def trained_terrain_model(hexapod_bag, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    assert main(["discover", str(hexapod_bag), "--terrains", "3", "--out", str(folder)]) == 0
    return (folder / "terrain_model.npz").read_bytes()


@pytest.fixture
def terrain_model(trained_terrain_model, tmp_path):
    """A model of `hexapod_walk`, in a folder that a node may write to."""
    path = tmp_path / "terrain_model.npz"
    path.write_bytes(trained_terrain_model)
    return path
