"""Teaches the gestures, plays the input twice, and reports."""

import os
import signal
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click
from tqdm import tqdm

from vlmm_ros.demo.film import write_film
from vlmm_ros.demo.report import print_gestures, report_against_truth, report_without_truth
from vlmm_ros.demo.teaching import teach
from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.files import replacing
from vlmm_ros.nodes.rehearsal import rehearse
from vlmm_ros.nodes.transport import DEMO_DOMAIN, private_environment
from vlmm_ros.recordings.sources import open_input
from vlmm_ros.simulation.scripts import DEMO_GESTURES, EXAMPLES, demo_scene
from vlmm_ros.vision.frame import Frame

RUNS = {"With feedback": True, "Without feedback": False}


@click.command()
@click.argument("source", metavar="[INPUT]", required=False, type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), default="out/demo", show_default=True)
def main(source: Path | None, output: Path) -> None:
    """Play a video or a bag, or else the synthetic scene, through the nodes with feedback and without."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the nodes are stopped too
    environment = private_environment(DEMO_DOMAIN)  # the gestures must never command a robot
    os.environ.clear()
    os.environ.update(environment)
    try:
        _demonstrate(source and source.expanduser().absolute(), output)
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from error


def _demonstrate(source: Path | None, output: Path) -> None:
    scene = None if source else demo_scene()
    frames = _frames(source) if source else iter(demo_scene())
    first = next(frames)
    if source and source.resolve().is_relative_to(output.resolve()):
        raise InputError(f"{source} lies in {output}, whose files the demo replaces: move it out first")

    click.echo(f"Teaching {', '.join(DEMO_GESTURES)} from {EXAMPLES} synthetic clips each.")
    model = (output / "model.npz").absolute()
    teach(depth=first.depth is not None).save(model)
    runs = {}
    for title, feedback in RUNS.items():
        click.echo(f"Playing {source.name if source else 'the synthetic scene'} through the nodes, {title.lower()}.")
        log = output / f"{title.lower().replace(' ', '_')}.log"
        with tqdm(total=len(scene) if scene else None, unit=" frames", leave=False, disable=None) as bar:
            runs[title] = rehearse(source, model, feedback, log, bar.update)

    print_gestures({title: heard.gestures for title, heard in runs.items()}, first.t, scene)
    logs = {title: TrackLog.of(heard.hands) for title, heard in runs.items()}
    figure = report_against_truth(logs, scene) if scene else report_without_truth(logs)
    with replacing(output / "tracks.png") as scratch:
        figure.savefig(scratch, dpi=130)
    with tqdm(chain([first], frames), "Drawing", len(logs[title].times), leave=False, disable=None) as counted:
        write_film(output / "annotated.mp4", counted, runs)
    click.echo(f"\nVideo: {output / 'annotated.mp4'}\nPlot:  {output / 'tracks.png'}")


def _frames(source: Path) -> Iterator[Frame]:
    for each in open_input(source)[0].observations:
        if not isinstance(each, Frame):
            raise InputError(f"{source} has no images to show; `vlmm track` takes positions alone")
        yield each
