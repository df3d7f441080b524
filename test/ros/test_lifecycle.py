"""Starting, setting up, watching and stopping the nodes."""

import signal
from importlib.util import find_spec
from pathlib import Path

import pytest

pytest.importorskip("vlmm_ros.msg", reason="needs ROS and the built package: run `make test`")

from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.parameter import parameter_value_to_python

from vlmm_ros.settings import Settings

SHIPPED = Path(__file__).parents[2] / "config/parameters.yaml"
STOPS = {
    "hand_tracker": (signal.SIGINT, signal.SIGINT),
    "gesture_recognizer": (signal.SIGINT,),
    "two_hand_classifier": (signal.SIGTERM,),
    "gesture_teacher": (signal.SIGINT, signal.SIGTERM),
}


def test_each_node_reads_the_shipped_file_says_what_it_awaits_and_stops_quietly(graph):
    for name in STOPS:
        graph.start(name, arguments=["--params-file", SHIPPED], modle="typo.npz")
    for name, signals in STOPS.items():
        specs, node = dict(Settings().by_node()[name].specs()), graph.nodes[name]
        values = graph.call(GetParameters, f"{name}/get_parameters", GetParameters.Request(names=list(specs))).values
        assert [parameter_value_to_python(value) for value in values] == [spec.default for spec in specs.values()]

        awaited = f"Waiting for {graph.namespace}/{'image' if name == 'hand_tracker' else 'hands'}"
        graph.until(lambda: awaited in node.log and awaited in graph.value(name, "message"))  # noqa: B023
        assert graph.stop(name, *signals) == 0
        assert ("no parameter modle; did you mean model?" in node.log) == ("model" in specs)
        assert node.log.splitlines()[-1].count(awaited) == 1


def test_a_bad_value_at_the_start_gets_one_line_and_a_failure(graph, tmp_path):
    (tmp_path / "damaged.npz").write_bytes(b"PK\x03\x04")
    (tmp_path / "shopping.csv").write_text("item,price\nmilk,1\n")
    causes = {
        graph.start("hand_tracker", max_hands=0): "max_hands",
        graph.start("gesture_recognizer", model="missing.npz"): "missing.npz",
        graph.start("two_hand_classifier", model="damaged.npz"): "damaged.npz",
        graph.start("gesture_teacher", label="wave", output="shopping.csv"): "shopping.csv",
    }
    for node, cause in causes.items():
        assert node.wait() == 1
        [line] = node.log.splitlines()
        assert cause in line


def test_parameters_have_descriptions_and_ranges(open_loop):
    specs = dict(Settings().hand_tracker.specs())
    answer = open_loop.call(
        DescribeParameters, "hand_tracker/describe_parameters", DescribeParameters.Request(names=list(specs))
    )
    for descriptor, spec in zip(answer.descriptors, specs.values(), strict=True):
        ranges = [
            (each.from_value, each.to_value) for each in (*descriptor.integer_range, *descriptor.floating_point_range)
        ]
        assert descriptor.description == spec.description
        assert ranges == ([spec.limits] if spec.limits else [])


@pytest.mark.parametrize(
    ("name", "value"),
    [("max_hands", 0), ("max_hands", 2.5), ("lifetime", float("nan")), ("reliability", "x"), ("skin_model", "no.npz")],
)
def test_a_bad_value_is_refused_while_running(open_loop, name, value):
    answer = open_loop.set("hand_tracker", **{name: value})
    assert not answer.successful
    assert name in answer.reason or value in answer.reason


@pytest.mark.skipif(find_spec("tf2_ros") is not None, reason="tf2_ros is installed")
def test_a_fixed_frame_without_tf2_is_refused_with_the_remedy(open_loop):
    assert "camera_pose" in open_loop.set("hand_tracker", fixed_frame="odom").reason


def test_diagnostics_give_rates_latency_drops_and_feedback(closed_loop, occlusion):
    def flowing():
        return all(closed_loop.value(name, "message") == "OK" for name in closed_loop.nodes) and all(
            float(closed_loop.value(name, f"{topic} {key}") or 0) != 0
            for name, topic in (("hand_tracker", "image"), ("gesture_recognizer", "hands"))
            for key in ("rate (Hz)", "processing (ms)", "latency (ms)")
        )

    frames = iter(occlusion[1])
    closed_loop.status.clear()
    closed_loop.until(flowing, lambda: closed_loop.step(next(frames)))
    status = closed_loop.status["hand_tracker"]
    assert status["feedback"] == "alive"
    assert 0 <= float(status["feedback lag (ms)"]) < 100
    assert status["frames dropped"].isdigit()
