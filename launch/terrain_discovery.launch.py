"""The three nodes, beside a driver that is already running."""

import tempfile
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, TimerAction
from launch.conditions import IfCondition
from launch.event_handlers import OnShutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

PACKAGE = "terrain_discovery"
CONFIG = Path(get_package_share_directory(PACKAGE)) / "config"

ARGUMENTS = {
    "namespace": ("", "Namespace of the nodes and their topics."),
    "params_file": (str(CONFIG / "terrain_discovery.yaml"), "Parameter file for all the nodes."),
    "use_sim_time": ("false", "Take the time from /clock."),
    "use_respawn": ("false", "Restart a node that ends."),
    "log_level": ("info", "debug, info, warn or error."),
    "use_terrain": ("true", "Start feature_node and clustering_node."),
    "use_views": ("true", "Start view_node."),
    "terrain_model": ("", "Terrain model to load and save. Empty: as in params_file."),
    "view_model": ("", "View model to load and save. Empty: as in params_file."),
    "terrains": ("", "Number of terrains; 0 finds it. Empty: as in params_file."),
    "cluster_after": ("", "Strides after which to cluster unasked. Empty: as in params_file."),
    "views": ("", "Number of views; 0 grows the map. Empty: as in params_file."),
    "rviz": ("false", "Open rviz with the markers."),
    "rqt": ("false", "Open rqt with plots of label, confidence and view."),
}
# Each executable's switch, and which argument sets which of its parameters.
NODES = {
    "feature_node": ("use_terrain", {"terrain_model": "model_path"}),
    "clustering_node": (
        "use_terrain",
        {"terrain_model": "model_path", "terrains": "terrains", "cluster_after": "cluster_after"},
    ),
    "view_node": ("use_views", {"view_model": "model_path", "views": "views"}),
}


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def start(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    if not Path(given["params_file"]).is_file():  # launch would warn, and go on with the defaults
        raise FileNotFoundError(f"params_file {given['params_file']} is not a file.")

    def is_on(name):
        return IfCondition(given[name]).evaluate(context)

    namespace = "/" + given["namespace"].strip("/")
    clock = {"use_sim_time": is_on("use_sim_time")}
    actions = []
    for executable, (switch, parameters) in NODES.items():
        # As text: each node checks its own values, and names the nearest valid one.
        overrides = {
            parameter: ParameterValue(given[argument], value_type=str)
            for argument, parameter in parameters.items()
            if given[argument]
        }
        node = Node(
            package=PACKAGE,
            executable=executable,
            name=executable,
            namespace=namespace,
            parameters=[given["params_file"], clock | overrides],
            ros_arguments=["--log-level", given["log_level"]],
            respawn=is_on("use_respawn"),
            respawn_delay=2.0,
            output="screen",
        )
        actions += [node] * is_on(switch)
    if is_on("rviz"):
        layout = ["-d", str(CONFIG / "terrain_discovery.rviz")]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=layout,
                parameters=[clock],
            )
        )
    return actions + (open_rqt(namespace) if is_on("rqt") else [])


def open_rqt(namespace):
    """rqt_plot takes only absolute topics, and drops those that don't exist yet."""
    text = (CONFIG / "terrain_discovery.perspective").read_text()
    folder = tempfile.TemporaryDirectory()
    perspective = Path(folder.name) / "terrain_discovery.perspective"
    perspective.write_text(text.replace("'/", f"'{namespace.rstrip('/')}/"))
    arguments = ["--perspective-file", str(perspective)]
    rqt = Node(package="rqt_gui", executable="rqt_gui", arguments=arguments)
    return [
        TimerAction(period=5.0, actions=[rqt]),
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())),
    ]
