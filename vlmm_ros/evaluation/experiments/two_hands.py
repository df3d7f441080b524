"""Brand et al., section 4 (figures 2 and 3): conventional, linked and coupled HMMs on two-handed gestures."""

from itertools import compress, cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.diagrams import plain
from vlmm_ros.evaluation.experiments import movements
from vlmm_ros.evaluation.experiments.outcome import PRODUCT, Outcome, Table, panels
from vlmm_ros.evaluation.plots import SHADE, style
from vlmm_ros.gestures.classification import classify
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.training import train_gestures
from vlmm_ros.markov import em
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.coupled import CoupledHMM, LinkedHMM
from vlmm_ros.markov.hmm import random_start
from vlmm_ros.markov.preprocessing import low_pass, spline_resample
from vlmm_ros.markov.prior import Prior
from vlmm_ros.tracking.types import Trajectory

SEQUENCES, EXAMPLES, RESTARTS = 52, 5, 50

SHOWN_GESTURES, SHOWN_SEQUENCES = 7, 18
"""What the figures have room for, the second of each gesture."""


class Architecture(NamedTuple):
    chains: type[LinkedHMM | CoupledHMM] | None
    states: tuple[tuple[int, ...], ...]  # of each chain, for single whip, brush knee and cobra; further gestures repeat
    step: Any = None  # for `em.train`


_LINKED, _COUPLED = ((2, 2), (3, 3), (2, 2)), ((3, 2), (3, 3), (3, 3))
ARCHITECTURES = {
    "conventional": Architecture(None, ((3,), (5,), (3,))),
    "linked, projection": Architecture(LinkedHMM, _LINKED, LinkedHMM.projected),
    "linked, monotone": Architecture(LinkedHMM, _LINKED),
    "coupled, projection": Architecture(CoupledHMM, _COUPLED, CoupledHMM.projected),
    "coupled, monotone": Architecture(CoupledHMM, _COUPLED),
}


class Trained(NamedTuple):
    """One architecture on one gesture. Scores are Viterbi log likelihoods a frame."""

    fit: em.Fit[Any]
    scores: Array  # (S,) of every sequence under the best restart
    restarts: Array  # (RESTARTS,) each one's mean score on the gesture's held-out sequences


def run(rng: np.random.Generator, data: list[Trajectory] | None = None) -> Outcome:
    examples = [each for each in data or movements.tai_chi(SEQUENCES, rng) if each.label]
    labels = list(dict.fromkeys(each.label for each in examples))
    examples.sort(key=lambda each: labels.index(each.label))
    truth = np.array([labels.index(each.label) for each in examples], int)
    if len(labels) < 2 or np.bincount(truth).min() <= EXAMPLES:
        raise InputError(f"this experiment needs two or more labels, with over {EXAMPLES} sequences of each")
    paths = [_preprocessed(each) for each in examples]
    taught = np.zeros(len(examples), bool)
    for index in range(len(labels)):
        taught[rng.choice(np.flatnonzero(truth == index), EXAMPLES, replace=False)] = True

    trained = {
        name: [
            _train(architecture, states, paths, (truth == index) & taught, (truth == index) & ~taught, rng)
            for index, states in zip(range(len(labels)), cycle(architecture.states))
        ]
        for name, architecture in ARCHITECTURES.items()
    }
    right = {name: np.argmax([each.scores for each in models], 0) == truth for name, models in trained.items()}
    model = Model(gestures=train_gestures(list(compress(examples, taught)))[0])
    right[PRODUCT] = np.array([answer.best for answer in classify(model, examples)]) == np.array(labels)[truth]
    accuracy = {
        name: {"all, as in the paper": 100 * each.mean(), "held out": 100 * each[~taught].mean()}
        for name, each in right.items()
    }
    tables = {
        f"Accuracy on {len(paths)} sequences of {len(labels)} gestures, %": accuracy,
        "Training": _summary(trained),
    }
    shown = [plain(label) for label in labels[:SHOWN_GESTURES]]
    return Outcome(tables, {"likelihoods": _plot_scores(trained, shown, truth), "starts": _plot_starts(trained, shown)})


