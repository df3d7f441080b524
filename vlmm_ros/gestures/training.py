"""From recordings to a model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures import calibration
from vlmm_ros.gestures.cues import train_cues
from vlmm_ros.gestures.examples import Examples, sort_examples
from vlmm_ros.gestures.forecasting import train_motion
from vlmm_ros.gestures.learning import FOLDS, Learned, assemble, background_of, in_fold, learn
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.repertoire import Repertoire
from vlmm_ros.gestures.report import TrainingReport, Trial
from vlmm_ros.gestures.templates import Lesson, lessons
from vlmm_ros.gestures.vocabulary import Vocabulary, whole_fits, whole_thresholds
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.tracking.types import Trajectory

ALIKE = 0.5
"""A fit above which a movement is plainly that gesture."""

Progress = Callable[[Sequence[Any]], Iterable[Any]]
"""Wraps a list of steps, as `tqdm` does."""


def train(
    trajectories: Sequence[Trajectory], hands: Mapping[str, int] | None = None, progress: Progress = iter
) -> tuple[Model, TrainingReport]:
    """Learn motion from all `trajectories`, and a gesture from each label among them.

    `hands` says for any label whether it takes 1 hand or 2. Otherwise that is read from its examples.
    """
    gestures, report = train_gestures(trajectories, hands, progress)
    model = Model(train_motion(trajectories), gestures)
    if model.motion is None and gestures is None:
        raise InputError("there is nothing to learn: the input has no labels, and too little motion")
    return model, replace(report, summary=tuple(model.describe()))


def train_gestures(
    trajectories: Sequence[Trajectory], hands: Mapping[str, int] | None = None, progress: Progress = iter
) -> tuple[Vocabulary | None, TrainingReport]:
    """The part of `train` that concerns labelled trajectories."""
    labelled = [each for each in trajectories if each.label]
    for label, count in (hands or {}).items():
        if not any(each.label == label for each in labelled):
            raise InputError(f"no example has the label {label}")
        if count not in (1, 2):
            raise InputError(f"{label} must take 1 hand or 2, not {count}")
    if not labelled:
        return None, TrainingReport((), {})

    space, gestures, warnings = sort_examples(labelled, hands or {})
    course = [lesson for each in gestures for lesson in lessons(each.label, each.paths, each.hands, space.mirror)]
    backgrounds = {
        count: background_of([lesson for lesson in course if lesson.template.hands == count])
        for count in sorted({each.hands for each in gestures})
    }
    learned = [learn(lesson, backgrounds[lesson.template.hands]) for lesson in progress(course)]
    learned = _with_mirrors_checked(learned, backgrounds, space.mirror)

    tested, fits = _cross_validated(gestures, learned, backgrounds, space.mirror)
    truth = np.array([gesture for gesture, _ in tested], int)
    usual = {gestures[index].label: float(np.median(fits[truth == index, index])) for index in set(truth.tolist())}
    repertoires = tuple(_calibrated(each, course, usual) for each in _repertoires(learned, backgrounds))
    limits = whole_thresholds(repertoires)

    cues = train_cues([each.lesson for each in learned], [each.chains.progress for each in learned], space.mirror)
    vocabulary = Vocabulary(space, repertoires, cues, calibration.sharpness(fits, limits, truth))
    trials = tuple(
        Trial(gestures[own].sequences[example], gestures[own].label, gestures[best].label, bool(fit > limits[best]))
        for (own, example), best, fit in zip(tested, fits.argmax(1), fits.max(1), strict=True)
    )
    used = {each.label: each.hands for each in gestures}
    return vocabulary, TrainingReport(tuple(vocabulary.describe()), used, trials, tuple(warnings))


def _repertoires(
    learned: Sequence[Learned], backgrounds: Mapping[int, Gaussians], fold: int | None = None
) -> list[Repertoire]:
    return [
        assemble([each for each in learned if each.lesson.template.hands == hands], background, fold)
        for hands, background in backgrounds.items()
    ]


def _calibrated(repertoire: Repertoire, course: Sequence[Lesson], usual: dict[str, float]) -> Repertoire:
    own = [clips for template, clips in course if template.whole and template.hands == repertoire.hands]
    movements = [clip.movement for clips in own for clip in clips]
    return replace(repertoire, thresholds=calibration.thresholds(repertoire, movements, usual))


def _with_mirrors_checked(learned: list[Learned], backgrounds: Mapping[int, Gaussians], mirror: Array) -> list[Learned]:
    """Forbid the mirror image of a one-handed gesture where that is another gesture, as with swipes left and right."""
    whole = [each for each in learned if each.lesson.template.whole and each.lesson.template.hands == 1]
    if len(whole) < 2:
        return learned
    images = [each.lesson.clips[0].movement * mirror for each in whole]
    fits = assemble(whole, backgrounds[1]).fits(images)
    np.fill_diagonal(fits, -np.inf)
    taken = {each.lesson.template.label for each, fit in zip(whole, fits.max(1), strict=True) if fit > ALIKE}
    return [
        each._replace(lesson=each.lesson._replace(template=replace(each.lesson.template, mirrored=False)))
        if each.lesson.template.label in taken
        else each
        for each in learned
    ]


def _cross_validated(
    gestures: Sequence[Examples], learned: Sequence[Learned], backgrounds: Mapping[int, Gaussians], mirror: Array
) -> tuple[list[tuple[int, int]], Array]:
    """The indices of the gesture and the example of each of N trials, and their (N, gestures) fits when held out."""
    whole = [each for each in learned if each.lesson.template.whole]
    tested, fits = [], [np.empty((0, len(gestures)))]
    for fold in range(FOLDS):
        held_out = [
            (gesture, example)
            for gesture, each in enumerate(gestures)
            for example in np.flatnonzero(in_fold(len(each.paths), fold)).tolist()
        ]
        if held_out:
            paths = [gestures[gesture].paths[example] for gesture, example in held_out]
            fits.append(whole_fits(_repertoires(whole, backgrounds, fold), paths, mirror))
            tested += held_out
    return tested, np.concatenate(fits)
