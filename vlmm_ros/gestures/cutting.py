"""Cuts the repetitions of a gesture out of a recording, at the pauses between them.

A stroke is a stretch of movement between two pauses. It is a repetition by itself unless it leaves the hands elsewhere
and the next strokes soon bring them back: raising, holding and lowering the arms is one gesture.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.history import gather
from vlmm_ros.tracking.types import Hands, State, Trajectory

PAUSE = 0.6  # s of rest that end a stroke; the turn of a wave takes less
HOLD = 2.5  # s that a pose may be held within a repetition
STROKES = 3  # in one repetition at most: there, something, and back
BRIDGED = 1.5  # s: across a shorter gap a hand is taken to have moved straight; a longer one is a pause
WINDOW = 0.2  # s over which a hand's travel is measured
MARGIN = 0.15  # s of rest kept at either end
SHORTEST, LONGEST = 0.2, 30.0  # s that a stroke may last
MOVING = 0.15  # share of the briskest travel above which a hand is moving
BACK = 0.5  # share of a movement's width within which it ends where it began
SLIGHT = 0.35  # share of the widest stroke below which a movement is a fidget
ABOVE_JITTER = 8.0  # a stroke is this many times wider than the jitter from frame to frame
NARROWEST = 0.05  # a camera's metres: a resting hand sways less. In finer units the jitter rule decides


def cut_repetitions(recording: Trajectory, pause: float = PAUSE) -> list[Trajectory]:
    """Each repetition in `recording`, with the one or two hands that moved most."""
    return [piece.trajectory for piece in _repetitions(recording, pause, widest=0.0)]


class RepetitionCutter:
    """`cut_repetitions` for a live stream: each repetition comes out once nothing that follows can belong to it."""

    def __init__(self, label: str, pause: float = PAUSE) -> None:
        self._label, self._pause = label, pause
        self._frames: deque[Hands] = deque()
        self._looked = -np.inf
        self._widest = 0.0

    def update(self, hands: Hands) -> Trajectory | None:
        if self._frames and hands.epoch != self._frames[-1].epoch:
            self._frames.clear()
            self._looked = -np.inf
        if not self._frames or hands.t > self._frames[-1].t:
            self._frames.append(hands)
        if hands.t < self._looked + WINDOW:
            return None
        self._looked = hands.t
        self._forget(before=hands.t - LONGEST - 2 * HOLD)
        if not (pieces := self._pieces()):
            return None
        hidden = any(hand.state is not State.SEEN for hand in hands.hands)  # and so, perhaps, still moving
        wait = max(self._pause, BRIDGED * hidden, 0.0 if pieces[0].closed else HOLD)
        if len(pieces) > STROKES or hands.t >= pieces[0 if pieces[0].closed else -1].end + wait:
            return self._take(pieces[0])
        return None

    def finish(self) -> Trajectory | None:
        """A repetition that was still waiting when the stream stopped. One that was cut off in mid-air is none."""
        pieces = self._pieces()
        return self._take(pieces[0]) if pieces and pieces[0].end < self._frames[-1].t else None

    def _pieces(self) -> list["_Piece"]:
        recordings = (recording._replace(label=self._label) for recording in gather(self._frames))
        return [piece for recording in recordings for piece in _repetitions(recording, self._pause, self._widest)]

    def _take(self, piece: "_Piece") -> Trajectory:
        self._widest = max(self._widest, piece.width)
        self._forget(before=piece.end)
        return piece.trajectory

    def _forget(self, before: float) -> None:
        while self._frames[0].t < before:
            self._frames.popleft()


class _Piece(NamedTuple):
    trajectory: Trajectory
    start: float
    end: float
    width: float  # diagonal of the box that the liveliest hand keeps to
    closed: bool  # whether that hand ends where it began


def _repetitions(recording: Trajectory, pause: float, widest: float) -> list[_Piece]:
    strokes = deque(_strokes(recording, pause, widest))
    repetitions = []
    while strokes:
        piece, used = strokes[0], 1
        for last in range(1, 1 if piece.closed else min(STROKES, len(strokes))):
            if strokes[last].start - strokes[last - 1].end > HOLD:
                break
            if (whole := _piece(recording, piece.start, strokes[last].end)).closed:
                piece, used = whole, last + 1
                break
        repetitions.append(piece)
        for _ in range(used):
            strokes.popleft()
    return repetitions


def _strokes(recording: Trajectory, pause: float, widest: float) -> list[_Piece]:
    """The stretches of real movement, given that one as wide as `widest` has been seen before."""
    times = recording.times
    seen = np.isfinite(recording.positions).all(axis=2).T
    paths = [(times[rows], recording.positions[rows, hand]) for hand, rows in enumerate(seen) if rows.sum() > 2]
    if not paths:
        return []
    travel = np.max([_travel(times, *path) for path in paths], axis=0)
    # Smooth movement adds little to the second difference.
    jitter = np.median(np.concatenate([np.linalg.norm(np.diff(path, 2, axis=0), axis=1) for _, path in paths])) / 2
    brisk = np.quantile(travel[travel >= min(travel.mean(), travel.max())], 0.9)
    moving = times[travel > max(MOVING * brisk, 2 * jitter)]
    strokes = [
        _piece(recording, burst[0] - MARGIN, burst[-1] + MARGIN)
        for burst in np.split(moving, np.flatnonzero(np.diff(moving) > pause - WINDOW / 2) + 1)
        if len(burst) and SHORTEST <= burst[-1] - burst[0] <= LONGEST
    ]
    least = max(SLIGHT * max([widest, *(stroke.width for stroke in strokes)]), ABOVE_JITTER * jitter, NARROWEST)
    return [stroke for stroke in strokes if stroke.width >= least]


def _travel(times: Array, seen_at: Array, path: Array) -> Array:
    """Distance that a hand covers in the WINDOW about each of `times`. One stray position adds nothing to it."""
    padded = np.pad(path, ((1, 1), (0, 0)), mode="edge")
    steps = np.diff(np.median([padded[:-2], path, padded[2:]], axis=0), axis=0, prepend=path[:1])
    steps[1:][np.diff(seen_at) > BRIDGED] = 0
    ends = np.array([times - WINDOW / 2, times + WINDOW / 2])
    return np.linalg.norm([np.diff(np.interp(ends, seen_at, axis), axis=0)[0] for axis in steps.cumsum(0).T], axis=0)


def _piece(recording: Trajectory, start: float, end: float) -> _Piece:
    frames = slice(*np.searchsorted(recording.times, [start, end]))
    positions = recording.positions[frames]
    paths = [path[np.isfinite(path).all(axis=1)] for path in positions.transpose(1, 0, 2)]
    widths = {
        hand: float(np.linalg.norm(np.diff(np.quantile(path, [0.05, 0.95], axis=0), axis=0)))
        for hand, path in enumerate(paths)
        if len(path)
    }
    liveliest = sorted(widths, key=lambda hand: -widths[hand])[:2]
    hands = sorted(liveliest)
    names = tuple(recording.names[hand] for hand in hands)
    trajectory = recording._replace(times=recording.times[frames], names=names, positions=positions[:, hands])
    if not liveliest:
        return _Piece(trajectory, start, end, 0.0, closed=True)
    path, width = paths[liveliest[0]], widths[liveliest[0]]
    return _Piece(trajectory, start, end, width, closed=bool(np.linalg.norm(path[-1] - path[0]) < BACK * width))
