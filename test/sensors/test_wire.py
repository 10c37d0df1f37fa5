"""The vectorised reader against rosbags' own deserializer, on random types and messages."""

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import bags

from terrain_discovery.errors import InputError
from terrain_discovery.sensors.message_types import SCALAR, SEQUENCE, MessageType
from terrain_discovery.sensors.serialized import Messages
from terrain_discovery.sensors.wire import FieldReader

PRIMITIVES = ["bool", "int8", "uint16", "int32", "uint64", "float32", "float64", "string"]


def random_type(rng, ros1):
    types = get_typestore(Stores.EMPTY)
    for level in range(3):
        kinds = PRIMITIVES + [f"Level{below}" for below in range(level)] * 3
        suffixes = ["", "", "[]", "[2]"]
        text = "\n".join(f"{rng.choice(kinds)}{rng.choice(suffixes)} f{i}" for i in range(4))
        types.register(get_types_from_msg(text, f"test/msg/Level{level}"))
    name = "test/msg/Level2"
    return types, MessageType.of_definition(name, types.generate_msgdef(name)[0], ros1)


def random_values(rng, fields):
    def item(kind):
        if not isinstance(kind, str):
            return random_values(rng, kind)
        return (
            "é" + "x" * rng.integers(9)
            if kind == "string"
            else int(rng.integers(2 if kind == "bool" else 99))
        )

    def value(field):
        count = rng.integers(4) if field.length == SEQUENCE else field.length
        return (
            item(field.kind) if field.length == SCALAR else [item(field.kind) for _ in range(count)]
        )

    return {field.name: value(field) for field in fields}


def leaf_paths(fields):
    for field in fields:
        if isinstance(field.kind, str):
            yield field.name, field.kind
        else:
            yield from ((f"{field.name}.{path}", kind) for path, kind in leaf_paths(field.kind))


def follow(value, steps):
    if isinstance(value, list | np.ndarray):
        return [leaf for item in value for leaf in follow(item, steps)]
    return follow(getattr(value, steps[0]), steps[1:]) if steps else [value]


@pytest.mark.parametrize("seed", range(45))
def test_every_field_equals_rosbags(seed):
    rng, ros1 = np.random.default_rng(seed), seed % 3 == 0
    types, kind = random_type(rng, ros1)
    built = [bags.build(kind.name, random_values(rng, kind.fields), types) for _ in range(12)]
    if ros1:
        raws = [bytes(types.serialize_ros1(message, kind.name)) for message in built]
    else:
        raws = [
            bytes(types.serialize_cdr(message, kind.name, little_endian=rng.random() < 0.8))
            for message in built
        ]
    paths = dict(leaf_paths(kind.fields))
    texts = {path: path for path, leaf in paths.items() if leaf == "string"}
    numbers = {path: path for path in paths if path not in texts}
    columns = FieldReader(kind, numbers, texts, 100).read(Messages.join(raws))
    assert columns.intact.all()
    for row, raw in enumerate(raws):
        message = (types.deserialize_ros1 if ros1 else types.deserialize_cdr)(raw, kind.name)
        for path in paths:
            found = columns.values[path][row]
            found = [t.decode() for t in found if t] if path in texts else found[~np.isnan(found)]
            assert list(found) == follow(message, path.split(".")), path


@pytest.mark.parametrize("seed", range(30))
def test_what_a_reader_saw_before_changes_nothing(seed):
    rng, ros1 = np.random.default_rng(seed), seed % 3 == 0
    types, kind = random_type(rng, ros1)
    built = bags.build(kind.name, random_values(rng, kind.fields), types)
    raw = bytes((types.serialize_ros1 if ros1 else types.serialize_cdr)(built, kind.name))
    paths = dict(leaf_paths(kind.fields))
    texts = {path: path for path, leaf in paths.items() if leaf == "string" and rng.random() < 0.7}
    numbers = {path: path for path, leaf in paths.items() if leaf != "string"}
    numbers["all"] = ", ".join(numbers)
    seasoned = FieldReader(kind, numbers, texts, 100)
    for place in rng.integers(len(raw), size=12):
        changed = raw[:place] + bytes([rng.integers(4)]) + raw[place + 1 :]
        for raws in ([raw], [raw, changed], [changed] * 2):
            found = seasoned.read(Messages.join(raws))
            fresh = FieldReader(kind, numbers, texts, 100).read(Messages.join(raws))
            np.testing.assert_equal(tuple(found), tuple(fresh))


@pytest.mark.parametrize("seed", range(15))
def test_damaged_messages_never_disturb_their_neighbours(seed):
    rng = np.random.default_rng(seed)
    types, kind = random_type(rng, ros1=False)
    built = bags.build(kind.name, random_values(rng, kind.fields), types)
    raw = bytes(types.serialize_cdr(built, kind.name))
    paths = {path: path for path, leaf in leaf_paths(kind.fields) if leaf != "string"}
    reader = FieldReader(kind, paths, {}, 100)
    noise = [raw[:4] + rng.bytes(len(raw)) for _ in range(10)]
    columns = reader.read(Messages.join([b"", raw[:4], b"\0\7" + raw[2:], raw, *noise]))
    assert columns.intact[:4].tolist() == [False, False, False, True]
    for path, alone in reader.read(Messages.join([raw])).values.items():
        found = columns.values[path][3]
        np.testing.assert_array_equal(found[~np.isnan(found)], alone[~np.isnan(alone)])


def low_state(path):
    name = "robot/msg/LowState"
    kind = MessageType.of_definition(name, bags.store().generate_msgdef(name)[0])
    values = {"motor_state": [{"q": i, "dq": 10 + i} for i in range(4)], "head": [7, 8], "tick": 9}
    raw = bags.Message("", 0, name, values).raw()
    columns = FieldReader(kind, {"position_field": path}, {}, 100).read(Messages.join([raw]))
    return columns.values["position_field"][0].tolist()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("motor_state[].q", [0, 1, 2, 3]),
        ("motor_state[1:3].dq", [11, 12]),
        ("motor_state[:2].q", [0, 1]),
        ("motor_state[0].dq", [10]),
        ("motor_state[2]", [0, 2, 12, 0, 0]),
        ("tick, head[1], motor_state[3].q", [9, 8, 3]),
    ],
)
def test_paths(path, expected):
    assert low_state(path) == expected


@pytest.mark.parametrize(
    ("path", "cure"),
    [
        ("motor_state[].tau", "Did you mean tau_est"),
        ("tick[]", "not a list"),
        ("tick.x", "End the path"),
        ("motor_state[-1].q", "looks like"),
        ("motor_state[7].q", "only 4 items"),
        ("", "looks like"),
    ],
)
def test_a_wrong_path_is_refused_with_its_cure(path, cure):
    with pytest.raises(InputError, match=f"position_field.*{cure}"):
        low_state(path)
