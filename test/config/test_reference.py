from pathlib import Path

import pytest
from ruamel.yaml import YAML

from terrain_discovery.config import GROUPS, Config, load_config
from terrain_discovery.config.reference import FILES

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", FILES)
def test_generated_files_are_current(name):
    written = (ROOT / name).read_text(encoding="utf-8")
    assert written == FILES[name](), "run python -m terrain_discovery.config.reference"


def test_the_parameter_file_holds_every_setting_at_its_default():
    path = ROOT / "config" / "terrain_discovery.yaml"
    values = YAML(typ="safe").load(path)["/**"]["ros__parameters"]
    assert set(values) == {name for group in GROUPS for name in group.names()}
    assert all(group.pick(values) == group() for group in GROUPS)
    assert load_config(path) == Config()
