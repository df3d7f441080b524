"""Cuts the repetitions of a gesture out of a recording, at the pauses between them."""

from collections import deque

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.history import gather
from vlmm_ros.tracking.types import Hands, State, Trajectory

PAUSE = 0.7  # s of rest that end a repetition; a turn or a short hold within a gesture takes less
WINDOW = 0.2  # s over which a hand's travel is measured
MARGIN = 0.1  # s of rest kept at either end
BRIDGED = 1.5  # s: across a shorter gap a hand is taken to have moved straight; a longer one is a pause
SHORTEST, LONGEST = 0.3, 30.0  # s that a repetition may last
MOVING = 0.15  # share of the briskest travel above which a hand is moving
SLIGHT = 0.35  # share of the widest repetition below which a movement is a fidget
ABOVE_JITTER = 12.0  # a repetition is this many times wider than the jitter from frame to frame
NARROWEST = 0.05  # a camera's metres: a resting hand sways less. In finer units the jitter rule decides


def cut_repetitions(recording: Trajectory, pause: float = PAUSE) -> list[Trajectory]:
    """Each stretch of movement in `recording`, with the one or two hands that moved most."""
    return [piece for piece, _ in _repetitions(recording, pause, widest=0.0)]


class RepetitionCutter:
    """`cut_repetitions` for a live stream: each repetition comes out as soon as the pause after it is complete."""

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
        self._forget(before=hands.t - LONGEST - 3 * self._pause)
        # A hand that has just vanished may yet turn out to have been moving.
        hidden = any(hand.state is not State.SEEN for hand in hands.hands)
        return self._next(ended_by=hands.t - (max(self._pause, BRIDGED) if hidden else self._pause))

    def finish(self) -> Trajectory | None:
        """The last repetition, if the hands had come to rest when the stream stopped."""
        return self._next(ended_by=self._frames[-1].t - MARGIN) if self._frames else None

    def _next(self, ended_by: float) -> Trajectory | None:
        for recording in gather(self._frames):
            for piece, width in _repetitions(recording._replace(label=self._label), self._pause, self._widest):
                if piece.times[-1] <= ended_by:
                    self._widest = max(self._widest, width)
                    self._forget(before=piece.times[-1])
                    return piece
        return None

    def _forget(self, before: float) -> None:
        while self._frames[0].t < before:
            self._frames.popleft()


def _repetitions(recording: Trajectory, pause: float, widest: float) -> list[tuple[Trajectory, float]]:
    """The repetitions with their widths, given that one as wide as `widest` has been seen before."""
    times = recording.times
    paths = [
        _Path(times, path) for path in recording.positions.transpose(1, 0, 2) if np.isfinite(path).all(1).sum() > 2
    ]
    if not paths:
        return []
    travel = np.max([path.travel() for path in paths], axis=0)
    jitter = float(np.median([path.jitter() for path in paths]))
    moving = times[travel > max(MOVING * np.quantile(travel[travel >= travel.mean()], 0.9), 2 * jitter)]
    pieces = []
    for burst in np.split(moving, np.flatnonzero(np.diff(moving) > pause - WINDOW) + 1):
        if len(burst) and SHORTEST <= burst[-1] - burst[0] <= LONGEST:
            frames = slice(*np.searchsorted(times, [burst[0] - MARGIN, burst[-1] + MARGIN]))
            pieces.append(_liveliest_hands(recording, frames))
    least = max(SLIGHT * max([widest, *(width for _, width in pieces)]), ABOVE_JITTER * jitter, NARROWEST)
    return [(piece, width) for piece, width in pieces if width >= least]


def _liveliest_hands(recording: Trajectory, frames: slice) -> tuple[Trajectory, float]:
    """Those frames with at most two hands, and the diagonal of the box that the livelier one keeps to."""
    positions = recording.positions[frames]
    present = np.flatnonzero(np.isfinite(positions).all(axis=2).any(axis=0))
    low, high = np.nanquantile(positions[:, present], [0.05, 0.95], axis=0) if len(present) else np.zeros((2, 0, 1))
    widths = np.linalg.norm(high - low, axis=1)
    hands = np.sort(present[np.argsort(-widths, kind="stable")[:2]])
    names = tuple(recording.names[hand] for hand in hands)
    piece = recording._replace(times=recording.times[frames], names=names, positions=positions[:, hands])
    return piece, float(widths.max(initial=0.0))


class _Path:
    """One hand's seen positions, read at the stamps of the whole recording."""

    def __init__(self, times: Array, positions: Array) -> None:
        seen = np.isfinite(positions).all(axis=1)
        self._times, self._seen_at, self._points = times, times[seen], positions[seen]

    def jitter(self) -> float:
        """The typical second difference, to which smooth movement adds little."""
        return float(np.median(np.linalg.norm(np.diff(self._points, 2, axis=0), axis=1))) / 2

    def travel(self) -> Array:
        """(T,) distance covered in the WINDOW about each stamp. One stray position adds nothing to it."""
        padded = np.pad(self._points, ((1, 1), (0, 0)), mode="edge")
        steps = np.diff(np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0), axis=0)
        steps[np.diff(self._seen_at) > BRIDGED] = 0
        path = np.vstack([np.zeros_like(steps[:1]), np.cumsum(steps, axis=0)])
        before, after = (
            [np.interp(self._times + shift, self._seen_at, axis) for axis in path.T]
            for shift in (-WINDOW / 2, WINDOW / 2)
        )
        return np.linalg.norm(np.subtract(after, before), axis=0)
