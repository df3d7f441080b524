"""Sage et al., figure 1 and table 1: recover a known source, then see what noise leaves of it."""

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.diagrams import plot_automata, spell
from vlmm_ros.evaluation.experiments.outcome import Outcome, Table, panels
from vlmm_ros.evaluation.plots import METHOD_COLOURS, style
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.suffix_tree import Context, Growth, grow
from vlmm_ros.markov.vlmm import soft_symbols

SOURCE = {
    (0,): (0.2, 0.3, 0.5),
    (2,): (0.2, 0.6, 0.2),
    (0, 1): (0.1, 0.7, 0.2),
    (1, 1): (0.6, 0.1, 0.3),
    (0, 2, 1): (0.8, 0.1, 0.1),
    (1, 2, 1): (0.1, 0.8, 0.1),
    (2, 2, 1): (0.1, 0.1, 0.8),
}
"""The next symbol after each leaf of the paper's figure 3b. The probabilities are ours."""

SYMBOLS, LENGTH = 3, 20_000
GROWTH = Growth(depth=5, threshold=1e-3)  # deeper than the source, so that it could grow too far
NOISES = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0, 2.0)
"""Standard deviations, where the symbols' means lie 1 apart."""


def run(rng: np.random.Generator) -> Outcome:
    symbols = [0]
    for _ in range(LENGTH):
        symbols.append(int(rng.choice(SYMBOLS, p=_truth(tuple(symbols[-GROWTH.depth :])))))
    certain = np.eye(SYMBOLS)[symbols]
    automaton = Automaton.of(grow([certain], GROWTH))
    noise = {f"{noise:g}": _degraded(certain, noise, rng) for noise in NOISES}

    figure, (row,) = panels(1, 3)
    for axes, measure in zip(row, noise[f"{NOISES[0]:g}"], strict=True):
        style(axes, xlabel="noise / distance between symbols", ylabel=measure, xscale="log")
        axes.plot(NOISES, [each[measure] for each in noise.values()], "o-", color=METHOD_COLOURS[0])
        axes.set_ylim(bottom=0)
    return Outcome(
        {"Recovered automaton (table 1)": _transitions(automaton), "The tree at each level of noise": noise},
        {"model": plot_automata({"recovered source": automaton}), "noise": figure},
    )


def _truth(history: Context) -> tuple[float, ...]:
    return next(following for context, following in SOURCE.items() if history[-len(context) :] == context)


def _transitions(automaton: Automaton) -> Table:
    names = [spell(context, SYMBOLS) for context in automaton.contexts]
    return {
        names[state]: {f"after {symbol + 1}": names[each] for symbol, each in enumerate(automaton.successors[state])}
        | {"probability error": float(np.abs(automaton.probabilities[state] - _truth(context)).max())}
        for state, context in enumerate(automaton.contexts)
    }


def _degraded(certain: Array, noise: float, rng: np.random.Generator) -> dict[str, float]:
    """Grow the tree on the soft symbols of noisy outputs, with the true Gaussians as the alphabet."""
    alphabet = Gaussians(np.eye(SYMBOLS) / np.sqrt(2), np.tile(noise**2 * np.eye(SYMBOLS), (SYMBOLS, 1, 1)))
    outputs = rng.normal(certain @ alphabet.means, noise)
    automaton = Automaton.of(grow([soft_symbols(alphabet, outputs)], GROWTH))
    return {
        "states": len(automaton),
        "longest context": automaton.histories.shape[1],
        "largest departure from 1/3": float(np.abs(automaton.probabilities - 1 / SYMBOLS).max()),
    }
