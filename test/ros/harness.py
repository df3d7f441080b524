"""Real node processes in a namespace of their own, and a probe node that drives them in lock-step.

Nothing here sleeps for an outcome: `Graph.until` serves the probe until a condition holds, or fails with the logs.
"""

import math
import os
import re
import signal
import subprocess
from collections import defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import rclpy
from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import ListParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from vlmm_ros import messages, msg
from vlmm_ros.evaluation.comparison import compare
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.evaluation.tracking import find_occlusions, labels_kept
from vlmm_ros.evaluation.truth import scene_truth
from vlmm_ros.messages import read_stamp
from vlmm_ros.tracking.types import Detections, Forecasts

DEADLINE = float(os.environ.get("VLMM_TEST_DEADLINE", 120))  # s; only a failing test waits this long
RETRY = 0.1  # s between attempts, while DDS is still matching
LIFETIME = {"lifetime": 1.5, "max_lifetime": 1.5}  # s; equal, so that feedback earns a hidden track no longer life
READERS = {
    "hands": (msg.HandArray, messages.read_hands),
    "predictions": (msg.PredictionArray, lambda each: Forecasts(read_stamp(each.header.stamp), each.epoch, ())),
    "gestures": (msg.Gesture, messages.read_gesture),
    "two_hand_gestures": (msg.Gesture, messages.read_gesture),
    "gesture_candidates": (msg.Gesture, messages.read_gesture),
}
SEGMENT_LOCK = re.compile(r"/dev/shm/fast(rtps|dds)_[0-9a-f]+_el")
_serial = count()


class Process:
    """One installed executable, with its output in a file. `host` is a network namespace to run it in."""

    def __init__(self, name, namespace, folder, arguments=(), host=None, **parameters):
        self.host = host
        command = ["ip", "netns", "exec", host] if host else []
        command += [Path(get_package_prefix("vlmm_ros")) / "lib/vlmm_ros" / name]
        command += ["--ros-args", "-r", f"__ns:={namespace}", *arguments]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={value}"]
        self._log = folder / f"{name}-{next(_serial)}.log"
        environment = os.environ | {"ROS_PYTHON_CHECK_FIELDS": "1", "ROS_LOG_DIR": str(folder)}
        with self._log.open("w") as log:
            self.popen = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder, env=environment)

    @property
    def log(self):
        return self._log.read_text()

    def exited(self):
        return self.popen.poll() is not None

    def wait(self):
        return self.popen.wait(DEADLINE)


class Run(NamedTuple):
    hands: list
    gestures: list


