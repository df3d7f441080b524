"""Every node's parameters, and the YAML file that sets them for the nodes and the command line alike."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.stages import RecognizerParameters, SpottingParameters
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.hand_tracker import HandTrackerParameters

MAX_BYTES = 100_000
"""Some ten times the size of a file that sets and comments on every parameter."""

ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")
"""Parameters that rclpy gives to any node."""

AnyParameters = TypeVar("AnyParameters", bound=Parameters)


@dataclass(frozen=True)
class HandTrackerSettings(HandTrackerParameters):
    """Finds and labels hands in images, or labels a detector's positions."""

    fixed_frame: str = parameter("", "tf frame in which to report, for a camera that moves. Empty: the camera's own")
    reliability: str = parameter(
        "auto",
        "Of the image and depth subscriptions. auto follows the camera; best_effort suits a wireless link",
        choices=("auto", "best_effort"),
    )


@dataclass(frozen=True)
class ModelSettings(Parameters):
    """What both recognisers add to their stage's parameters."""

    model: str = parameter("", "File written by `vlmm train`. Empty: no gesture is recognised")


@dataclass(frozen=True)
class GestureRecognizerSettings(RecognizerParameters, ModelSettings):
    """Forecasts every hand, and recognises one-handed gestures."""


@dataclass(frozen=True)
class TwoHandClassifierSettings(SpottingParameters, ModelSettings):
    """Recognises two-handed gestures."""


@dataclass(frozen=True)
class GestureTeacherSettings(Parameters):
    """Records repetitions of a gesture."""

    label: str = parameter("", "Name of the gesture being shown. Empty: nothing is recorded")
    output: str = parameter("examples.csv", "CSV file to which each repetition is added")
    repetitions: int = parameter(0, "Exit once this many of one label are recorded. 0: go on until Ctrl-C", (0, 1000))


@dataclass(frozen=True)
class TrackVisualizerSettings(Parameters):
    """Draws hands, forecasts and gestures as rviz markers."""

    trail: float = parameter(2.0, "Seconds of each hand's past that are drawn", (0.0, 60.0))
    size: float = parameter(0.08, "Width at which a hand is drawn, in the unit of its position", (1e-6, 1e6))


@dataclass(frozen=True)
class PlayerSettings(Parameters):
    """Publishes a recording or a webcam as a camera driver would."""

    source: str = parameter("", "A video, a bag or a camera index. Empty: the synthetic scene")
    loop: bool = parameter(False, "Start again at the end, where the player otherwise exits")
    rate: float = parameter(1.0, "Speed of playing; 1 is real time. The stamps stay as recorded", (0.01, 1000.0))
    subscribers: int = parameter(1, "The first frame waits for this many subscribers", (0, 100))
    wait_for: str = parameter("", "The first frame also waits for these vlmm_ros nodes, separated by spaces")
    lockstep: bool = parameter(False, "Each frame waits for the hands and predictions of the last, so none is dropped")
    image_topic: str = parameter("", "The colour topic to read from a bag. Empty: the only one")
    depth_topic: str = parameter("", "The depth topic to read from a bag. Empty: the only one")


@dataclass(frozen=True)
class Settings:
    """One field for each node, named as the node is. Each can be passed to that node's stage as its parameters."""

    hand_tracker: HandTrackerSettings = field(default_factory=HandTrackerSettings)
    gesture_recognizer: GestureRecognizerSettings = field(default_factory=GestureRecognizerSettings)
    two_hand_classifier: TwoHandClassifierSettings = field(default_factory=TwoHandClassifierSettings)
    gesture_teacher: GestureTeacherSettings = field(default_factory=GestureTeacherSettings)
    track_visualizer: TrackVisualizerSettings = field(default_factory=TrackVisualizerSettings)
    player: PlayerSettings = field(default_factory=PlayerSettings)

    def by_node(self) -> dict[str, Parameters]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def load(cls, path: Path | str) -> "Settings":
        """Read a ROS parameter file. Namespaces are disregarded, and other packages' nodes are passed over."""
        nodes: dict[str, Any] = cls().by_node()
        try:
            for node, values in _values_by_node(_read_yaml(Path(path)), nodes).items():
                nodes[node] = updated(nodes[node], values)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        return cls(**nodes)


def updated(parameters: AnyParameters, values: Mapping[str, Any]) -> AnyParameters:
    """`parameters` with those of `values` that it has, which may be of any type that YAML takes them for."""
    changes = {name: _intended(values[name], spec.default) for name, spec in parameters.specs() if name in values}
    return replace(parameters, **changes)


def misspelt(names: Iterable[str], parameters: Parameters) -> Iterator[str]:
    """A complaint about each of `names` that no node has, but that is much like one of `parameters`."""
    known = {name for each in Settings().by_node().values() for name, _ in each.specs()}
    for name in set(names) - known - set(ROS_OWN):
        if suggestion := _suggestion(name, set(dict(parameters.specs()))):
            yield f"There is no parameter {name}{suggestion}"


def _intended(value: Any, default: Any) -> Any:
    """YAML takes the camera index in `source: 0` for a number, and PyYAML takes `1e-5` for text."""
    if isinstance(default, str) and type(value) is int:
        return str(value)
    if isinstance(default, float) and isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _read_yaml(path: Path) -> Any:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"a parameter file may have at most {MAX_BYTES} bytes")
    try:
        if not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
            return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # a ValueError is an impossible date
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
    raise InputError("ROS does not read YAML aliases; write the values out")


def _sections(tree: Any, key: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's full name, such as `/left/hand_tracker` or `/**`, with the values set for it."""
    if not isinstance(tree, dict):
        raise InputError(f"expected a node's name, then ros__parameters, then its values, at '{key or '/'}'")
    for name, branch in tree.items():
        if name == "ros__parameters" and key and isinstance(branch, dict):
            yield key, {str(each): value for each, value in branch.items() if str(each).split(".")[0] not in ROS_OWN}
        else:
            yield from _sections(branch, f"{key}/{str(name).strip('/')}")


def _values_by_node(tree: Any, nodes: dict[str, Parameters]) -> dict[str, dict[str, Any]]:
    known = {node: set(dict(parameters.specs())) for node, parameters in nodes.items()}
    found: dict[str, dict[str, Any]] = {}
    set_by: dict[tuple[str, str], str] = {}
    for key, values in _sections(tree):
        for node in _addressed(key, set(values), known):
            chosen = found.setdefault(node, {})
            for name in known[node] & set(values):
                if "*" not in key and set_by.setdefault((node, name), key) != key and chosen[name] != values[name]:
                    raise InputError(f"{set_by[node, name]} and {key} differ in {name}; keep the one that is meant")
                chosen[name] = values[name]
    if not found:
        raise InputError(f"it names none of the nodes {', '.join(nodes)}")
    return found


def _addressed(key: str, names: set[str], known: dict[str, set[str]]) -> list[str]:
    """The nodes that a section is for. Refuses a misspelt node or parameter."""
    node = key.rpartition("/")[2]
    addressed = list(known) if node in ("*", "**") else [node] if node in known else []
    if not addressed:
        if names and any(names <= each for each in known.values()):
            raise InputError(f"there is no node {node}{_suggestion(node, set(known))}")
        return []
    allowed = set().union(*(known[each] for each in addressed))
    if unknown := min(names - allowed, default=None):
        raise InputError(f"{key} has no parameter {unknown}{_suggestion(unknown, allowed)}")
    return addressed


def _suggestion(word: str, words: set[str]) -> str:
    return "".join(f"; did you mean {match}?" for match in get_close_matches(word, words, n=1))
