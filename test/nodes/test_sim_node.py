import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState, LaserScan
from support.ros import result_values, wait_until


def test_it_publishes_like_a_driver_and_stops_when_told(ros):
    node = ros.start("sim_node", time_scale=3).ready()
    stamps = ros.listen("imu/data", Imu, lambda m: m.header.stamp.nanosec)
    joints = ros.listen("joint_states", JointState)
    scans = ros.listen("scan", LaserScan)
    places = ros.listen("odom", Odometry, lambda m: m.pose.pose.position.x)
    truth = ros.listen("sim/truth", DiagnosticArray, result_values)
    wait_until(lambda: len(places) > 30 and joints and scans and truth, "three seconds of walking")
    assert set(np.diff(stamps[:200]) % 10**9) == {10**7}
    assert len(joints[0].name) == len(joints[0].effort) == 6
    assert min(scans[0].ranges) > 1
    assert places[30] - places[0] > 0.5

    assert ros.call("sim/stop").success
    wait_until(lambda: truth[-1]["terrain"] == "", "the robot to stand")
    assert ros.call("sim/walk").success
    wait_until(lambda: truth[-1]["terrain"], "the robot to walk")
    assert node.stop() == 0
    assert "Traceback" not in node.log
