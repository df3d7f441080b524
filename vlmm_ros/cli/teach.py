"""`vlmm teach`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vlmm_ros.cli import options
from vlmm_ros.cli.terminal import until_interrupted
from vlmm_ros.files import camera_or_path

if TYPE_CHECKING:
    from vlmm_ros.recordings.lessons import TrajectoryReader
    from vlmm_ros.tracking.types import Trajectory


@click.command()
@click.argument("label")
@click.argument("source", metavar="INPUT", type=camera_or_path)
@click.option("-o", "--output", required=True, type=options.FILE, help="The CSV file of examples to add to.")
@options.pause
@options.topics
@options.config
def teach(
    label: str,
    source: Path | int,
    output: Path,
    pause: float,
    image_topic: str | None,
    depth_topic: str | None,
    config: Path | None,
) -> None:
    """Add the repetitions of a gesture to a file of examples.

    INPUT is a camera index, a video, a bag or a CSV file. Rest for a second between repetitions. From a camera, each
    is saved as soon as it ends; Ctrl-C stops.
    """
    from vlmm_ros.recordings.examples import add_examples, check_examples
    from vlmm_ros.recordings.lessons import TrajectoryReader

    if not (label := label.strip()):
        raise click.UsageError("LABEL is empty")
    options.protect([source], [output])
    check_examples(output)
    reader = TrajectoryReader(options.load_settings(config), image_topic, depth_topic, pause)
    batches = _watch(reader, source, label) if isinstance(source, int) else [reader.repetitions(source, label)]
    for batch in batches:
        for name, example in zip(add_examples(output, batch), batch, strict=True):
            click.echo(f"Added {name} to {output}: {example.times[-1] - example.times[0]:.1f} s")


def _watch(reader: "TrajectoryReader", camera: int, label: str) -> Iterator[list["Trajectory"]]:
    from vlmm_ros.gestures.cutting import RepetitionCutter

    (recording,) = reader.open(camera)
    cutter = RepetitionCutter(label, reader.pause)
    click.echo(f"Show {label}, and rest for a second after each repetition. Ctrl-C stops.")
    for hands in until_interrupted(reader.track(recording)):
        if repetition := cutter.update(hands):
            yield [repetition]
    while repetition := cutter.finish():
        yield [repetition]
