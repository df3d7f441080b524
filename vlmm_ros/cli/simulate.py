"""`vlmm simulate`."""

from pathlib import Path

import click

from vlmm_ros.cli import options
from vlmm_ros.cli.terminal import progress


@click.command()
@click.option("-o", "--output", type=options.FOLDER, required=True, help="Folder for the results.")
@click.option("--name", default="scene", help="Of the video, the bag and the truth, so that scenes can share a folder.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same scene.")
@click.option("--skin", default="olive", help="very_dark, dark, brown, olive, light or very_light.")
@click.option(
    "--size", type=click.IntRange(120, 2160), nargs=2, default=(640, 480), metavar="WIDTH HEIGHT", help="In pixels."
)
@click.option("--rate", type=options.Number(5, 120), default=30.0, help="Frames a second.")
@click.option("--short", is_flag=True, help="Ten seconds in which each hand is hidden once, with no gesture.")
@click.option("--clips", is_flag=True, help="Also film the teaching examples, into a folder for each gesture.")
def simulate(
    output: Path, name: str, seed: int, skin: str, size: tuple[int, int], rate: float, short: bool, clips: bool
) -> None:
    """Film a synthetic scene whose truth is known.

    A person gestures, moves their hands behind a pillar and crosses them. Writes NAME.mp4, the bag NAME with depth,
    the folder `truth`, and NAME.examples.csv with five examples of each gesture.
    """
    from dataclasses import replace

    from vlmm_ros.simulation import export
    from vlmm_ros.simulation.camera import Camera
    from vlmm_ros.simulation.scripts import EXAMPLES, demo_scene, occlusion_scene, teaching_clips, teaching_examples

    if Path(name).name != name or name in ("", "..", "truth"):
        raise click.BadParameter("it must be a plain file name other than `truth`", param_hint="--name")
    camera = Camera(size, rate)
    scene = (occlusion_scene if short else demo_scene)(seed, skin, camera)
    export.write_video_and_bag(progress(scene, "frames", len(scene)), output / f"{name}.mp4", output / name)
    export.write_truth(scene, output / "truth" / f"{name}.hands.csv", output / "truth" / f"{name}.gestures.csv")
    export.write_examples(teaching_examples(seed=seed), output / f"{name}.examples.csv")
    if clips:
        filmed = list(teaching_clips(seed=seed, skin=skin, camera=replace(camera, depth=False)))
        for number, (label, clip) in enumerate(progress(filmed, "clips")):
            export.write_video(clip, output / f"{name}.examples" / label / f"{number % EXAMPLES + 1}.mp4")
    click.echo(f"Wrote {len(scene)} frames as {output / name}.mp4 and the bag {output / name}, and {output / 'truth'}")
