"""The nodes of hands.launch.py on a bag or a video. They stop at its end, unless rviz is open."""

from importlib.util import find_spec
from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
    Shutdown,
    TimerAction,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from launch import LaunchDescription
from vlmm_ros.nodes.transport import image_profile

HANDS = str(Path(__file__).with_name("hands.launch.py"))
NODES = "hand_tracker gesture_recognizer two_hand_classifier track_visualizer"
TOPICS = ("image", "depth", "camera_info", "camera_pose", "detections")
LINGER = 1.0
"""Seconds that the nodes get to finish the last frames."""


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("input", description="A bag or a video"),
            DeclareLaunchArgument("rate", default_value="1.0", description="Speed of playing; 1 is real time"),
            DeclareLaunchArgument(
                "loop", default_value="false", description="Play for ever", choices=["true", "false"]
            ),
            DeclareLaunchArgument("delay", default_value="4.0", description="Seconds that `ros2 bag play` waits first"),
            OpaqueFunction(function=prepare),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(HANDS)),
            OpaqueFunction(function=play),
        ]
    )


def prepare(context):
    """Point the tracker at the topics that `ros2 bag play` will publish."""
    given = context.launch_configurations
    if not source(given).exists():
        raise FileNotFoundError(f"input:={given['input']}: no such file or folder")
    if not suits_ros2_bag(given):
        return []
    topics = {name: f"/{given[name].strip('/')}" for name in TOPICS if named(given, name)}
    if not topics.keys() & {"image", "detections"}:
        topics = found_topics(given) | topics
    return [SetLaunchConfiguration(name, value) for name, value in (topics | {"use_sim_time": "true"}).items()]


def found_topics(given):
    """Those that `vlmm track` would read."""
    if not find_spec("rosbags"):
        raise ModuleNotFoundError("name the bag's colour topic with image:=, or run `pip install rosbags` to find it")
    from vlmm_ros.recordings.bags.bag import IMAGES, Bag
    from vlmm_ros.recordings.bags.topics import DETECTIONS, choose

    with Bag(source(given)) as bag:
        choice = choose(bag.topics, None, named(given, "depth") or None)
    if choice.source.kind == DETECTIONS:
        return {"detections": choice.source.name}
    if choice.source.kind not in IMAGES:
        raise ValueError(f"{given['input']} holds results, and nothing to track: play it with `ros2 bag play`")
    chosen = {"image": choice.source, "depth": choice.depth, "camera_info": choice.info, "camera_pose": choice.pose}
    return {name: topic.name for name, topic in chosen.items() if topic}


def play(context):
    given = context.launch_configurations
    options = {"additional_env": image_profile(context.environment), "output": "screen", "on_exit": finish}
    return [ros2_bag(given, **options) if suits_ros2_bag(given) else player(given, **options)]


def ros2_bag(given, **options):
    # Only the camera is played: the bag may also hold old results, or commands that would move a robot.
    topics = [given[name] for name in TOPICS] + [f"{given['image']}/compressed", f"{given['depth']}/compressedDepth"]
    command = ["ros2", "bag", "play", str(source(given)), "--disable-keyboard-controls", "--clock", "100"]
    command += ["--rate", given["rate"], "--delay", given["delay"], *["--loop"] * (given["loop"] == "true")]
    command += ["--topics", "/tf", "/tf_static", *(topic for topic in topics if topic.startswith("/"))]
    return ExecuteProcess(cmd=command, **options)


def player(given, **options):
    parameters = {
        "source": given["input"] and str(source(given)),  # demo.launch.py leaves it empty, for the synthetic scene
        "image_topic": named(given, "image"),
        "depth_topic": named(given, "depth"),
        "rate": float(given["rate"]),
        "loop": given["loop"] == "true",
        "wait_for": NODES,
        "lockstep": True,
    }
    return Node(
        package="vlmm_ros",
        executable="player",
        name="player",
        namespace=given["namespace"] or None,
        parameters=[parameters],
        remappings=[(name, given[name]) for name in TOPICS],
        **options,
    )


def finish(event, context):
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError("the input could not be played")
    if context.launch_configurations["rviz"] == "true":
        return None
    return TimerAction(period=LINGER, actions=[Shutdown(reason="the input has ended")])


def source(given):
    return Path(given["input"]).expanduser().absolute()


def suits_ros2_bag(given):
    """Our own player takes the rest: videos, ROS 1 bags, single files, and all where rosbag2 is not installed."""
    return bool(given["input"]) and (source(given) / "metadata.yaml").is_file() and find_spec("ros2bag") is not None


def named(given, topic):
    """The name that the user gave for a topic, or nothing."""
    return "" if given.get(topic, topic) == topic else given[topic]
