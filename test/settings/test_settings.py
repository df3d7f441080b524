import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from vlmm_ros.errors import InputError
from vlmm_ros.settings import MAX_BYTES, Settings

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "robot.yaml").write_text(text, encoding="utf-8")
        return Settings.load(tmp_path / "robot.yaml")

    return load


def section(key, values):
    return f"{key}: {{ros__parameters: {{{values}}}}}\n"


@pytest.mark.parametrize(
    "key", ["hand_tracker", "/hand_tracker", "/left/hand_tracker", "/**/hand_tracker", "/**", "/left/*"]
)
def test_every_kind_of_key_reaches_the_node(load, key):
    settings = load(section(key, "max_hands: 4, use_sim_time: true"))
    assert settings.hand_tracker.max_hands == 4
    assert settings.gesture_recognizer == Settings().gesture_recognizer


def test_a_namespace_may_be_a_level_of_its_own(load):
    assert load("left:\n  " + section("hand_tracker", "mirrored: true")).hand_tracker.mirrored


def test_a_wildcard_reaches_all_that_have_the_parameter_and_a_later_value_wins(load):
    settings = load(section("/**", "model: all.npz") + section("two_hand_classifier", "model: two.npz"))
    assert (settings.gesture_recognizer.model, settings.two_hand_classifier.model) == ("all.npz", "two.npz")


def test_values_are_taken_as_they_were_meant(load):
    settings = load(section("/**", "plane_depth: 2, lifetime: 5e-1, source: 0"))
    assert (settings.hand_tracker.plane_depth, settings.hand_tracker.lifetime, settings.player.source) == (
        2.0,
        0.5,
        "0",
    )


def test_other_packages_nodes_are_passed_over(load):
    settings = load(section("usb_cam", "framerate: 15.0") + section("hand_tracker", "max_hands: 1"))
    assert settings.hand_tracker.max_hands == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (section("hand_tracker", "max_hand: 1"), "no parameter max_hand; did you mean max_hands"),
        (section("/**", "modle: m.npz"), "no parameter modle; did you mean model"),
        (section("hand_tracker", "model: m.npz"), "no parameter model"),
        (section("hand_traker", "max_hands: 1"), "no node hand_traker; did you mean hand_tracker"),
        (section("usb_cam", "framerate: 15.0"), "none of the nodes"),
        (section("hand_tracker", "max_hands: 0"), "max_hands must be from 1"),
        (section("hand_tracker", "mirrored: perhaps"), "mirrored must be of type bool"),
        (section("hand_tracker", "lifetime: .nan"), "lifetime must be finite"),
        (
            section("/a/hand_tracker", "max_hands: 1") + section("/b/hand_tracker", "max_hands: 2"),
            "differ in max_hands",
        ),
        ("hand_tracker: {ros_parameters: {max_hands: 1}}", "then ros__parameters"),
        ("max_hands: 1", "then ros__parameters"),
        ("", "then ros__parameters"),
        ("hand_tracker: [", "not valid YAML"),
        ("a: &a {b: *a}", "aliases"),
        pytest.param("#" * (MAX_BYTES + 1), "at most", id="huge"),
    ],
)
def test_a_mistake_is_refused_in_one_line_that_names_the_file(load, text, cause):
    with pytest.raises(InputError, match=rf"^[^\n]*robot\.yaml: [^\n]*{cause}[^\n]*$"):
        load(text)


KEYS = st.sampled_from(["/**", "hand_tracker", "ros__parameters", "ros__parameters", "lifetime", "model", "", 1, None])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates()
TREES = st.recursive(LEAVES, lambda inner: st.dictionaries(KEYS, inner, max_size=3) | st.lists(inner, max_size=2))


@given(st.binary(max_size=50) | TREES.map(lambda tree: yaml.safe_dump(tree, sort_keys=False).encode()))
def test_any_file_loads_or_is_refused(tmp_path, content):
    (tmp_path / "any.yaml").write_bytes(content)
    with suppress(InputError):
        assert isinstance(Settings.load(tmp_path / "any.yaml"), Settings)


def test_the_shipped_file_holds_the_defaults():
    assert Settings.load(ROOT / "config/parameters.yaml") == Settings()


def test_the_shipped_file_and_the_reference_page_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/write_parameters.py"))["files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run python scripts/write_parameters.py"


def test_settings_need_no_ros():
    code = "import sys, vlmm_ros.settings; sys.exit('rclpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
