"""Latency and CPU of the live graph on VGA at 30 Hz, beside a bare rclpy subscriber to the same images.

It needs a quiet machine and a shell that has sourced scripts/env.sh, and prints its figures as JSON for run.py.
Each latency runs from an image's stamp to a callback in another process: on that image for the bare subscriber,
and on the `hands` that answer it for the graph. The nodes tune malloc for images, so the bare subscriber is
also timed with that tuning. All three are timed in turn, so that they share no core.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

import rclpy
from ament_index_python.packages import get_package_prefix
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image

from vlmm_ros.gestures.training import train
from vlmm_ros.messages import build_ros, frame_messages
from vlmm_ros.msg import HandArray
from vlmm_ros.nodes.main import reuse_image_memory
from vlmm_ros.nodes.transport import private_environment
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.scripts import demo_scene, teaching_examples

RATE = 30
DOMAIN = 69
NODES = ("hand_tracker", "gesture_recognizer", "two_hand_classifier", "track_visualizer")
WARM_UP = 3 * RATE  # frames between the first answer and the first that is timed
PATIENCE = 60 * RATE  # frames to wait for that answer


def listen(kind, topic, tuned, arrivals, count):
    """Note the stamp and the time of arrival of each message, in shared memory."""

    def note(message):
        now, stamp = time.time_ns(), message.header.stamp
        arrivals[2 * count.value : 2 * count.value + 2] = stamp.sec * 10**9 + stamp.nanosec, now
        count.value += 1

    if tuned:
        reuse_image_memory()
    rclpy.init(args=[])
    node = rclpy.create_node("listener")
    node.create_subscription(kind, topic, note, 10)
    with suppress(ExternalShutdownException):
        rclpy.spin(node)
    node.destroy_node()


@contextmanager
def listener(kind, topic, tuned, frames):
    spawn = multiprocessing.get_context("spawn")
    arrivals, count = spawn.RawArray("q", 2 * (frames + WARM_UP + PATIENCE)), spawn.RawValue("q")
    process = spawn.Process(target=listen, args=(kind, topic, tuned, arrivals, count))
    process.start()
    try:
        yield process.pid, arrivals, count
    finally:
        process.terminate()
        process.join()


@contextmanager
def graph(model):
    folder = Path(get_package_prefix("vlmm_ros")) / "lib/vlmm_ros"
    arguments = ["--ros-args", "-p", f"model:={model}", "--log-level", "error"]
    nodes = {name: subprocess.Popen([folder / name, *arguments]) for name in NODES}
    try:
        yield [node.pid for node in nodes.values()]
        if dead := [name for name, node in nodes.items() if node.poll() is not None]:
            raise SystemExit(f"{', '.join(dead)} did not last the run")
    finally:
        for node in nodes.values():
            node.terminate()
            node.wait()


def cpu_seconds(pid):
    """Of all the threads of a process, DDS's among them."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def play(camera, publishers, frames):
    """Publish at RATE, and yield each frame's stamp."""
    start = time.monotonic()
    for index, messages in enumerate(frames):
        time.sleep(max(start + index / RATE - time.monotonic(), 0))
        now = camera.get_clock().now()
        for topic, message in messages.items():
            message.header.stamp = now.to_msg()
            publishers[topic].publish(message)
        yield now.nanoseconds


def measure(camera, publishers, frames, kind, topic, pids=None, tuned=False):
    with listener(kind, topic, tuned, len(frames)) as (own_pid, arrivals, count):
        pids = pids or [own_pid]
        if not any(count.value for _ in play(camera, publishers, frames[:1] * PATIENCE)):
            raise SystemExit(f"nothing came on {topic}")
        list(play(camera, publishers, frames[:1] * WARM_UP))
        time.sleep(1 / RATE)
        before = sum(map(cpu_seconds, pids))
        stamps = list(play(camera, publishers, frames))
        cores = (sum(map(cpu_seconds, pids)) - before) * RATE / len(frames)
        time.sleep(0.5)
        arrived = dict(zip(arrivals[::2], arrivals[1::2], strict=True))
    latencies = [(arrived[stamp] - stamp) / 1e6 for stamp in stamps if stamp in arrived]
    return {
        "Median, ms": median(latencies),
        "95 %, ms": quantiles(latencies, n=20)[-1],
        "Frames lost": len(stamps) - len(latencies),
        "Cores": cores,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="of the demo scene, for each of the three")
    parser.add_argument("--depth", action="store_true", help="publish depth as well as colour")
    options = parser.parse_args()

    environment = private_environment(DOMAIN)
    os.environ.clear()
    os.environ.update(environment)
    scene = demo_scene(camera=Camera(rate=RATE, depth=options.depth))
    frames = [frame_messages(build_ros, frame) for frame in islice(scene, options.seconds * RATE)]
    rclpy.init(args=[])
    camera = rclpy.create_node("camera")
    publishers = {topic: camera.create_publisher(type(message), topic, 5) for topic, message in frames[0].items()}

    bare = measure(camera, publishers, frames, Image, "image")
    tuned = measure(camera, publishers, frames, Image, "image", tuned=True)
    with tempfile.TemporaryDirectory() as folder:
        train(teaching_examples())[0].save(model := Path(folder) / "model.npz")
        with graph(model) as pids:
            live = measure(camera, publishers, frames, HandArray, "hands", pids)
    camera.destroy_node()
    figures = {"Bare subscriber": bare, "Bare subscriber, malloc tuned as ours": tuned, "`hands` of the graph": live}
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
