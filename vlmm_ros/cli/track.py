"""`vlmm track`."""

import time
from pathlib import Path

import click

from vlmm_ros.cli import options
from vlmm_ros.cli.terminal import progress, until_interrupted
from vlmm_ros.files import camera_or_path


@click.command()
@click.argument("source", metavar="INPUT", type=camera_or_path)
@options.model
@click.option("-o", "--output", type=options.FOLDER, help="Folder for the results; by default a new one.")
@click.option("--video", is_flag=True, help="Also write annotated.mp4.")
@click.option("--bag", is_flag=True, help="Also write the results as a ROS 2 bag, in the folder `bag`.")
@click.option("--show", is_flag=True, help="Show the annotated view while running. Q or Ctrl-C stops.")
@click.option("--no-feedback", is_flag=True, help="Keep the forecasts from the tracker.")
@options.feedback_delay
@options.topics
@options.config
def track(
    source: Path | int,
    model_path: Path | None,
    output: Path | None,
    video: bool,
    bag: bool,
    show: bool,
    no_feedback: bool,
    feedback_delay: float,
    image_topic: str | None,
    depth_topic: str | None,
    config: Path | None,
) -> None:
    """Track hands and recognise gestures.

    INPUT is a video, a camera index, a bag or a trajectory CSV file. Writes tracks.csv and gestures.csv. Ctrl-C ends a
    run on a camera and keeps its results.
    """
    from vlmm_ros.cli.outputs import TrackOutputs
    from vlmm_ros.pipeline import Pipeline
    from vlmm_ros.recordings.sources import open_input

    output = output or Path(time.strftime("vlmm-%Y%m%d-%H%M%S"))
    settings = options.load_settings(config)
    model = options.load_model(model_path, settings)
    outputs = TrackOutputs(output, video=video, bag=bag, show=show, mirrored=settings.hand_tracker.mirrored)
    options.protect([source], outputs.paths)
    recordings = open_input(source, image_topic, depth_topic, settings.hand_tracker.fixed_frame)

    frames = ((each.name, *numbered) for each in recordings for numbered in enumerate(each.observations))
    stream = until_interrupted(frames) if isinstance(source, int) else frames
    with outputs:
        for sequence, number, observation in progress(stream, "frames", sum(each.frames or 0 for each in recordings)):
            if number == 0:
                pipeline = Pipeline(model, settings, not no_feedback, feedback_delay)
            if step := pipeline.update(observation):
                outputs.write(sequence, number, observation, step, pipeline.tracker)
    click.echo(outputs.summary())
