import csv

import pytest
from click.testing import CliRunner

from vlmm_ros.cli.main import vlmm as command
from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.simulation.acts import gesture
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.export import write_video
from vlmm_ros.simulation.figure import Person
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.simulation.scripts import teaching_examples, with_pauses


@pytest.fixture(scope="session")
def vlmm():
    """Runs the command, checks whether it fails, and returns what it printed."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def rows():
    return lambda path: list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="session")
def files(tmp_path_factory, vlmm):
    """A folder with examples.csv and its model.npz, stream.csv of a wave and a spread, and a video of two waves."""
    folder = tmp_path_factory.mktemp("files")
    add_examples(folder / "examples.csv", teaching_examples(["wave", "spread"]))
    vlmm("train", folder / "examples.csv", "-o", folder / "model.npz")
    stream = Scene([Person(with_pauses(gesture("wave"), gesture("spread"), pause=1.5))], seed=5)
    add_examples(folder / "stream.csv", [stream.trajectory("", "=stream")])
    waves = Person(with_pauses(gesture("wave"), gesture("wave")))
    write_video(Scene([waves], camera=Camera(size=(320, 240), rate=15, depth=False), seed=6), folder / "waves.mp4")
    return folder
