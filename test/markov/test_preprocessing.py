import numpy as np
from numpy.testing import assert_allclose

from vlmm_ros.markov.preprocessing import low_pass, spline_resample


def test_a_cubic_is_resampled_exactly_from_uneven_stamps_with_holes(rng):
    times = np.concatenate([[0], np.sort(rng.random(12)), [1]])
    values = np.column_stack([times**3 - times, times, np.full(14, np.nan)])
    values[4:7, 0] = values[:3, 1] = np.nan
    grid = np.arange(31) / 30
    expected = np.column_stack([grid**3 - grid, np.maximum(grid, times[3]), np.full(31, np.nan)])
    assert_allclose(spline_resample(times + 1000, values), expected, atol=1e-9)


def test_the_low_pass_keeps_slow_motion_without_lag_and_removes_jitter():
    t = np.arange(120)[:, None] / 30
    slow = np.sin(2 * np.pi * 0.5 * t)
    assert_allclose(low_pass(slow + np.sin(2 * np.pi * 10 * t))[10:-10], slow[10:-10], atol=0.02)


def test_a_single_frame_passes_through():
    assert_allclose(low_pass(spline_resample(np.array([3.0]), np.array([[1.0, 2.0]]))), [[1, 2]])
