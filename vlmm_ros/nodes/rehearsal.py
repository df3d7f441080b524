"""Plays an input through real node processes, and gathers what they publish. For the demo."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from vlmm_ros.errors import InputError
from vlmm_ros.messages import read_gesture, read_hands, read_predictions
from vlmm_ros.msg import Gesture as GestureMessage
from vlmm_ros.msg import HandArray, PredictionArray
from vlmm_ros.tracking.types import Forecasts, Gesture, Hands

RATE = 4.0
"""The most times real time at which to play. In lock-step a slower machine just takes longer."""
SILENCE = 120.0
"""Seconds without hands after which the nodes are given up on. A slow machine needs a tenth of that to start them."""
LINGER = 0.5
"""Seconds for the last messages to arrive once the player has gone."""
BACKLOG = 1000
"""Messages that may wait on each topic, so that none is lost while this process is not running."""


@dataclass
class Heard:
    hands: list[Hands] = field(default_factory=list)
    forecasts: list[Forecasts] = field(default_factory=list)  # those that were fed back
    gestures: list[Gesture] = field(default_factory=list)


def rehearse(source: Path | None, model: Path, feedback: bool, log: Path, on_frame: Callable[[], object]) -> Heard:
    """Play `source`, or the synthetic scene. The nodes' output goes to `log`."""
    namespace = f"/demo_{os.getpid()}_{'closed' if feedback else 'open'}"
    nodes = {
        "hand_tracker": [] if feedback else ["-r", "predictions:=no_predictions"],
        "gesture_recognizer": _parameters(model=str(model)),
        "two_hand_classifier": _parameters(model=str(model)),
    }
    player = _parameters(source=str(source or ""), wait_for=" ".join(nodes), lockstep=True, rate=RATE)
    heard = Heard()
    unheard = {f"{namespace}/{name}" for name in nodes}

    def on_diagnostics(message: DiagnosticArray) -> None:
        unheard.difference_update(status.name for status in message.status)

    def on_hands(message: HandArray) -> None:
        heard.hands.append(read_hands(message))
        on_frame()

    with ExitStack() as stack:
        listener = stack.enter_context(_listener(namespace))
        listener.create_subscription(HandArray, "hands", on_hands, BACKLOG)
        for topic in "gestures", "two_hand_gestures":
            listener.create_subscription(
                GestureMessage, topic, lambda m: heard.gestures.append(read_gesture(m)), BACKLOG
            )
        if feedback:
            listener.create_subscription(
                PredictionArray, "predictions", lambda m: heard.forecasts.append(read_predictions(m)), BACKLOG
            )
        listener.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, BACKLOG)
        executor = SingleThreadedExecutor(context=listener.context)
        executor.add_node(listener)
        stack.callback(executor.shutdown)
        log.write_text("")
        processes = {name: stack.enter_context(_running(name, namespace, extra, log)) for name, extra in nodes.items()}
        # DDS may take seconds to tell a node of the listener, and what it publishes until then is lost.
        _listen(executor, processes, heard, log, until=lambda _: not unheard)
        playing = processes["player"] = stack.enter_context(_running("player", namespace, player, log))
        _listen(executor, processes, heard, log, until=lambda quiet: playing.poll() == 0 and quiet > LINGER)
    if not heard.hands:
        raise _failure("the tracker took none of the frames", log)
    heard.gestures.sort()
    return heard


def _listen(
    executor: SingleThreadedExecutor,
    processes: dict[str, subprocess.Popen],
    heard: Heard,
    log: Path,
    until: Callable[[float], bool],
) -> None:
    """`until` is given the seconds since hands were last heard."""
    frames, last_heard = len(heard.hands), monotonic()
    while not until(monotonic() - last_heard):
        executor.spin_once(0.1)
        if len(heard.hands) > frames:
            frames, last_heard = len(heard.hands), monotonic()
        elif monotonic() - last_heard > SILENCE:
            raise _failure(f"no hands were published for {SILENCE:.0f} s", log)
        for name, process in processes.items():
            if process.poll() not in (None, 0 if name == "player" else None):
                raise _failure(f"{name} stopped with status {process.returncode}", log)


def _failure(fault: str, log: Path) -> InputError:
    return InputError(f"{fault}; {log} has the nodes' output")


def _parameters(**values: object) -> list[str]:
    # JSON is YAML, so a file name stays text whatever is in it.
    pairs = (("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}") for name, value in values.items())
    return [word for pair in pairs for word in pair]


@contextmanager
def _listener(namespace: str) -> Iterator[Node]:
    context = Context()
    context.init(args=[], initialize_logging=False)
    node = Node("listener", context=context, namespace=namespace, enable_rosout=False)
    try:
        yield node
    finally:
        node.destroy_node()
        context.shutdown()


@contextmanager
def _running(name: str, namespace: str, arguments: list[str], log: Path) -> Iterator[subprocess.Popen]:
    executable = Path(get_package_prefix("vlmm_ros")) / "lib" / "vlmm_ros" / name
    command = [str(executable), "--ros-args", "--disable-external-lib-logs", "-r", f"__ns:={namespace}", *arguments]
    with log.open("a") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()  # after Ctrl-C, Popen itself would not
