"""Scores one input: every recording in it, against whatever truth there is."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.comparison import (
    HAND_METRES,
    Comparison,
    compare,
    compares_pixels,
    paired_points,
    stamps_apart,
)
from vlmm_ros.evaluation.playback import Playback, Setup, play
from vlmm_ros.evaluation.plots import as_svg, plot_tracks
from vlmm_ros.evaluation.scores import Scores, StagedScore, TruthScore
from vlmm_ros.evaluation.spotting import SpottingScore, score_spotting
from vlmm_ros.evaluation.staging import Staged, score_forecasts, stage, staged_labels_kept, train_baselines
from vlmm_ros.evaluation.tracking import Occlusion, find_occlusions, labels_kept, score_tracking
from vlmm_ros.evaluation.truth import Truth, TruthFiles
from vlmm_ros.recordings.sources import is_table, open_input
from vlmm_ros.simulation.performance import TrueGesture

T = TypeVar("T")

METRES, PIXELS, ASSUMED_METRES, FILE_UNITS = "m", "px", "assumed m", "file units"

# Where the unit is not the metre, the default tolerance is a share of what the picture or the truth spans.
_OF_PICTURE_DIAGONAL, _OF_TRUTH_DIAGONAL = 0.05, 0.1
_FARTHEST_HAND = 20.0  # m to the side of a camera; larger numbers are pixels

log = logging.getLogger(__name__)


def score_input(path: Path, truth_paths: Sequence[Path], setup: Setup, on_frame: Callable[[], object]) -> Scores:
    files = TruthFiles.read(truth_paths)
    recordings = open_input(path, setup.image_topic, setup.depth_topic, setup.settings.hand_tracker.fixed_frame)
    names = [recording.name for recording in recordings]
    truths, performances = _by_recording(files.hands, names, "hands"), _by_recording(files.gestures, names, "gestures")
    if performances and not (setup.model and setup.model.labels):
        log.warning("gestures are not scored, since no --model with gestures was given")

    sheet = _Sheet(setup, FILE_UNITS if is_table(path) else METRES)
    for recording in recordings:
        playback = play(recording, setup, recording.name in truths, on_frame)
        sheet.add(playback, truths.get(recording.name), performances.get(recording.name, []) if performances else None)
    return sheet.scores()


def _by_recording(truth: Mapping[str | None, T], names: Sequence[str], kind: str) -> dict[str, T]:
    if None in truth and len(names) > 1:
        raise InputError(f"it has {len(names)} sequences, so the truth about its {kind} needs a `sequence` column")
    found = {names[0]: truth[None]} if None in truth else {name: truth[name] for name in names if name in truth}
    if truth and not found:
        log.warning("the truth about %s has no row whose sequence is %r", kind, names[0])
    return found


class _Sheet:
    """Gathers the scores of an input's recordings."""

    def __init__(self, setup: Setup, unit: str) -> None:
        self._setup, self._unit = setup, unit
        self._frames, self._seconds, self._tracks = 0, 0.0, 0
        self._announced: list[str] = []
        self._cpu_seconds: Counter[str] = Counter()
        self._truth: list[TruthScore] = []
        self._spotting: list[SpottingScore] = []
        self._staged: list[tuple[Staged, str, bool]] = []  # with its unit, and whether its recording has truth
        self._plot = ""

    def add(self, playback: Playback, truth: Truth | None, performed: list[TrueGesture] | None) -> None:
        tracks = playback.logs[0]
        self._frames += len(tracks.times)
        self._seconds += playback.seconds
        self._tracks += len(tracks.ids)
        self._announced += [gesture.label for gesture in playback.gestures]
        self._cpu_seconds.update(playback.cpu_seconds)
        if performed is not None and self._setup.model and self._setup.model.labels:
            performed = _during(performed, tracks.times)
            self._spotting.append(
                score_spotting(performed, playback.gestures, self._setup.model.labels, playback.seconds)
            )

        unit = ASSUMED_METRES if tracks.range_is_assumed else self._unit
        values = tracks.positions
        occlusions: list[Occlusion] = []
        if truth:
            truth = _comparable(truth, playback)
            comparison, occlusions = self._add_truth(playback, truth, unit)
            if not compares_pixels(truth, tracks):
                values = np.hstack([values, _true_positions(comparison)])
        for trajectory in tracks.trajectories(values):
            if staged := stage(trajectory, tracks.positions.shape[1]):
                self._staged.append((staged, unit, truth is not None))
        if not self._plot:
            logs = dict(zip(("With feedback", "Without feedback"), playback.logs, strict=False))
            self._plot = as_svg(plot_tracks(logs, truth, occlusions))

    def _add_truth(self, playback: Playback, truth: Truth, unit: str) -> tuple[Comparison, list[Occlusion]]:
        in_pixels = compares_pixels(truth, playback.logs[0])
        tolerance = self._setup.tolerance or _tolerance(truth, playback, in_pixels, unit)
        comparisons = [compare(truth, each, tolerance) for each in playback.logs]
        if not comparisons[0].identity.matched:
            log.warning("no track came within %.3g of a true hand; check the truth's unit and frame", tolerance)
        occlusions = find_occlusions(comparisons)
        kept = np.array([labels_kept(each, occlusions) for each in comparisons], bool).T
        closed, opened = map(score_tracking, comparisons)
        self._truth.append(TruthScore(PIXELS if in_pixels else unit, tolerance, closed, opened, kept))
        return comparisons[0], occlusions

    def scores(self) -> Scores:
        if not self._staged:
            log.warning("forecasts are not scored, since no hand was seen for long enough to hide a stretch of it")
        baselines = train_baselines([each[0] for each in self._staged])
        staged_scores = []
        for staged, unit, has_truth in self._staged:
            loops = self._setup.closed_loop, self._setup.open_loop
            kept = np.array([[] if has_truth else staged_labels_kept(staged, loop()) for loop in loops], bool).T
            forecasts = score_forecasts(staged, self._setup.closed_loop(), baselines)
            staged_scores.append(StagedScore(unit, staged.against_truth, forecasts, kept))
        return Scores(
            self._frames,
            self._seconds,
            self._tracks,
            tuple(self._announced),
            tuple(self._truth),
            tuple(staged_scores),
            tuple(self._spotting),
            tuple(self._cpu_seconds),
            np.array(list(self._cpu_seconds.values())),
            self._plot,
        )


