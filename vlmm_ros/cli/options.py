"""Arguments and options that several commands share, and the checks that go with them."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vlmm_ros.errors import InputError

if TYPE_CHECKING:
    from vlmm_ros.gestures.model import Model
    from vlmm_ros.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])


class Number(click.FloatRange):
    """A range that refuses NaN too."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("nan is not a number.", param, ctx)
        return number


PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

config = click.option("--config", type=FILE, help="Parameters, in the nodes' YAML.")
model = click.option("--model", "model_path", type=FILE, help="A file written by `vlmm train`.")
feedback_delay = click.option(
    "--feedback-delay",
    type=Number(0, 10),
    default=0.0,
    metavar="SECONDS",
    help="How long a forecast takes to reach the tracker.",
)
pause = click.option(
    "--pause", type=Number(0.2, 2.5), default=0.6, metavar="SECONDS", help="The rest that ends a repetition."
)


def topics(command: Command) -> Command:
    """Adds `image_topic` and `depth_topic`."""
    image = click.option("--image-topic", metavar="TOPIC", help="A bag's images or hands, if it has several such.")
    depth = click.option("--depth-topic", metavar="TOPIC", help="A bag's depth, if it has several; `none` ignores it.")
    return image(depth(command))


def load_settings(path: Path | None) -> "Settings":
    from vlmm_ros.settings import Settings

    return Settings.load(path) if path else Settings()


def find_model(path: Path | None, settings: "Settings") -> Path | None:
    """The model file that `--model` names, or else the one that `--config` gives the recognisers."""
    if path:
        return path
    named = {settings.gesture_recognizer.model, settings.two_hand_classifier.model} - {""}
    if len(named) > 1:
        raise InputError("the config gives the two recognisers different models; choose one with --model")
    return Path(named.pop()).expanduser() if named else None


def load_model(path: Path | None, settings: "Settings") -> "Model | None":
    from vlmm_ros.gestures.model import Model

    return Model.load(found) if (found := find_model(path, settings)) else None


def protect(inputs: Iterable[Path | int | None], outputs: Iterable[Path]) -> None:
    """Refuse to write over something that the command reads."""
    written = {output.resolve() for output in outputs}
    for each in inputs:
        if isinstance(each, Path) and written & {each.resolve(), *each.resolve().parents}:
            raise InputError(f"{each} is an input and would be overwritten; give -o another place")
