"""The tracker, both recognisers and the visualizer, on a robot's camera or on a webcam."""

import posixpath
import re
from pathlib import Path

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch.actions import (
    DeclareLaunchArgument,
    OpaqueFunction,
    RegisterEventHandler,
    SetLaunchConfiguration,
)
from launch.event_handlers import OnProcessIO
from launch_ros.actions import Node

from launch import LaunchDescription
from vlmm_ros.nodes.transport import image_profile

ARGUMENTS = {
    "image": ("image", "Colour topic, raw or compressed"),
    "depth": ("depth", "Topic of depth that is aligned to the colour"),
    "camera_info": ("", "Its CameraInfo topic. Empty: camera_info beside the colour topic"),
    "camera_pose": ("camera_pose", "PoseStamped topic with the pose of the camera's optical frame"),
    "detections": ("detections", "PoseArray topic of another hand detector, in place of a camera"),
    "camera": ("", "Index of a webcam to open, in place of a camera driver"),
    "fixed_frame": ("", "tf frame in which to report, for a camera that moves"),
    "model": ("", "File written by `vlmm train`"),
    "config": ("", "Parameter file, such as an edited copy of config/parameters.yaml"),
    "namespace": ("", "Namespace of the nodes and their topics"),
}
SWITCHES = {
    "rviz": "Open rviz once the first image has been tracked",
    "respawn": "Restart a node that dies",
    "use_sim_time": "Take the time from /clock",
}


def generate_launch_description():
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            *(
                DeclareLaunchArgument(name, default_value="false", description=description, choices=["true", "false"])
                for name, description in SWITCHES.items()
            ),
            OpaqueFunction(function=default_camera_info),
            OpaqueFunction(function=start),
        ]
    )


def start(context):
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    switched = {name: context.launch_configurations[name] == "true" for name in SWITCHES}
    model, config = (existing_file(given, name) for name in ("model", "config"))
    if config:
        from vlmm_ros.settings import Settings

        Settings.load(config)  # refuses a misspelt name, which ROS would ignore
    common = {"namespace": given["namespace"] or None, "output": "screen"}
    clock = {"use_sim_time": True} if switched["use_sim_time"] else {}

    def node(name, remappings=None, environment=None, **values):
        # An argument that is left empty must not override the parameter file.
        values = {key: value for key, value in values.items() if value} | clock
        parameters = [each for each in (config, values) if each]
        options = {"parameters": parameters, "remappings": remappings, "respawn": switched["respawn"], **common}
        options |= {"additional_env": environment, "respawn_delay": 1.0}
        return Node(package="vlmm_ros", executable=name, name=name, **options)

    inputs = [(name, given[name]) for name in ("image", "depth", "camera_info", "camera_pose", "detections")]
    visualizer = node("track_visualizer")
    profile = image_profile(context.environment)  # only for the nodes that handle images, since it costs memory
    actions = []
    if switched["rviz"]:
        actions.append(rviz_after(visualizer, parameters=[clock] if clock else None, additional_env=profile, **common))
    if given["camera"]:
        actions.append(node("player", inputs, profile, source=given["camera"]))
    return [
        *actions,
        node("hand_tracker", inputs, profile, fixed_frame=given["fixed_frame"]),
        node("gesture_recognizer", model=model),
        node("two_hand_classifier", model=model),
        visualizer,
    ]


def existing_file(given, name):
    if not given[name]:
        return ""
    path = Path(given[name]).expanduser().absolute()
    if not path.is_file():
        raise FileNotFoundError(f"{name}:={given[name]}: no such file")
    return str(path)


def default_camera_info(context):
    """Where image_transport would look for it."""
    image = context.launch_configurations["image"].removesuffix("/compressed")
    topic = context.launch_configurations["camera_info"] or posixpath.join(posixpath.dirname(image), "camera_info")
    return [SetLaunchConfiguration("camera_info", topic)]


def rviz_after(visualizer, **options):
    """With no tf tree, rviz shows only what is in its fixed frame. So it waits for the visualizer to name one."""
    if "rviz2" not in get_packages_with_prefixes():
        raise ModuleNotFoundError("rviz:=true needs rviz2: run `sudo apt install ros-$ROS_DISTRO-rviz2`")
    config = get_package_share_path("vlmm_ros") / "config" / "hands.rviz"
    opened = False

    def on_log(event):
        nonlocal opened
        if opened or not (found := re.search(rb"Drawing in the frame '(.+)'", event.text)):
            return None
        opened = True
        arguments = ["-d", str(config), "-f", found[1].decode()]
        return Node(package="rviz2", executable="rviz2", arguments=arguments, **options)

    return RegisterEventHandler(OnProcessIO(target_action=visualizer, on_stdout=on_log, on_stderr=on_log))
