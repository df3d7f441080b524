"""Many models, or many sequences, in one set of arrays.

Restarts and classes are trained and scored together, which is what makes numpy fast on models this small. Every
array of a batch has the axis B first, with one entry for each member.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError

Batch = TypeVar("Batch")


def select(batch: Batch, members: Any) -> Batch:
    """The members that a list of indices, a mask or a slice picks."""
    return map_arrays(lambda array: array[members], batch)


def concatenate(batches: Sequence[Batch]) -> Batch:
    """The members of batches that have the same numbers of states and features."""
    return map_arrays(lambda *arrays: np.concatenate(arrays), *batches)


def map_arrays(function: Callable[..., Array], *batches: Any) -> Any:
    """Apply `function` to the corresponding arrays of dataclasses, however nested."""
    first = batches[0]
    if isinstance(first, np.ndarray):
        return function(*batches)
    parts = {each.name: [getattr(batch, each.name) for batch in batches] for each in fields(first)}
    return replace(first, **{name: map_arrays(function, *part) for name, part in parts.items()})


@dataclass(frozen=True)
class Sequences:
    """S sequences for each member, padded with NaN to T frames. With B = 1, all members share them."""

    values: Array  # (B, T, S, D); a frame with a NaN is missing
    lengths: Array  # (B, S); 0 where a member has fewer sequences than the others

    def __post_init__(self) -> None:
        require_shapes(self, values="B T S D", lengths="B S")

    @classmethod
    def shared(cls, sequences: Sequence[Array]) -> "Sequences":
        """(frames, D) arrays that every member is trained on or scores."""
        return cls.each([sequences])

    @classmethod
    def each(cls, groups: Sequence[Sequence[Array]]) -> "Sequences":
        """A list of (frames, D) arrays for each member."""
        everything = [sequence for group in groups for sequence in group]
        frames = max(map(len, everything), default=0)
        if not frames:
            raise InputError("there are no frames to learn from or to score")
        values = np.full((len(groups), frames, max(map(len, groups)), everything[0].shape[1]), np.nan)
        lengths = np.zeros((len(groups), values.shape[2]), int)
        for member, group in enumerate(groups):
            for index, sequence in enumerate(group):
                values[member, : len(sequence), index] = sequence
                lengths[member, index] = len(sequence)
        return cls(values, lengths)

    @property
    def points(self) -> Array:
        """(B, T * S, D): all frames, padding included."""
        return self.values.reshape(len(self.values), -1, self.values.shape[-1])

    def columns(self, columns: slice) -> "Sequences":
        """Some of the D features, such as those of one chain."""
        return Sequences(self.values[..., columns], self.lengths)

    def of(self, members: Array) -> "Sequences":
        """The sequences of the members with these indices, with no more padding than they need."""
        if len(self.values) == 1:
            return self
        lengths = self.lengths[members]
        return Sequences(self.values[members, : max(lengths.max(), 1)], lengths)


def similar_lengths(sequences: Sequence[Array], frames: int) -> list[list[int]]:
    """The indices of `sequences`, in groups that hold about `frames` frames at most once they are padded."""
    groups: list[list[int]] = []
    for index in sorted(range(len(sequences)), key=lambda index: -len(sequences[index])):
        if not groups or (len(groups[-1]) + 1) * len(sequences[groups[-1][0]]) > frames:
            groups.append([])
        groups[-1].append(index)
    return groups
