"""The bank's forward pass against a sum over every path."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from vlmm_ros.markov import bank
from vlmm_ros.markov.bank import Bank, Graph
from vlmm_ros.markov.gaussians import Gaussians

BACKGROUND = Gaussians(np.zeros((1, 2)), 3 * np.eye(2)[None])


def random_model(states, chains, rng):
    matrix = np.triu(rng.random((states, states)))
    emits = rng.integers(2, size=(chains, states))
    graph = Graph(matrix / matrix.sum(1, keepdims=True), rng.dirichlet(np.ones(states)), rng.random(states), emits)
    return graph, [Gaussians(rng.normal(size=(2, 2)), np.array([np.eye(2), [[1, 0.4], [0.4, 2]]])) for _ in emits]


def by_enumeration(graph, outputs, values, weight):
    ratios = np.ones((len(values), len(graph.start)))
    for (t, state), chain in product(np.ndindex(ratios.shape), range(len(outputs))):
        if np.isfinite(point := values[t, chain]).all():
            own, index = outputs[chain], graph.emits[chain, state]
            density = multivariate_normal.pdf(point, own.means[index], own.covariances[index])
            ratios[t, state] *= (density / multivariate_normal.pdf(point, [0, 0], 3)) ** weight
    total = 0.0
    for path in map(list, product(range(len(graph.start)), repeat=len(values))):
        steps = graph.matrix[path[:-1], path[1:]].prod()
        total += graph.start[path[0]] * steps * ratios[range(len(values)), path].prod() * graph.end[path[-1]]
    return np.log(total)


@pytest.mark.parametrize("chains", [1, 2])
def test_ratios_are_sums_over_all_paths(chains, monkeypatch):
    monkeypatch.setattr(bank, "WORKING_SIZE", 50)  # so that the sequences come in parts
    rng = np.random.default_rng(chains)
    models = [random_model(states, chains, rng) for states in (2, 4, 3)]
    values = rng.normal(size=(3, 4, chains, 2))
    values[1, 2, 0] = np.nan
    expected = [[by_enumeration(*model, sequence, 0.6) for model in models] for sequence in values]
    assert Bank.of(*zip(*models, strict=True)).log_ratios(values, BACKGROUND, 0.6) == pytest.approx(np.array(expected))


def test_some_of_the_models_score_as_they_did_among_all():
    rng = np.random.default_rng(3)
    whole = Bank.of(*zip(*(random_model(states, 2, rng) for states in (2, 4, 3, 5)), strict=True))
    values, chosen = rng.normal(size=(3, 4, 2, 2)), np.array([False, True, False, True])
    expected = whole.log_ratios(values, BACKGROUND, 0.6)[:, chosen]
    assert whole.only(chosen).log_ratios(values, BACKGROUND, 0.6) == pytest.approx(expected)


def test_a_wild_sequence_has_a_finite_ratio():
    graph, outputs = random_model(3, 2, np.random.default_rng(0))
    [[ratio]] = Bank.of([graph], [outputs]).log_ratios(np.full((1, 32, 2, 2), 1e6), BACKGROUND, 1.0)
    assert -bank.LOG_RANGE - 10 < ratio < -bank.LOG_RANGE
