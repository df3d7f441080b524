"""The tracker on one host and the recognisers on another, over a slow and lossy link.

The hosts are network namespaces with no way out. Run as a program, this file is the part that runs on the first.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from time import monotonic, sleep

import pytest

pytest.importorskip("vlmm_ros.msg", reason="needs ROS and the built package: run `make test`")

import rclpy
from harness import DEADLINE, LIFETIME, Graph, labels_survive
from rclpy.qos import qos_profile_sensor_data

from vlmm_ros import messages, msg
from vlmm_ros.nodes.transport import image_profile
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.scripts import occlusion_scene

DELAY_MS, LOSS_PERCENT = 50, 10  # each way, so feedback comes 100 ms late
SET_UP = """link set lo up
tuntap add cable mode tap
address add 192.0.2.{host}/24 dev cable
link set cable up
"""


@pytest.fixture
def hosts(tmp_path_factory):
    """Two namespaces, joined through wirefilter since not every kernel has netem."""
    if not all(map(shutil.which, ("ip", "vde_switch", "wirefilter"))):
        pytest.skip("needs the packages iproute2, vde-switch and vde-wirefilter")
    names, socket = (
        [f"vlmm-{side}-{os.getpid()}" for side in ("camera", "server")],
        tmp_path_factory.mktemp("vde") / "hub",
    )
    with ExitStack() as stack:
        for number, name in enumerate(names, 1):
            if subprocess.run(["ip", "netns", "add", name], capture_output=True).returncode:
                pytest.skip("may not make network namespaces")
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
            steps = SET_UP.format(host=number)
            if subprocess.run(["ip", "-n", name, "-batch", "-"], input=steps.encode(), capture_output=True).returncode:
                pytest.skip("may not make tap devices")

        def run_on(name, *command):  # both programs run for as long as their input is open
            process = subprocess.Popen(
                ["ip", "netns", "exec", name, *map(str, command)], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)

        run_on(names[0], "vde_switch", "--hub", "--tap", "cable", "--sock", socket)
        end = monotonic() + DEADLINE
        while not (socket / "ctl").exists() and monotonic() < end:
            sleep(0.02)
        run_on(names[1], "wirefilter", "-v", f"{socket}:tap://cable", "-d", DELAY_MS, "-l", LOSS_PERCENT)
        yield names


def test_labels_are_kept_with_late_and_lost_feedback(ros, hosts, tmp_path):
    local_only = ("ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY")
    environment = {name: value for name, value in os.environ.items() if name not in local_only} | image_profile({})
    command = ["ip", "netns", "exec", hosts[0], sys.executable, __file__, hosts[1]]
    subprocess.run(command, env=environment, cwd=tmp_path, check=True)

    result = json.loads((tmp_path / "result.json").read_text())
    assert result["delay"] >= 2 * DELAY_MS / 1000
    assert 0.2 < result["answered"] < 0.9  # a forecast fills several packets, and needs them all
    assert result["labels kept"] == [True, True]


def drive(server):
    scene = occlusion_scene(camera=Camera(size=(320, 240)))
    sent, delays = {}, []

    def on_predictions(message):
        if (t := round(messages.read_stamp(message.header.stamp), 6)) in sent:
            delays.append(monotonic() - sent[t])

    with Graph(Path.cwd()) as graph:
        graph.start("hand_tracker", **LIFETIME)
        graph.start("gesture_recognizer", host=server)
        graph.start("two_hand_classifier", host=server)
        graph.probe.create_subscription(msg.PredictionArray, "predictions", on_predictions, qos_profile_sensor_data)
        frames = list(scene)
        graph.connect(frames[0])
        tracked = []
        for frame in frames:  # never faster than the camera, or the delay would span more frames
            sent[round(frame.t, 6)] = start = monotonic()
            tracked.append(graph.step(frame))
            graph.spin(lambda: False, start + 1 / scene.camera.rate - monotonic())
    return {"labels kept": labels_survive(scene, tracked), "delay": median(delays), "answered": len(delays) / len(sent)}


if __name__ == "__main__":
    rclpy.init(args=[])
    Path("result.json").write_text(json.dumps(drive(sys.argv[1])))
    rclpy.shutdown()
