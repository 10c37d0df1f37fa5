import pytest

from terrain_discovery.config import Config, load_config
from terrain_discovery.errors import InputError

CLEAN = "/**:\n  ros__parameters:\n    terrains: 3\n    window: 2.0\n"


def load(tmp_path, content):
    path = tmp_path / "robot.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").replace("2.0", "2e0"),
        CLEAN + "    use_sim_time: true\nmy_driver:\n  ros__parameters:\n    port: 4\n",
        "rhex:\n  feature_node:\n    ros__parameters: {window: 2}\n"
        "/rhex/clustering_node:\n  ros__parameters: {terrains: '3'}\n",
    ],
)
def test_files_as_people_write_them(tmp_path, content):
    config = load(tmp_path, content)
    assert (config.terrain.terrains, config.strides.window) == (3, 2.0)
    assert config.views == Config().views


def test_a_later_file_overrides_only_what_it_sets(tmp_path):
    first, second = tmp_path / "first.yaml", tmp_path / "second.yaml"
    first.write_text(CLEAN)
    second.write_text("feature_node: {ros__parameters: {window: 0.5}}")
    config = load_config(first, second)
    assert (config.terrain.terrains, config.strides.window) == (3, 0.5)


def test_each_node_has_its_own_value(tmp_path):
    config = load(
        tmp_path, "/**: {ros__parameters: {seed: 1}}\nview_node: {ros__parameters: {seed: 2}}"
    )
    assert (config.terrain.seed, config.views.seed) == (1, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("terrains", "terains"), "'terains'. Did you mean terrains"),
        (CLEAN.replace("3", "99"), "terrains must lie between 0 and 32.*nearest valid value is 32"),
        (CLEAN.replace("3", "2.5"), "whole number"),
        (CLEAN.replace("2.0", "nan"), "finite"),
        (CLEAN + "    terrain_recipe: papr\n", "Did you mean 'paper'"),
        (CLEAN + "    terrains: 4\n", "duplicate key"),
        (CLEAN.replace("/**", "feature_node"), "Move it under clustering_node"),
        (CLEAN.replace("/**", "feature_nod"), "Did you mean feature_node"),
        ("# nothing yet\n", "holds no settings"),
        ("terrains: 3\n", "ros__parameters"),
        (CLEAN.replace("    t", "\tt"), "not valid YAML"),
        pytest.param("#" * 300_000, "at most 256 KiB", id="huge"),
    ],
)
def test_mistakes_are_named_with_the_cure(tmp_path, content, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        load(tmp_path, content)
