"""What the demo prints and plots."""

from collections.abc import Mapping, Sequence

import click
import numpy as np
from matplotlib.figure import Figure

from vlmm_ros.evaluation.comparison import compare
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.evaluation.plots import plot_tracks
from vlmm_ros.evaluation.tracking import OCCLUSION_SECONDS, find_occlusions, labels_kept
from vlmm_ros.evaluation.truth import scene_truth
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.tracking.types import Gesture


def print_gestures(runs: Mapping[str, Sequence[Gesture]], start: float, scene: Scene | None) -> None:
    click.echo("\nGestures")
    if scene:
        _print_row("Performed", [f"{each.label} {each.start:.1f}-{each.end:.1f} s" for each in scene.gestures])
    for title, gestures in runs.items():
        _print_row(title, [f"{each.label} at {each.t - start:.1f} s" for each in gestures])


def report_against_truth(logs: Mapping[str, TrackLog], scene: Scene) -> Figure:
    """Print how the labels fared, and plot them."""
    truth = scene_truth(scene)
    comparisons = [compare(truth, log) for log in logs.values()]
    occlusions = find_occlusions(comparisons)
    click.echo("\nLabels that survived an occlusion")
    for (title, log), comparison in zip(logs.items(), comparisons, strict=True):
        kept = labels_kept(comparison, occlusions)
        _print_row(title, [f"{sum(kept)} of {len(kept)}", f"{len(log.ids)} ids for 2 hands"])
    return plot_tracks(logs, truth, occlusions)


def report_without_truth(logs: Mapping[str, TrackLog]) -> Figure:
    """The same from the tracks alone, which cannot show whether a label came back on the right hand."""
    click.echo("\nLabels that survived an occlusion (with no truth, a swap counts as kept and leaving as lost)")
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
