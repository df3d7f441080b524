"""The coordinates that gestures were taught in, and how other hands are brought into them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures.features import RATE, bridged, extents
from vlmm_ros.gestures.resampling import resample
from vlmm_ros.tracking.types import Hand, Hands, Range, Trajectory

SIDES = ("left", "right")
"""The names of a person's two hands. Every path holds them in this order."""

_THIN = 2e-3  # a movement this thin, relative to its width, lies in a plane but for rounding

_NEEDS_DEPTH = "the gestures were taught with depth, and these hands have none; add depth, or teach them without"


@dataclass(frozen=True)
class Space:
    """Learned from the examples, so that no unit, and no axis for up, is assumed."""

    dimensions: int  # of the input
    plane: float | None  # the z of all examples, if it never changed; z is then left out
    deep: bool  # whether they used all three axes
    unit: float  # the size of a typical gesture
    across: int  # the axis along which the hands lie side by side
    rising: bool  # whether the second hand lies higher on that axis than the first
    named: bool  # whether the hands had the names in `SIDES`

    def __post_init__(self) -> None:
        if not (self.dimensions in (2, 3) and self.unit > 0 and 0 <= self.across < self.axes):
            raise InputError(f"{self} makes no sense")

    @classmethod
    def of(cls, examples: Sequence[Trajectory]) -> "Space":
        """From examples in each of which a hand is seen."""
        if len({each.positions.shape[2] for each in examples}) > 1:
            raise InputError("some examples are 2-D and some 3-D; teach all gestures with one kind of input")
        paths, names = zip(*(_liveliest(each.positions, each.names) for each in examples), strict=True)
        dimensions = paths[0].shape[2]
        heights = np.concatenate([path[..., -1].ravel() for path in paths])
        plane = float(np.nanmin(heights)) if dimensions == 3 and np.nanmin(heights) == np.nanmax(heights) else None
        deep = dimensions == 3 and np.mean([_is_flat(path) for path in paths]) < 0.5
        sizes = np.array([extents(path).max() for path in paths])
        unit = float(np.median(sizes[sizes > 1e-9])) if sizes.max() > 1e-9 else 1.0

        pairs = [(path, called) for path, called in zip(paths, names, strict=True) if len(called) == 2]
        named = all(sorted(called) == list(SIDES) for _, called in pairs)
        apart = np.array([np.diff(np.nanmean(path[:, np.argsort(called)], 0), axis=0)[0] for path, called in pairs])
        if not pairs:
            return cls(dimensions, plane, bool(deep), unit, 0, True, named)
        across = int(np.abs(apart).mean(0).argmax())
        return cls(dimensions, plane, bool(deep), unit, across, bool(not named or apart[:, across].mean() > 0), named)

    @property
    def axes(self) -> int:
        """Of a path."""
        return self.dimensions if self.plane is None else 2

    @property
    def mirror(self) -> Array:
        """(axes,) factors that turn a path into its mirror image."""
        return np.where(np.arange(self.axes) == self.across, -1.0, 1.0)

    def slots(self, names: Sequence[str], centres: Sequence[Array]) -> list[int]:
        """Which of a path's two columns each of one or two hands takes: by name if possible, else by mean position."""
        if self.named and set(names) <= set(SIDES) and len(set(names)) == len(names):
            return [SIDES.index(name) for name in names]
        if len(names) == 1:
            return [1]
        return [0, 1] if (centres[1][self.across] > centres[0][self.across]) == self.rising else [1, 0]

    def path(self, trajectory: Trajectory) -> Array:
        """The (T, 2, axes) path of a recording's two liveliest hands. A hand that is absent is all NaN."""
        if trajectory.names:
            self._require(trajectory.positions.shape[2])
        positions, names = _liveliest(resample(trajectory, RATE), trajectory.names)
        path = np.full((max(len(positions), 1), 2, self.axes), np.nan)
        if names:
            path[:, self.slots(names, list(np.nanmean(positions, 0)))] = positions[..., : self.axes] / self.unit
        return path

    def adopt(self, hands: Hands) -> Hands:
        """Live hands as the camera that taught would have seen them, if it had held still."""
        for hand in hands.hands:
            self._require(len(hand.position))
            assumed = hand.range is Range.ASSUMED
            if self.deep and assumed:
                raise InputError(_NEEDS_DEPTH)
            if hand.ellipse and not (self.deep or self.plane or assumed):
                raise InputError(
                    "the gestures were taught without depth, in a fixed frame; teach them again with depth"
                )
        if hands.drift is None and not self.plane:
            return hands
        return hands._replace(hands=tuple(self._adopted(hand, hands.steadied(hand)) for hand in hands.hands))

    def require_depth(self, paths: Sequence[Array]) -> None:
        """Refuse movements that all keep one z, if the gestures were taught with depth."""
        moving = [path[..., -1] for path in paths if extents(path).any()]
        if self.deep and moving and all(np.nanmin(heights) == np.nanmax(heights) for heights in moving):
            raise InputError(_NEEDS_DEPTH)

    def _adopted(self, hand: Hand, position: Array) -> Hand:
        if hand.ellipse and self.plane and position[2] > 0:
            position = position * (self.plane / position[2])
        return hand._replace(position=position)

    def _require(self, dimensions: int) -> None:
        if dimensions != self.dimensions:
            raise InputError(f"the gestures were taught in {self.dimensions}-D, and these hands are {dimensions}-D")


def _liveliest(positions: Array, names: Sequence[str]) -> tuple[Array, list[str]]:
    """Of (T, N, D) positions, those of the hand that moves most and of the next that could be its partner."""
    positions = np.where(np.isfinite(positions).all(-1, keepdims=True), positions, np.nan)
    seen = np.flatnonzero(np.isfinite(positions[..., :1]).any((0, 2)))
    if not len(seen):
        return positions[:, :0], []
    first, *others = seen[np.argsort(-extents(positions[:, seen]), kind="stable")].tolist()
    chosen = [first, *(other for other in others if names[other] != names[first] or names[first] not in SIDES)][:2]
    return positions[:, chosen], [names[hand] for hand in chosen]


def _is_flat(path: Array) -> bool:
    points = bridged(path)
    widths = np.linalg.svd((points - points.mean(0)).reshape(-1, 3), compute_uv=False)
    return bool(len(widths) < 3 or widths[2] <= _THIN * widths[0])
