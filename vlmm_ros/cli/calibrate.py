"""`vlmm calibrate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vlmm_ros.cli import options
from vlmm_ros.cli.terminal import until_interrupted
from vlmm_ros.errors import InputError
from vlmm_ros.files import camera_or_path

if TYPE_CHECKING:
    from vlmm_ros.vision.frame import Frame


@click.command()
@click.argument("source", metavar="INPUT", type=camera_or_path)
@click.option("-o", "--output", required=True, type=options.FILE, help="The skin model to write.")
@click.option("--masks", type=options.FOLDER, help="Pictures that are white on skin, named as the pictures or frames.")
@options.topics
def calibrate(
    source: Path | int, output: Path, masks: Path | None, image_topic: str | None, depth_topic: str | None
) -> None:
    """Fit a skin model to your own footage, for the tracker's `skin_model` parameter.

    INPUT is a camera index, a video, a bag, or a folder of pictures. Without masks, skin is taken from the faces and
    hands that the tracker finds: face the camera and move both hands. From a camera, Ctrl-C stops.
    """
    from vlmm_ros.tracking.hand_tracker import HandTracker
    from vlmm_ros.vision.calibration import Calibration, pictures_in, with_masks

    options.protect([source, *(pictures_in(source) if isinstance(source, Path) else [])], [output])
    frames, calibration = _frames(source, image_topic, depth_topic), Calibration()
    if masks:
        options.protect(pictures_in(masks), [output])
        for bgr, skin in with_masks(((name, frame.picture.bgr()) for name, frame in frames), masks):
            calibration.add(bgr, skin, ~skin)
    else:
        tracker = HandTracker()
        for _, frame in frames:
            if tracker.update(frame) and (sample := tracker.skin_sample()):
                calibration.add(*sample)
    calibration.model().save(output)
    click.echo(f"Wrote {output} from {calibration.pictures} pictures. Give it to the tracker as skin_model.")


def _frames(source: Path | int, image_topic: str | None, depth_topic: str | None) -> Iterator[tuple[str, "Frame"]]:
    """Each frame with its name: that of its file, or else its number."""
    from vlmm_ros.recordings.sources import open_input
    from vlmm_ros.vision.calibration import pictures_in, read_picture
    from vlmm_ros.vision.frame import Frame, Picture

    if isinstance(source, Path) and (files := pictures_in(source)):
        # Stamps that run back make the tracker take each picture afresh.
        yield from ((file.stem, Frame(-index, Picture(read_picture(file)))) for index, file in enumerate(files))
        return
    observations = open_input(source, image_topic, depth_topic)[0].observations
    for index, frame in enumerate(until_interrupted(observations) if isinstance(source, int) else observations):
        if not isinstance(frame, Frame):
            raise InputError(f"{source} holds positions, and calibration needs pictures")
        yield str(index), frame