def _preprocessed(example: Trajectory) -> Array:
    """(frames, 2 D) raw positions of both hands, resampled and filtered."""
    if len(example.names) != 2:
        raise InputError(f"this experiment needs two hands, and sequence {example.sequence} has {len(example.names)}")
    positions = example.positions[:, np.argsort(example.names)]
    return low_pass(spline_resample(example.times, positions.reshape(len(positions), -1)))


def _train(
    architecture: Architecture,
    states: tuple[int, ...],
    paths: list[Array],
    taught: Array,
    held_out: Array,
    rng: np.random.Generator,
) -> Trained:
    examples = list(compress(paths, taught))
    data, prior = Sequences.shared(examples), Prior.pooled(examples)
    width = paths[0].shape[1] // len(states)
    columns = [slice(chain * width, (chain + 1) * width) for chain in range(len(states))]
    chains = [
        random_start(data.columns(own), count, RESTARTS, prior.columns(own), rng)
        for own, count in zip(columns, states, strict=True)
    ]
    start: Any = architecture.chains.of(*chains) if architecture.chains else chains[0]
    fit = em.train(start, data, prior, step=architecture.step)
    return Trained(
        fit, _viterbi(fit.best().model, paths)[0], _viterbi(fit.model, list(compress(paths, held_out))).mean(1)
    )


def _viterbi(model: Any, paths: list[Array]) -> Array:
    scores = np.empty((len(model), len(paths)))
    for indices, part in model.in_parts(paths):
        scores[:, indices] = model.decode(part).log_likelihoods / part.lengths
    return scores


def _summary(trained: dict[str, list[Trained]]) -> Table:
    return {
        name: {
            "parameters": max(each.fit.model.free_parameters for each in models),
            "steps": np.mean([each.fit.steps for each in models]),
            "fell, %": 100 * np.mean([each.fit.fell for each in models]),
            "held-out likelihood": np.mean([each.restarts for each in models]),
            "its spread over starts": np.mean([each.restarts.std() for each in models]),
        }
        for name, models in trained.items()
    }


def _plot_scores(trained: dict[str, list[Trained]], labels: list[str], truth: Array) -> Figure:
    """Figure 2. A band holds one gesture's sequences, and that gesture's line should be on top in it."""
    figure, grid = panels(len(trained), 1, 10, 2.0)
    shown = np.concatenate([np.flatnonzero(truth == index)[:SHOWN_SEQUENCES] for index in range(len(labels))])
    edges = np.searchsorted(truth[shown], np.arange(len(labels) + 1)) - 0.5
    for (name, models), (axes,) in zip(trained.items(), grid, strict=True):
        style(axes, ylabel="log likelihood\na frame", yscale="symlog").set_title(name, loc="left", fontsize=10)
        for index, each in enumerate(models[: len(labels)]):
            axes.plot(each.scores[shown], linewidth=1)
            axes.axvspan(*edges[index : index + 2], color=SHADE, alpha=index % 2, linewidth=0, zorder=0)
        axes.set_xticks((edges[1:] + edges[:-1]) / 2, labels)
    grid[0, 0].legend(grid[0, 0].lines, labels, loc="upper left", bbox_to_anchor=(1, 1.2), frameon=False, fontsize=8)
    return figure


def _plot_starts(trained: dict[str, list[Trained]], labels: list[str]) -> Figure:
    """Figure 3, with the restarts themselves where the paper fits a Gaussian to them."""
    figure, grid = panels(len(labels), 1, 8, 1.9)
    for index, (label, (axes,)) in enumerate(zip(labels, grid, strict=True)):
        style(axes).set_title(f"{label}: held-out log likelihood a frame of each start", loc="left", fontsize=10)
        for name, models in trained.items():
            axes.plot(models[index].restarts, [name] * RESTARTS, "o", alpha=0.3)
        axes.set_ylim(len(trained) - 0.5, -0.5)
    return figure
