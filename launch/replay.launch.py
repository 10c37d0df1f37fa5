"""The three nodes on a replayed bag. Takes the arguments of terrain_discovery.launch.py too."""

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    TimerAction,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import SetRemap
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription

# A bag plays on its recorded names, whatever namespace the nodes are in.
RECORDED_TOPICS = ("imu/data", "joint_states", "motor_currents", "odom", "scan", "view/action")


def generate_launch_description():
    nodes = [FindPackageShare("terrain_discovery"), "launch", "terrain_discovery.launch.py"]
    play = ["ros2", "bag", "play", LaunchConfiguration("bag"), "--clock", "40"]
    play += ["--rate", LaunchConfiguration("rate"), "--delay", "1"]
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The ROS 2 bag to play."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Speed of playback."),
            DeclareLaunchArgument(
                "delay", default_value="3.0", description="Seconds for the nodes to start."
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="true", description="Take the time from /clock."
            ),
            *(SetRemap(topic, f"/{topic}") for topic in RECORDED_TOPICS),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(PathJoinSubstitution(nodes))),
            TimerAction(
                period=LaunchConfiguration("delay"),
                actions=[ExecuteProcess(cmd=play, output="screen")],
            ),
        ]
    )
