"""Staged occlusions: stretches of the seen tracks are hidden, so that any recording can be scored without truth."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.baselines import KINEMATIC, MEMORY, Baseline, train_markov_baselines
from vlmm_ros.evaluation.comparison import compare
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.evaluation.tracking import Occlusion, labels_kept
from vlmm_ros.evaluation.truth import Truth
from vlmm_ros.gestures.resampling import resample
from vlmm_ros.tracking.types import Detections, Hands, Trajectory
from vlmm_ros.vision.frame import Frame

RATE = 30.0
GAP = 25
"""Frames hidden at a time, at `RATE`, as in Sage et al."""

LEAD_IN, LEAD_OUT = 12, 3  # frames for which a hand must be seen before and after a stretch
SPACING = (120, 180)  # frames between starts; uneven, so as not to fall in step with a repeated movement
TRAINING_FRAMES = 30_000  # hand-frames, at most, on which the Markov baselines are trained
OURS = "vlmm_ros"

Tracking = Callable[[Frame | Detections], Hands | None]
"""A fresh tracker's `update`, with whatever feeds back to it."""


@dataclass(frozen=True)
class Staged:
    """One epoch's N hands at `RATE`, with the S stretches that are hidden from them."""

    names: tuple[str, ...]
    seen: Array  # (T, N, D); NaN where a hand was not seen
    targets: Array  # (T, N, A) along the first A axes: what forecasts are scored against
    against_truth: bool  # otherwise the targets are the seen positions
    starts: Array  # (S,) the first hidden frame of each stretch
    scored: Array  # (S, N) bool: the hands that were seen all through it
    hidden: Array  # (S, N) bool: the hands that are hidden to score forecasts, either one or all

    def shown(self, hidden: Array) -> Array:
        """`seen` less the hands `hidden` (S, N) in each stretch."""
        shown = self.seen.copy()
        for start, hands in zip(self.starts, hidden, strict=True):
            shown[start : start + GAP, hands] = np.nan
        return shown


@dataclass(frozen=True)
class ForecastScore:
    """Each of M methods on each hidden hand, at each step of `GAP`."""

    methods: tuple[str, ...]
    errors: Array  # (hands, M, GAP)
    radii: Array  # (hands, GAP): what the product gave as its 90 % bound


def stage(trajectory: Trajectory, dimensions: int) -> Staged | None:
    """Choose the stretches, if any fits. The first `dimensions` axes are seen positions, and any others true ones."""
    values = resample(trajectory, RATE)
    if len(values) < (span := LEAD_IN + GAP + LEAD_OUT):
        return None
    whole = np.all(sliding_window_view(np.isfinite(values), span, axis=0), axis=(2, 3))
    against_truth = values.shape[2] > dimensions
    if not len(candidates := np.flatnonzero(whole.any(axis=1))):
        seen_only = trajectory._replace(positions=trajectory.positions[..., :dimensions])
        return stage(seen_only, dimensions) if against_truth else None  # the truth may be too sparse to serve
    rng = np.random.default_rng(len(values))  # so that the choice depends on this recording alone
    chosen, due = [], rng.integers(candidates[0], min(candidates[0] + SPACING[0], candidates[-1]) + 1)
    while due <= candidates[-1]:
        chosen.append(candidates[np.searchsorted(candidates, due)])
        due = chosen[-1] + rng.integers(*SPACING)
    scored, hidden = whole[chosen], np.ones_like(whole[chosen])
    for stretch in np.flatnonzero(rng.random(len(chosen)) < 0.5):
        hidden[stretch] = np.arange(scored.shape[1]) == rng.choice(np.flatnonzero(scored[stretch]))
    seen = values[..., :dimensions]
    targets = values[..., dimensions:] if against_truth else seen
    return Staged(trajectory.names, seen, targets, against_truth, np.add(chosen, LEAD_IN), scored, hidden)


def train_baselines(recordings: Sequence[Staged]) -> dict[str, Baseline]:
    """The Markov models learn from the frames that are left in view, and so from none that is scored."""
    hands = (hand for each in recordings for hand in each.shown(each.hidden).swapaxes(0, 1))
    paths = [path for hand in hands for path in _pieces(hand) if len(path) >= LEAD_IN]
    rng = np.random.default_rng(0)
    paths = [paths[index] for index in rng.permutation(len(paths))]
    enough = np.searchsorted(np.cumsum([len(path) for path in paths]), TRAINING_FRAMES) + 1
    return {**KINEMATIC, **train_markov_baselines(paths[:enough], rng)}


def score_forecasts(staged: Staged, track: Tracking, baselines: Mapping[str, Baseline]) -> ForecastScore:
    """Replay with identities given, and read where the tracker puts each hidden hand."""
    shown = staged.shown(staged.hidden)
    identities = tuple(map(str, range(len(staged.names))))
    names = staged.names if len(set(staged.names) - {""}) == len(identities) else identities
    said, radii = np.full_like(shown, np.nan), np.full(shown.shape[:2], np.nan)
    for frame, positions in enumerate(shown[: staged.starts[-1] + GAP]):
        hands = track(Detections(frame / RATE, positions, identities, names))
        for hand in hands.hands if hands else ():
            column = names.index(hand.name)
            said[frame, column], radii[frame, column] = hand.position, hand.radius

    errors, bounds = [], []
    for stretch, column in np.argwhere(staged.scored & staged.hidden):
        start = staged.starts[stretch]
        gap = np.s_[start : start + GAP, column]
        *_, past = _pieces(shown[max(0, start - MEMORY) : start, column])
        paths = np.array([said[gap], *(baseline(past, GAP) for baseline in baselines.values())])
        errors.append(np.linalg.norm(paths[..., : staged.targets.shape[2]] - staged.targets[gap], axis=2))
        bounds.append(radii[gap])
    return ForecastScore((OURS, *baselines), np.array(errors), np.array(bounds))


def staged_labels_kept(staged: Staged, track: Tracking) -> list[bool]:
    """Replay as anonymous detections, with every hand hidden in every stretch."""
    shown = staged.shown(np.ones_like(staged.hidden))[: staged.starts[-1] + GAP + LEAD_IN]
    times, visible = np.arange(len(shown)) / RATE, ~np.isnan(shown[..., 0])
    stream = (track(Detections(float(t), shown[frame][visible[frame]])) for frame, t in enumerate(times))
    log = TrackLog.of(filter(None, stream))
    hands, frames = np.nonzero(visible.T)
    truth = Truth(times[frames], hands, np.ones(len(hands), bool), shown[frames, hands])
    starts = staged.starts.tolist()
    occlusions = [
        Occlusion(hand, (starts[i] - 1) / RATE, (starts[i] + GAP) / RATE) for i, hand in np.argwhere(staged.scored)
    ]
    # A seen track lies on its detection, so the tolerance need only exceed rounding.
    return labels_kept(compare(truth, log, tolerance=1e-6 * (1 + np.nanmax(np.abs(shown)))), occlusions)


def _pieces(positions: Array) -> Iterator[Array]:
    """The unbroken parts of a path (T, D), in pieces of at most `MEMORY` frames, which train well as a batch."""
    edges = np.flatnonzero(np.diff(np.r_[False, ~np.isnan(positions[:, 0]), False]))
    for first, stop in edges.reshape(-1, 2):
        yield from (positions[start : min(start + MEMORY, stop)] for start in range(first, stop, MEMORY))