class Graph:
    def __init__(self, folder):
        self.folder, self.namespace = folder, f"/graph_{os.getpid()}_{next(_serial)}"
        self.probe = rclpy.create_node("probe", namespace=self.namespace, start_parameter_services=False)
        self.nodes, self.heard, self.status = {}, defaultdict(list), {}
        self.publishers, self._clients = {}, {}
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.probe)
        self.probe.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        for topic, (kind, read) in READERS.items():
            self.listen(kind, topic, read)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.nodes.values():
            process.popen.terminate()
        try:
            for process in self.nodes.values():
                process.wait()
        finally:
            for process in self.nodes.values():
                process.popen.kill()
            self._executor.shutdown()
            self.probe.destroy_node()

    def start(self, name, **options):
        self.status.pop(name, None)
        self.nodes[name] = Process(name, self.namespace, self.folder, **options)
        return self.nodes[name]

    def stop(self, name, *signals):
        """Send a node each of `signals`, and return its exit status."""
        process = self.nodes.pop(name)
        for number in signals:
            process.popen.send_signal(number)
        return process.wait()

    def kill(self, name):
        """SIGKILL a node, and remove the shared memory that Fast DDS would then leave until the next boot."""
        files = [os.path.realpath(each) for each in Path(f"/proc/{self.nodes[name].popen.pid}/fd").iterdir()]
        self.stop(name, signal.SIGKILL)
        for lock in filter(SEGMENT_LOCK.fullmatch, files):
            Path(lock).unlink(missing_ok=True)
            Path(lock.removesuffix("_el")).unlink(missing_ok=True)

    def spin(self, condition, seconds):
        end = monotonic() + seconds
        while not condition() and (left := end - monotonic()) > 0:
            self._executor.spin_once(min(left, RETRY))
        return condition()

    def until(self, condition, attempt=lambda: None):
        """Call `attempt` again and again until `condition` holds, and return its value."""
        end = monotonic() + DEADLINE
        while not (result := condition()):
            if monotonic() > end or any(each.popen.poll() for each in self.nodes.values()):
                logs = (f"--- {name}, status {each.popen.poll()}\n{each.log}" for name, each in self.nodes.items())
                raise AssertionError("Gave up waiting.\n" + "\n".join(logs))
            attempt()
            self.spin(condition, RETRY)
        return result

    def listen(self, kind, topic, read=lambda message: message, qos=100):
        return self.probe.create_subscription(kind, topic, lambda message: self.heard[topic].append(read(message)), qos)

    def publish(self, topic, message, qos=10):
        if topic not in self.publishers:
            self.publishers[topic] = self.probe.create_publisher(type(message), topic, qos)
        self.publishers[topic].publish(message)

    def withdraw(self, topic):
        self.probe.destroy_publisher(self.publishers.pop(topic))

    def call(self, kind, service, request, give_up=lambda: False):
        if service not in self._clients:
            self._clients[service] = self.probe.create_client(kind, service)
            self.until(self._clients[service].service_is_ready)
        future = self._clients[service].call_async(request)
        self.until(lambda: future.done() or give_up())
        return future.result()

    def set(self, node, **values):
        """Set one parameter, and return the node's answer."""
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        [result] = self.call(
            SetParameters, f"{node}/set_parameters", SetParameters.Request(parameters=parameters)
        ).results
        return result

    def value(self, node, key):
        """What the node last said in its diagnostics; "message" is the summary."""
        return self.status.get(node, {}).get(key, "")

    def send(self, observation):
        if isinstance(observation, Detections):
            self.publish("detections", messages.detections_message(messages.build_ros, observation))
        else:
            for topic, message in messages.frame_messages(messages.build_ros, observation).items():
                self.publish(topic, message)

    def answered(self, topic, t):
        return any(abs(each.t - t) < 1e-6 for each in self.heard[topic][-1:])

    def step(self, observation):
        """Send one frame, and return its hands once every node on this host has had its turn."""
        self.send(observation)
        self.until(lambda: self.answered("hands", observation.t))
        local = {name for name, process in self.nodes.items() if not process.host}
        if "gesture_recognizer" in local:
            self.until(lambda: self.answered("predictions", observation.t))
        for name in local - {"hand_tracker"}:
            # A node's reply comes after all that it published, and it serves each of its queues in turn.
            self.call(ListParameters, f"{name}/list_parameters", ListParameters.Request(), self.nodes[name].exited)
        return self.heard["hands"][-1]

    def play(self, observations):
        self.heard.clear()
        hands = [self.step(each) for each in observations]
        return Run(hands, sorted(self.heard["gestures"] + self.heard["two_hand_gestures"]))

    def connect(self, observation):
        """Repeat `observation` until every link carries messages. Its stamps lie far ahead, so the next run resets."""
        stamps = count(1000 + 1000 * next(_serial), RETRY)
        self.heard.clear()
        self.status.clear()

        def connected():
            inputs = [
                ("hand_tracker", topic) for topic in self.publishers.keys() & {"depth", "camera_info", "camera_pose"}
            ]
            inputs += [(name, "hands") for name in self.nodes.keys() - {"hand_tracker", "stop_on_wave"}]
            closed = self.value("hand_tracker", "feedback") == "alive" and self.heard["predictions"]
            return (
                self.heard["hands"]
                and all(int(self.value(name, f"{topic} received") or 0) for name, topic in inputs)
                and (closed or "gesture_recognizer" not in self.nodes)
            )

        self.until(connected, lambda: self.send(restamped(observation, next(stamps))))
        self.step(restamped(observation, next(stamps)))

    def _on_diagnostics(self, message):
        for status in message.status:
            namespace, _, node = status.name.rpartition("/")
            if namespace == self.namespace:
                self.status[node] = {each.key: each.value for each in status.values} | {"message": status.message}


def restamped(observation, t):
    if isinstance(observation, Detections):
        return observation._replace(t=t)
    return replace(observation, t=t, depth=observation.depth and replace(observation.depth, t=t))


def labels_survive(scene, tracked):
    """For each of the scene's occlusions, whether the hand has the same id before and after."""
    comparison = compare(scene_truth(scene), TrackLog.of(tracked))
    return labels_kept(comparison, find_occlusions([comparison]))


def assert_same_tracks(found, expected):
    """Equal stamps, ids, sides and states, and positions within a millimetre."""
    for ours, theirs in zip(found, expected, strict=True):
        assert abs(ours.t - theirs.t) < 1e-6
        assert [hand[:3] for hand in ours.hands] == [hand[:3] for hand in theirs.hands], ours.t
        for one, other in zip(ours.hands, theirs.hands, strict=True):
            assert math.dist(one.position, other.position) < 0.001, ours.t
