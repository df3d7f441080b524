"""Latency and CPU of the live graph on VGA at 30 Hz, beside a bare rclpy subscriber to the same images.

Run it on a quiet machine, in a shell that has sourced scripts/env.sh. It prints its figures as JSON.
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
from vlmm_ros.simulation.scripts import DEMO_GESTURES, demo_scene, teaching_examples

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
        yield {name: node.pid for name, node in nodes.items()}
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
        pids = pids or {"subscriber": own_pid}
        if not any(count.value for _ in play(camera, publishers, frames[:1] * PATIENCE)):
            raise SystemExit(f"nothing came on {topic}")
        list(play(camera, publishers, frames[:1] * WARM_UP))
        time.sleep(1 / RATE)
        before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        stamps = list(play(camera, publishers, frames))
        cores = {name: (cpu_seconds(pid) - before[name]) * RATE / len(frames) for name, pid in pids.items()}
        time.sleep(0.5)
        arrived = dict(zip(arrivals[::2], arrivals[1::2], strict=True))
    latencies = [(arrived[stamp] - stamp) / 1e6 for stamp in stamps if stamp in arrived]
    return {
        "median_ms": round(median(latencies), 2),
        "p95_ms": round(quantiles(latencies, n=20)[-1], 2),
        "frames_lost": len(stamps) - len(latencies),
        "cores": round(sum(cores.values()), 3),
        "cores_by_process": {name: round(share, 3) for name, share in cores.items()},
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
    settings = {"frames": len(frames), "depth": options.depth, "gestures": len(DEMO_GESTURES)}
    figures = {"bare": bare, "bare_tuned": tuned, "graph": live}
    added = {
        f"ms_over_{name}": round(live["median_ms"] - figures[name]["median_ms"], 2) for name in ("bare", "bare_tuned")
    }
    print(json.dumps(settings | figures | added, indent=2))


if __name__ == "__main__":
    main()
