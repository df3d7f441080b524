"""Sage et al., experiment 5 (figures 11 and 12): learn what a moving sprite looks like and how it moves, together."""

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.experiments.outcome import Outcome, named_right, panels
from vlmm_ros.evaluation.plots import METHOD_COLOURS, style
from vlmm_ros.markov.probability import log_total
from vlmm_ros.markov.suffix_tree import Growth
from vlmm_ros.markov.transformed import JointFit, TransformedMixture, predict_clusters, train_jointly

SPRITE = np.array([[0, 1, 1, 1, 0], [1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 0, 0], [0, 1, 1, 1, 0]])
"""Facing east."""

SIZE, LAPS, CLUSTERS, ITERATIONS = 25, 10, 6, 100
MOVES = np.array([(0, 1), (-1, 0), (0, -1), (1, 0)])  # east, north, west, south, as (row, column)
CHAIN_CODE = np.repeat([0, 3, 0, 3, 2, 3, 2, 1, 2, 1, 0, 1], [4, 5, 5] * 4)
"""The 56 moves round the outline of a cross."""

CORNER = (3, 8)  # where they start, so that the cross is centred

PRIORS = {"uniform": None, "first order": Growth(depth=1), "VLMM": Growth(depth=5, threshold=1e-3, max_states=211)}
"""The paper states no threshold here, so the VLMM is held to the size that it reports."""

NOISES = (0.75, 1.0, 1.1)
"""The brightest that the background gets, where the sprite is 1."""

SEEDS, COMPARED_ITERATIONS = 3, 25
"""The priors are compared on shorter runs, to keep the time down."""


def run(rng: np.random.Generator) -> Outcome:
    frames = film(1.0, rng)
    paper = train_jointly(frames, TransformedMixture.start(frames, CLUSTERS, rng), ITERATIONS, PRIORS["VLMM"])
    accuracy, log_likelihood = _score(paper, frames, film(1.0, rng))
    task = {
        "direction right, %": accuracy,
        "log likelihood a frame": log_likelihood,
        "states": len(paper.automaton or ()),
    }

    scores: dict[tuple[float, str], list[tuple[float, float]]] = {}
    for noise in NOISES * SEEDS:
        frames, held_out = film(noise, rng), film(noise, rng)
        start = TransformedMixture.start(frames, CLUSTERS, rng)
        for prior, growth in PRIORS.items():
            fit = train_jointly(frames, start, COMPARED_ITERATIONS, growth)
            scores.setdefault((noise, prior), []).append(_score(fit, frames, held_out))
    tables = {
        f"The paper's task, {ITERATIONS} iterations, on held-out laps": {"noise 1.0, VLMM": task},
        f"The priors, {SEEDS} seeds of {COMPARED_ITERATIONS} iterations, on held-out laps": {
            f"noise {noise}, {prior}": _summary(each) for (noise, prior), each in scores.items()
        },
    }
    return Outcome(tables, {"maps": _plot_maps(paper.mixture, frames), "priors": _plot_scores(scores)})


def film(noise: float, rng: np.random.Generator) -> Array:
    """(560, 25, 25) frames of the sprite, facing the way that it goes, on a background of uniform noise."""
    directions = np.tile(CHAIN_CODE, LAPS)
    frames = noise * rng.random((len(directions), SIZE, SIZE), np.float32)
    for frame, direction, corner in zip(frames, directions, MOVES[directions].cumsum(0) + CORNER, strict=True):
        frame[tuple((corner + np.argwhere(np.rot90(SPRITE, direction))).T)] = 1
    return frames


def _summary(scores: list[tuple[float, float]]) -> dict[str, float]:
    accuracy, log_likelihood = np.transpose(scores)
    return {
        "direction right, %": accuracy.mean(),
        "worst seed": accuracy.min(),
        "best seed": accuracy.max(),
        "log likelihood a frame": log_likelihood.mean(),
    }


def _plot_maps(mixture: TransformedMixture, frames: Array) -> Figure:
    """Figures 11 and 12. Dark is low. A cluster is known only up to a shift, so each is centred on its sprite."""
    figure, grid = panels(3, CLUSTERS, 1.7, 1.7)
    for frame, mean, variance, column in zip(frames[::5], mixture.means, mixture.variances, grid.T, strict=False):
        brightest = np.unravel_index(uniform_filter(mean, len(SPRITE), mode="wrap").argmax(), mean.shape)
        centred = np.roll([mean, variance], SIZE // 2 - np.array(brightest), (1, 2))
        for axes, image, top in zip(column, (frame, *centred), (1, 1, mixture.variances.max()), strict=True):
            axes.imshow(image, cmap="gray", vmin=0, vmax=top)
            axes.set(xticks=[], yticks=[])
    for axes, kind in zip(grid[:, 0], ("some frames", "cluster means", "cluster variances"), strict=True):
        axes.set_ylabel(kind)
    return figure


def _score(fit: JointFit, frames: Array, held_out: Array) -> tuple[float, float]:
    """On held-out laps: the percentage of frames whose cluster stands for their direction, and the log likelihood."""
    seen, unseen = _log_joint(fit, frames), _log_joint(fit, held_out)
    return named_right(np.concatenate([seen, unseen]).argmax(1), np.tile(CHAIN_CODE, 2 * LAPS)), log_total(
        unseen
    ).mean()


def _log_joint(fit: JointFit, frames: Array) -> Array:
    """(T, C) of each frame and cluster, given the frames before."""
    logs = fit.mixture.log_likelihoods(frames)
    return logs + np.log(predict_clusters(fit.automaton, logs) if fit.automaton else 1 / CLUSTERS)


def _plot_scores(scores: dict[tuple[float, str], list[tuple[float, float]]]) -> Figure:
    figure, (row,) = panels(1, len(NOISES))
    for axes, noise in zip(row, NOISES, strict=True):
        style(axes, title=f"noise {noise}: a dot for each seed", ylabel="direction right, %").set_ylim(0, 105)
        for prior, colour in zip(PRIORS, (METHOD_COLOURS[1], *METHOD_COLOURS[-2:]), strict=True):
            axes.plot([prior] * SEEDS, [score[0] for score in scores[noise, prior]], "o", color=colour, alpha=0.6)
        axes.margins(x=0.2)
    return figure
