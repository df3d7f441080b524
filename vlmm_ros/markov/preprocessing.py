"""The preprocessing of Brand et al., section 4.1. It looks ahead in time, so it is for whole recordings only."""

import numpy as np

from vlmm_ros.arrays import Array

RATE = 30.0
CUTOFF = 3.0
ORDER = 2
"""Of the Butterworth filter, which runs both ways so that it has no lag. The paper names no filter."""


def spline_resample(times: Array, values: Array, rate: float = RATE) -> Array:
    """(frames, D) values at rising `times`, as a cubic spline sampled at `rate` Hz from the first of them.

    A column is bridged where it is NaN, held before its first value and after its last, and NaN if it has none.
    """
    from scipy.interpolate import CubicSpline

    grid = times[0] + np.arange(int((times[-1] - times[0]) * rate + 1e-6) + 1) / rate
    resampled = np.full((len(grid), values.shape[1]), np.nan)
    for column, result in zip(values.T, resampled.T, strict=True):
        seen = np.isfinite(column)
        if seen.sum() > 1:
            result[:] = CubicSpline(times[seen], column[seen])(grid.clip(*times[seen][[0, -1]]))
        elif seen.any():
            result[:] = column[seen]
    return resampled


def low_pass(values: Array, rate: float = RATE, cutoff: float = CUTOFF) -> Array:
    """(frames, D) values at `rate` Hz, without what is faster than `cutoff` Hz."""
    from scipy.signal import butter, sosfiltfilt

    sections = butter(ORDER, cutoff, fs=rate, output="sos")
    return sosfiltfilt(sections, values, axis=0, padlen=min(len(values) - 1, round(rate / cutoff)))
