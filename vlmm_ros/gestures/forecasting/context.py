"""What two moments of movement are compared by."""

import numpy as np

from vlmm_ros.arrays import Array

RATE = 30.0
"""Steps a second, at which all forecasting works."""

_SPANS = np.array([[2.0], [10.0], [90.0]])  # steps: the velocity, the present stroke, the place in the whole movement
_GAINS = np.array([[6.0], [1.5], [0.5]])  # which give the three about equal say
_KEPT = 1 - 1 / _SPANS

PARTS = len(_SPANS)


class ContextFilter:
    """A hand's offsets from its own running means, which do not depend on where the person stands."""

    def __init__(self) -> None:
        self._means: Array | float = 0.0
        self._seen = 0

    def update(self, position: Array, steps: int = 1) -> Array:
        """The context (PARTS * D,) of a hand seen at `position` (D,), `steps` after it was last seen."""
        kept = _KEPT if steps == 1 else _KEPT**steps
        if self._seen < _SPANS[-1, 0]:  # until then, a plain mean of all there is
            kept = np.minimum(kept, self._seen / (self._seen + 1))
            self._seen += 1
        offsets = (position - self._means) * kept
        self._means = position - offsets
        return (offsets * _GAINS).ravel()


def contexts_of(path: Array) -> Array:
    """The contexts (T, PARTS * D) of a whole path (T, D), with NaN where it has NaN."""
    contexts = np.full((len(path), PARTS * path.shape[1]), np.nan)
    running, steps = ContextFilter(), np.flatnonzero(np.isfinite(path).all(axis=1))
    for step, since in zip(steps, np.diff(steps, prepend=-1), strict=True):
        contexts[step] = running.update(path[step], since)
    return contexts
