import pytest
from support.bags import Message, array, imu, joints, odom, read, scan, write

from terrain_discovery.config import SensorSettings, load_config
from terrain_discovery.errors import InputError
from terrain_discovery.sensors.bag import Bag


@pytest.fixture
def chosen(tmp_path):
    def choose(role, messages, **settings):
        path = tmp_path / "bag"
        with Bag(path if path.exists() else write(path, messages)) as bag:
            return [source.topic for source in bag.sources(role, SensorSettings(**settings))]

    return choose


@pytest.mark.parametrize("other", ["/imu2", '/a": [b] # c\nseed: 3', "/ü\u2028\x85🐜"])
def test_two_imus_stop_with_choices_that_can_be_pasted(tmp_path, other):
    bag = write(tmp_path / "bag", [imu(0), imu(1, topic=other)])
    with pytest.raises(InputError) as raised:
        read(bag)
    lines = str(raised.value).split("\n\n")[1].split("\n")
    assert len(lines) == 4
    (tmp_path / "pasted.yaml").write_text("\n".join([*lines[:2], lines[3]]), "utf-8")
    config = load_config(tmp_path / "pasted.yaml")
    assert (config.sensors.imu_topic, config.terrain.seed) == (other, 0)
    assert len(read(bag, imu_topic=other)[0].imu.stamps) == 1


def test_an_ambiguous_role_that_is_not_needed_stops_nothing(tmp_path):
    bag = write(tmp_path / "bag", [imu(0), imu(0, topic="/imu2"), scan(0)])
    assert len(read(bag, {"scans", "odom"})[0].scans) == 1


def test_two_lasers_can_be_one_or_both(chosen):
    messages = [scan(0, topic="/front"), scan(0, topic="/rear")]
    with pytest.raises(InputError, match=r'scan_topics: \["/front", "/rear"\]'):
        chosen("scans", messages)
    assert chosen("scans", messages, scan_topics=("/rear", "front")) == ["/rear", "/front"]


@pytest.mark.parametrize("frame", ["rear", "laser"])
def test_mounted_lasers_combine_unless_they_share_a_frame(chosen, frame):
    mounts = Message("/tf_static", 0, "tf2_msgs/msg/TFMessage", {})
    messages = [mounts, scan(0), scan(0, topic="/other", frame=frame)]
    if frame == "rear":
        assert chosen("scans", messages) == ["/scan", "/other"]
    else:
        with pytest.raises(InputError, match=r'scan_topics: \["/other"\]'):
            chosen("scans", messages)


def test_the_legs_are_found_among_other_joint_topics(chosen):
    messages = [joints(0, ["pan", "tilt"]), joints(0, topic="/legs/command")]
    assert chosen("joints", [*messages, joints(0, topic="/legs/state")]) == ["/legs/state"]


def test_two_topics_that_could_be_legs_stop(chosen):
    with pytest.raises(InputError, match='joint_topic: "/b"'):
        chosen("joints", [joints(0, topic="/a"), joints(0, topic="/b")])


@pytest.mark.parametrize(
    ("topic", "is_currents"),
    [
        ("/rhex/motor_currents", True),
        ("/legs/current", True),
        ("/motor_current_ma", True),
        ("/joint_torques", True),
        ("/foot_contacts", False),
        ("/current_pose", False),
        ("/battery/current", False),
        ("/effort_controller/commands", False),
        ("/motor_currents/limit", False),
    ],
)
def test_an_array_is_currents_only_if_its_name_says_so(chosen, topic, is_currents):
    assert chosen("currents", [array(0, [1], topic)]) == [topic] * is_currents


def test_several_odometries_give_one_and_say_so(chosen, caplog):
    caplog.set_level("INFO")
    messages = [odom(0, topic="/wheel/odometry"), odom(0, topic="/odometry/filtered")]
    assert chosen("odom", messages) == ["/odometry/filtered"]
    assert "not /wheel/odometry. Set odom_topic" in caplog.text


def test_only_the_action_topic_gives_actions(chosen):
    topics = ["/chatter", "/robot/view/action"]
    messages = [Message(topic, 0, "std_msgs/msg/String", {}) for topic in topics]
    assert chosen("actions", messages) == topics[1:]


def test_topics_named_in_the_settings(chosen, caplog):
    messages = [imu(0, topic="/rhex/imu/data"), odom(0)]
    assert chosen("imu", messages, imu_topic="imu/data") == ["/rhex/imu/data"]
    assert chosen("odom", messages, odom_topic="none") == []
    assert chosen("odom", messages, odom_topic="/odm") == []
    assert "without odometry" in caplog.text
    with pytest.raises(InputError, match="Did you mean /rhex/imu/data"):
        chosen("imu", messages, imu_topic="/rhex/imu")
    with pytest.raises(InputError, match="set joint_topic"):
        chosen("joints", messages, position_field="leg_positions")
