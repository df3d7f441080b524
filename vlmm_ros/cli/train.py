"""`vlmm train`."""

from pathlib import Path

import click

from vlmm_ros.cli import options
from vlmm_ros.cli.terminal import progress


@click.command()
@click.argument("examples", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", required=True, type=options.FILE, help="The model file to write.")
@click.option("--one-handed", multiple=True, metavar="LABEL", help="Treat this gesture as one-handed.")
@click.option("--two-handed", multiple=True, metavar="LABEL", help="Treat this gesture as two-handed.")
@options.pause
@options.topics
@options.config
def train(
    examples: tuple[Path, ...],
    output: Path,
    one_handed: tuple[str, ...],
    two_handed: tuple[str, ...],
    pause: float,
    image_topic: str | None,
    depth_topic: str | None,
    config: Path | None,
) -> None:
    """Learn motion and gestures from examples.

    EXAMPLES are CSV files with a `label` column, or folders named after their gesture that hold videos, bags or CSV
    files, or a folder of such folders. A recording in a gesture's folder is cut at its pauses. Unlabelled input
    teaches only motion, which improves forecasts.
    """
    from vlmm_ros.gestures import training
    from vlmm_ros.recordings.lessons import TrajectoryReader, find_recordings

    if both := set(one_handed) & set(two_handed):
        raise click.UsageError(f"{min(both)} cannot be both one- and two-handed")
    recordings = list(dict.fromkeys(found for path in examples for found in find_recordings(path)))
    options.protect([config, *(path for path, _ in recordings)], [output])
    reader = TrajectoryReader(options.load_settings(config), image_topic, depth_topic, pause)
    trajectories = [each for found in progress(recordings, "recordings") for each in reader.examples(*found)]
    hands = dict.fromkeys(one_handed, 1) | dict.fromkeys(two_handed, 2)
    model, report = training.train(trajectories, hands, progress=lambda steps: progress(steps, "steps"))
    model.save(output)
    click.echo("\n".join([*report.lines(), f"Wrote {output}"]))
