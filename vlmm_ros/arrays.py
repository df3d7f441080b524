"""The array type, shape checks for the dataclasses that are read from files, and distances."""

from typing import TypeAlias

import numpy as np

from vlmm_ros.errors import InputError

Array: TypeAlias = np.ndarray
"""Any numpy array. Its shape and unit are stated where it is used."""


def require_shapes(owner: object, **shapes: str) -> dict[str, int]:
    """Check the array attributes of `owner` against named axes, and return each axis's length.

    `require_shapes(self, means="K D", covariances="K D D", centre="3")` passes if K and D each have one length.
    """
    lengths: dict[str, int] = {}
    for name, pattern in shapes.items():
        shape, axes = np.shape(getattr(owner, name)), pattern.split()
        expected = [
            int(axis) if axis.isdigit() else lengths.setdefault(axis, n) for axis, n in zip(axes, shape, strict=False)
        ]
        if len(shape) != len(axes) or list(shape) != expected:
            raise InputError(f"{type(owner).__name__}.{name} has shape {shape}, which does not fit ({pattern})")
    return lengths


def squared_distances(points: Array, others: Array) -> Array:
    """(N, M) between (N, D) and (M, D) points. Importing scipy's `cdist` would cost more than all our calls."""
    offsets = points[:, None] - others
    return np.einsum("nmd,nmd->nm", offsets, offsets)
