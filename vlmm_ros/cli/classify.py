"""`vlmm classify`."""

from pathlib import Path

import click

from vlmm_ros.cli import options


@click.command()
@click.argument("source", metavar="INPUT", type=options.PATH)
@options.model
@click.option("-o", "--output", required=True, type=options.FILE, help="The CSV file to write.")
@options.topics
@options.config
def classify(
    source: Path,
    model_path: Path | None,
    output: Path,
    image_topic: str | None,
    depth_topic: str | None,
    config: Path | None,
) -> None:
    """Name the gesture in each ready-cut sequence.

    INPUT is a CSV file of sequences, or a video or bag of one gesture.
    """
    from vlmm_ros.gestures import classification
    from vlmm_ros.recordings.lessons import TrajectoryReader
    from vlmm_ros.recordings.tables import as_text, writing_csv

    settings = options.load_settings(config)
    options.protect([source, config, options.find_model(model_path, settings)], [output])
    if (model := options.load_model(model_path, settings)) is None:
        raise click.UsageError("Missing option '--model'.")
    trajectories = TrajectoryReader(settings, image_topic, depth_topic).trajectories(source)
    results = classification.classify(model, trajectories, settings.gesture_recognizer.min_confidence)
    with writing_csv(output) as writer:
        writer.writerow(["sequence", "label", "best", "confidence"])
        for trajectory, result in zip(trajectories, results, strict=True):
            texts = trajectory.sequence, result.label, result.best
            writer.writerow([*map(as_text, texts), f"{result.confidence:.3f}"])
    named = sum(bool(result.label) for result in results)
    click.echo(f"Wrote {output}: {named} of {len(results)} sequences show a taught gesture")
