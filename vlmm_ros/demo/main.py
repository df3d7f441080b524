"""Teaches the gestures, plays the input twice, and reports."""

import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from vlmm_ros.demo.film import write_film
from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.comparison import compare
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.evaluation.plots import plot_tracks
from vlmm_ros.evaluation.tracking import OCCLUSION_SECONDS, find_occlusions, labels_kept
from vlmm_ros.evaluation.truth import scene_truth
from vlmm_ros.files import replacing
from vlmm_ros.gestures.cutting import cut_repetitions
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.training import train
from vlmm_ros.nodes.rehearsal import Heard, rehearse
from vlmm_ros.nodes.transport import DEMO_DOMAIN, private_environment
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.recordings.sources import open_input
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.simulation.scripts import DEMO_GESTURES, EXAMPLES, demo_scene, teaching_clips
from vlmm_ros.tracking.history import gather
from vlmm_ros.vision.frame import Frame

RUNS = {"With feedback": True, "Without feedback": False}
TEACHING_SIZE = (320, 240)
"""Models do not depend on resolution, and small clips are quick to render."""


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
    _teach(depth=first.depth is not None).save(model)
    runs = {}
    for title, feedback in RUNS.items():
        click.echo(f"Playing {source.name if source else 'the synthetic scene'} through the nodes, {title.lower()}.")
        log = output / f"{title.lower().replace(' ', '_')}.log"
        with tqdm(total=len(scene) if scene else None, unit=" frames", leave=False, disable=None) as bar:
            runs[title] = rehearse(source, model, feedback, log, bar.update)

    _print_gestures(runs, first.t, scene)
    logs = {title: TrackLog.of(heard.hands) for title, heard in runs.items()}
    figure = _report_against_truth(logs, scene) if scene else _report_without_truth(logs)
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


def _teach(depth: bool) -> Model:
    """As `vlmm train` would from videos: track each clip, and cut the gesture out at the pauses around it."""
    examples = []
    for number, (label, clip) in enumerate(teaching_clips(camera=Camera(TEACHING_SIZE, depth=depth))):
        for whole in gather(step.hands for step in map(Pipeline().update, clip) if step):
            examples += [each._replace(sequence=f"clip {number}", label=label) for each in cut_repetitions(whole)]
    return train(examples)[0]


def _print_gestures(runs: Mapping[str, Heard], start: float, scene: Scene | None) -> None:
    click.echo("\nGestures")
    if scene:
        _print_row("Performed", [f"{each.label} {each.start:.1f}-{each.end:.1f} s" for each in scene.gestures])
    for title, heard in runs.items():
        _print_row(title, [f"{each.label} at {each.t - start:.1f} s" for each in heard.gestures])


def _report_against_truth(logs: Mapping[str, TrackLog], scene: Scene) -> Figure:
    """Print how the labels fared, and plot them."""
    truth = scene_truth(scene)
    comparisons = [compare(truth, log) for log in logs.values()]
    occlusions = find_occlusions(comparisons)
    click.echo("\nLabels that survived an occlusion")
    for (title, log), comparison in zip(logs.items(), comparisons, strict=True):
        kept = labels_kept(comparison, occlusions)
        _print_row(title, [f"{sum(kept)} of {len(kept)}", f"{len(log.ids)} ids for 2 hands"])
    return plot_tracks(logs, truth, occlusions)


def _report_without_truth(logs: Mapping[str, TrackLog]) -> Figure:
    click.echo("\nLabels that survived an occlusion (unchecked: a hand that leaves the picture counts as lost)")
    for title, log in logs.items():
        found, lost = _hidden_stretches(log)
        _print_row(title, [f"{found} of {found + lost}", f"{len(log.ids)} ids in all"])
    return plot_tracks(logs)


def _hidden_stretches(log: TrackLog) -> tuple[int, int]:
    """How many ended with the track seen again, and how many with the track given up."""
    found = lost = 0
    for track in range(len(log.ids)):
        rows = np.flatnonzero(log.tracks == track)
        times = log.times[log.frames[rows]]
        found += int((np.diff(times[~log.predicted[rows]]) >= OCCLUSION_SECONDS[0]).sum())
        lost += int(log.predicted[rows[-1]] and times[-1] < log.times[-1])
    return found, lost


def _print_row(title: str, cells: Sequence[str]) -> None:
    click.echo(f"  {title:18}{', '.join(cells) or 'none'}")
