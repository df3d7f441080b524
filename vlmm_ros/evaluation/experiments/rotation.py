"""Sage et al., section 4.2: in log-polar form, the transformed mixture sorts shapes of any rotation and size."""

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.experiments.outcome import Outcome, named_right, panels
from vlmm_ros.markov.log_polar import log_polar
from vlmm_ros.markov.transformed import TransformedMixture, train_jointly

SIZE, FRAMES, ITERATIONS = 32, 100, 20
POINTS = np.array([3, 4])
"""Of the stars that are to be told apart."""

CLUSTERS = 4
"""To spare, as in the paper's own task."""


def run(rng: np.random.Generator) -> Outcome:
    kinds = rng.integers(len(POINTS), size=2 * FRAMES)
    frames = _stars(POINTS[kinds], rng)
    figure, grid = panels(2, 2 * CLUSTERS, 1.4, 1.6)
    table = {}
    for (name, images), row in zip(
        {"plain": frames, "log-polar": log_polar(frames, SIZE, SIZE)}.items(), grid, strict=True
    ):
        seen = images[:FRAMES]
        mixture = train_jointly(seen, TransformedMixture.start(seen, CLUSTERS, rng), ITERATIONS).mixture
        table[name] = {"shape right, %": named_right(mixture.log_likelihoods(images).argmax(1), kinds)}
        for index, (axes, image) in enumerate(zip(row, [*seen[:CLUSTERS], *mixture.means], strict=True)):
            axes.imshow(image, cmap="gray", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[], xlabel="frame" if index < CLUSTERS else "cluster mean")
        row[0].set_ylabel(name)
    return Outcome({"Held-out frames": table}, {"maps": figure})


def _stars(points: Array, rng: np.random.Generator) -> Array:
    """(T, SIZE, SIZE) noisy outlines of stars with these numbers of points, at random turns and sizes."""
    y, x = np.indices((SIZE, SIZE)) - (SIZE - 1) / 2
    turn, size = rng.uniform(0, 2 * np.pi, (len(points), 1, 1)), rng.uniform(5, 9.5, (len(points), 1, 1))
    outline = size * (1 + 0.35 * np.cos(points[:, None, None] * (np.arctan2(y, x) - turn)))
    return rng.normal(np.abs(np.hypot(x, y) / outline - 1) < 0.2, 0.1).astype(np.float32)
