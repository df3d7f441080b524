"""The nodes of hands.launch.py on the synthetic scene, in a loop, with its gestures taught."""

from pathlib import Path
from tempfile import TemporaryDirectory

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    SetLaunchConfiguration,
    UnsetEnvironmentVariable,
)
from launch.event_handlers import OnShutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription
from vlmm_ros.nodes.transport import DEMO_DOMAIN, private_environment
from vlmm_ros.threads import use_one_thread

REPLAY = str(Path(__file__).with_name("replay.launch.py"))


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("domain", default_value=str(DEMO_DOMAIN), description="ROS_DOMAIN_ID of the demo"),
            DeclareLaunchArgument("loop", default_value="true", description="Play for ever", choices=["true", "false"]),
            OpaqueFunction(function=isolate),
            OpaqueFunction(function=teach),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(REPLAY), launch_arguments=[("input", "")]),
        ]
    )


def isolate(context):
    """The scene's gestures must never command a robot, so the demo keeps to this host and a domain of its own."""
    domain = int(context.launch_configurations["domain"])
    environment = private_environment(domain)
    return [
        *(UnsetEnvironmentVariable(name) for name in context.environment.keys() - environment.keys()),
        *(SetEnvironmentVariable(*variable) for variable in environment.items() - context.environment.items()),
        LogInfo(msg=f"The demo runs on this host only, with ROS_DOMAIN_ID={domain}. Teaching its gestures..."),
    ]


def teach(context):
    if context.launch_configurations.get("model"):
        return []
    use_one_thread()
    from vlmm_ros.demo import teaching

    folder = TemporaryDirectory(prefix="vlmm_demo_")
    path = Path(folder.name) / "model.npz"
    teaching.teach(depth=True).save(path)
    clean_up = RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup()))
    return [clean_up, SetLaunchConfiguration("model", str(path))]
