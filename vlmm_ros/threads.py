"""Keeps numerical libraries on one thread. Our arrays are small, so their idle workers would only spin."""

import os


def use_one_thread() -> None:
    """Call before numpy or OpenCV is imported. A variable that the user has set is left alone."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
