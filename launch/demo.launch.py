"""The three nodes on a simulated hexapod. Takes terrain_discovery.launch.py's arguments too."""

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription

ARGUMENTS = {
    "time_scale": ("1.0", "Multiple of real time to run at."),
    "cluster_after": ("260", "Strides after which to cluster unasked; a lap has about 130."),
    # Not the default paths, where the simulated robot's models would meet a real robot's.
    "terrain_model": ("demo_output/live/terrain_model.npz", "Terrain model to load and save."),
    "view_model": ("demo_output/live/view_model.npz", "View model to load and save."),
}


def generate_launch_description():
    nodes = [FindPackageShare("terrain_discovery"), "launch", "terrain_discovery.launch.py"]
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(PathJoinSubstitution(nodes))),
            Node(
                package="terrain_discovery",
                executable="sim_node",
                namespace=LaunchConfiguration("namespace"),
                parameters=[{"time_scale": LaunchConfiguration("time_scale")}],
                remappings=[("tf", "/tf")],
                output="screen",
            ),
        ]
    )