def _during(performed: list[TrueGesture], times: Array) -> list[TrueGesture]:
    """Those that a recording holds, which may have been cut short."""
    first, last = times.min(), times.max()
    within = [each for each in performed if first <= each.end and each.start <= last]
    if performed and not within:
        raise stamps_apart(np.array([each[:2] for each in performed]), times)
    return within


def _comparable(truth: Truth, playback: Playback) -> Truth:
    """A camera without depth knows only directions, so true positions are scored by where they appear."""
    camera, positions = playback.camera, truth.positions
    if camera is None or positions is None or truth.pixels is not None:
        return truth
    if positions.shape[1] == 2 and np.nanmedian(np.abs(positions)) > _FARTHEST_HAND:
        raise InputError("the truth's x and y must be metres; name the columns u and v if they are pixels")
    if positions.shape[1] == 2 or not playback.logs[0].range_is_assumed:
        return truth
    if camera.pose.frame_id:
        raise InputError("for a moving camera without depth, give the truth in pixels, as t,id,u,v")
    log.warning("there is no depth, so the true positions are scored by the pixels at which they would appear")
    return replace(truth, pixels=camera.project(positions)[0])


def _tolerance(truth: Truth, playback: Playback, in_pixels: bool, unit: str) -> float:
    if in_pixels and playback.camera:
        return _OF_PICTURE_DIAGONAL * math.hypot(*playback.camera.intrinsics[:2])
    points = truth.pixels if in_pixels else truth.positions
    if unit != FILE_UNITS or points is None:
        return HAND_METRES
    diagonal = float(np.linalg.norm(np.nanmax(points, axis=0) - np.nanmin(points, axis=0)))
    if not diagonal > 0:
        raise InputError("the truth shows no movement from which to tell its scale; give --tolerance")
    return _OF_TRUTH_DIAGONAL * diagonal


def _true_positions(comparison: Comparison) -> Array:
    """For each row of the log, the position of the true hand that it is on, or NaN."""
    true_points, points = paired_points(comparison.truth, comparison.log)
    positions, matched = np.full_like(points, np.nan), comparison.log_rows >= 0
    positions[comparison.log_rows[matched]] = true_points[comparison.true_rows[matched]]
    return positions
