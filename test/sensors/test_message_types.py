from importlib import import_module

import pytest

from terrain_discovery.errors import InputError
from terrain_discovery.sensors.message_types import SCALAR, SEQUENCE, Field, MessageType

LEGS = (Field("angles", "float32", SEQUENCE), Field("motor", (Field("q", "int16", 3),), SCALAR))


@pytest.mark.parametrize(
    "name",
    [
        "sensor_msgs/msg/Imu",
        "sensor_msgs/msg/JointState",
        "nav_msgs/msg/Path",
        "std_msgs/msg/Empty",
    ],
)
def test_an_installed_class_gives_the_same_type_as_its_definition(name):
    pytest.importorskip("rclpy")
    package, _, short = name.split("/")
    message_class = getattr(import_module(f"{package}.msg"), short)
    assert MessageType.of_class(message_class) == MessageType.of_definition(name)


def test_bounded_fields_of_a_class():
    class Bounded:
        __module__ = "robot.msg._bounded"

        @staticmethod
        def get_fields_and_field_types():
            return {"a": "sequence<double, 4>", "b": "string<8>[2]", "c": "sequence<string<8>, 2>"}

    assert [field[1:] for field in MessageType.of_class(Bounded).fields] == [
        ("float64", SEQUENCE),
        ("string", 2),
        ("string", SEQUENCE),
    ]


def test_idl_definitions():
    def part(name, body):
        return f"{'=' * 80}\nIDL: robot/msg/{name}\n{body}\n"

    legs = "struct Legs { sequence<float> angles; robot::msg::Motor motor; };"
    text = part(
        "Legs", f'#include "robot/msg/Motor.idl"\nmodule robot {{ module msg {{ {legs} }}; }};'
    )
    motor = "typedef int16 int16__3[3]; struct Motor { int16__3 q; };"
    text += part("Motor", f"module robot {{ module msg {{ {motor} }}; }};")
    assert MessageType.of_definition("robot/msg/Legs", text).fields == LEGS


def test_a_missing_definition_comes_from_msg_files(tmp_path, monkeypatch):
    folder = tmp_path / "share" / "robot" / "msg"
    folder.mkdir(parents=True)
    (folder / "Legs.msg").write_text("float32[] angles # rad\nMotor motor\n")
    (folder / "Motor.msg").write_text("int16[3] q\n")
    with pytest.raises(InputError, match="message_folders"):
        MessageType.of_definition("robot/msg/Legs")
    for root in folder.parents[:2]:
        assert MessageType.of_definition("robot/msg/Legs", folders=[str(root)]).fields == LEGS
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert MessageType.of_definition("robot/msg/Legs").fields == LEGS


@pytest.mark.parametrize("text", ["Legs[] legs", "?!", "string[999999999] names"])
def test_a_broken_definition_is_refused(text):
    with pytest.raises(InputError, match="definition of robot/msg/Legs"):
        MessageType.of_definition("robot/msg/Legs", text)
