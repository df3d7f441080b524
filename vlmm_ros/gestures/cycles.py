"""Finds the swings of a wave, so that it can be recognised while it is still going on."""

from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.features import RATE, bridged, slope, smoothed

_STROKES = range(4, 23)  # steps that one stroke may last: from 0.7 to 4 swings a second
_OPPOSED = 0.55  # how nearly each stroke must undo the one before, as a correlation
_SHARE = 0.25  # of the way that the hands travel, the least that the swings must make up
_ROUND = 0.65  # width over length above which strokes make laps: those are counted, unless an example holds several
_LAPS = 2.75  # that many
_EXCERPT = 0.7 * RATE  # steps that three strokes may last; of a slower wave, two are enough


def swings(paths: Sequence[Array]) -> tuple[list[tuple[int, slice]], ...]:
    """Short excerpts of the swinging part of a gesture's examples, each with the index of its path.

    There are two groups, which begin at opposite turning points, or none if most examples do not swing.
    """
    velocities = [slope(smoothed(bridged(path), 1.5)).reshape(len(path), -1) for path in paths]
    found = {index: cycle for index, velocity in enumerate(velocities) if (cycle := _cycle(velocity))}
    if len(found) <= len(paths) / 2:
        return ()
    swinging = [velocities[index][span] for index, (span, _) in found.items()]
    roundness = np.median([np.divide(*np.linalg.svd(each, compute_uv=False)[[1, 0]]) for each in swinging])
    laps = np.median([(span.stop - span.start) / (2 * stroke) for span, stroke in found.values()])
    if roundness > _ROUND and laps < _LAPS:
        return ()
    axis = np.linalg.svd(np.concatenate(swinging), full_matrices=False)[2][0]
    strokes = 3 if 3 * np.median([stroke for _, stroke in found.values()]) <= _EXCERPT else 2

    groups: tuple[list[tuple[int, slice]], ...] = [], []
    for index, (span, stroke) in found.items():
        forward = velocities[index] @ axis > 0
        turns = np.flatnonzero(np.diff(forward, prepend=~forward[0], append=~forward[-1]))
        turns = turns[(span.start - stroke / 2 <= turns) & (turns <= span.stop + stroke / 2)].tolist()
        for first, last in zip(turns, turns[strokes:], strict=False):
            if abs(last - first - strokes * stroke) < stroke:
                groups[int(forward[first])].append((index, slice(first, last + 1)))
    return tuple(group for group in groups if group)


def _cycle(velocity: Array) -> tuple[slice, int] | None:
    """The steps in which (T, F) velocities go to and fro, three strokes at least, and the length of a stroke."""
    speed = np.linalg.norm(velocity, axis=1)
    best, most = None, _SHARE * speed.sum()
    for stroke in _STROKES:
        if len(velocity) < 3 * stroke:
            break
        window = np.ones(stroke)
        opposed = np.convolve(-(velocity[stroke:] * velocity[:-stroke]).sum(1), window, "valid")
        energy = np.convolve(speed[stroke:] ** 2 + speed[:-stroke] ** 2, window, "valid") / 2
        undone = opposed / (energy + 1e-12)
        twice = np.minimum(undone[stroke:], undone[:-stroke])
        if len(starts := np.flatnonzero(twice > _OPPOSED)):
            span = slice(starts[0], starts[-1] + 3 * stroke)
            if (travel := speed[span].sum() * twice.max()) > most:
                best, most = (span, stroke), travel
    return best
