"""Publishers of every kind, into a node that echoes what it takes and into feature_node."""

import math

import pytest
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Imu
from std_msgs.msg import Float64MultiArray, Int32, String
from support.ros import wait_until
from support.terrain_nodes import between, shifted

from terrain_discovery.nodes.stride_messages import StrideMessage
from terrain_discovery.terrain.records import Strides

ECHO = """
import rclpy
from std_msgs.msg import Int32
from terrain_discovery.nodes.base import BaseNode
rclpy.init()
node = BaseNode("echo")
node.inputs.add("a", Int32), node.inputs.add("b", Int32)
node.inputs.add("latched", Int32, latched=True)
publisher = node.create_publisher(Int32, "echo", 5000)
node.on_messages = lambda messages: [publisher.publish(message.raw) for message in messages]
node.spin()
"""


def numbers(topics, start, stop):
    return [(n / 1000, topics[n % len(topics)], Int32, Int32(data=n)) for n in range(start, stop)]


@pytest.fixture
def echoed(ros):
    ros.python(ECHO).ready()
    return ros.listen("echo", Int32, lambda message: message.data)


def listen_to_strides(ros):
    return ros.listen("terrain/features", StrideMessage, lambda m: Strides.from_bytes(m.data))


def test_a_burst_on_two_reliable_topics_arrives_whole_and_each_in_order(ros, echoed):
    ros.replay(numbers("ab", 0, 2), 1)
    wait_until(lambda: len(echoed) == 2, "the first messages")
    ros.replay(numbers("aab", 2, 3000), math.inf)
    wait_until(lambda: len(echoed) >= 3000, "every message")
    assert sorted(echoed) == list(range(3000))
    assert [n for n in echoed[2:] if n % 3 == 2] == list(range(2, 3000, 3))


def test_best_effort_and_reliable_publishers_share_a_topic_without_duplicates(ros, echoed):
    ros.replay(numbers("a", 0, 300), 1, reliable=False)
    ros.publisher("a", Int32, subscribers=2)
    ros.replay(numbers("a", 300, 600), 1)
    wait_until(lambda: set(range(300, 600)) <= set(echoed), "every reliable message")
    assert len(echoed) == len(set(echoed)) and min(echoed) < 300


def test_silence_and_a_wrong_type_are_diagnosed(ros, echoed):
    ros.diagnostic("echo: a", "no publisher")
    ros.publisher("a", Int32)
    ros.diagnostic("echo: a", "though it has a publisher")
    ros.publisher("b", String, subscribers=0)
    ros.diagnostic("echo: b", "carries std_msgs/msg/String")


def test_incompatible_qos_is_diagnosed(ros, echoed):
    ros.publisher("latched", Int32, subscribers=0)
    assert "durability" in ros.diagnostic("echo: latched", "incompatible QoS").message


def test_field_paths_read_another_type_than_the_usual(ros, walking):
    def packed(raw):
        imu = deserialize_message(raw, Imu)
        vectors = imu.linear_acceleration, imu.angular_velocity
        return Float64MultiArray(data=[value for v in vectors for value in (v.x, v.y, v.z)])

    paths = {"gyro_field": "'data[3:6]'", "acceleration_field": "'data[0:3]'"}
    ros.start("feature_node", imu_topic="body", **paths).ready()
    strides = listen_to_strides(ros)
    ros.replay(
        [
            (t, "body", Float64MultiArray, packed(raw)) if kind is Imu else (t, topic, kind, raw)
            for t, topic, kind, raw in between(walking, 0, 30)
        ],
        20,
    )
    wait_until(lambda: sum(stride.usable[0] for stride in strides) >= 20, "usable strides")
    assert strides[-1].layout.gravity[2] == pytest.approx(9.8, abs=0.5)


def test_strides_cut_before_anyone_listens_are_not_lost(ros, terrain_model, walking):
    ros.start("feature_node", model_path=terrain_model).ready()
    ros.replay(between(walking, 0, 10), 20)
    ros.diagnostic("feature_node: strides", "Cutting")
    strides = listen_to_strides(ros)
    wait_until(lambda: strides and strides[-1].end[0] > walking[0][0] + 8, "the strides")
    assert strides[0].start[0] == pytest.approx(walking[0][0], abs=1e-3, rel=0)


def test_skew_is_diagnosed(ros, walking):
    ros.start("feature_node").ready()
    recorded = between(walking, 0, 30)
    late = [(t - 5, *rest) for t, *rest in shifted(recorded, 5)]
    ros.replay(
        [b if a[1] == "joint_states" else a for a, b in zip(recorded, late, strict=True)], 20
    )
    ros.diagnostic("feature_node: strides", "ahead of the IMU's")
