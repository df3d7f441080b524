from itertools import product

import numpy as np
import pytest

from vlmm_ros.gestures.forecasting import memory
from vlmm_ros.gestures.forecasting.coupling import learn_coupling
from vlmm_ros.gestures.forecasting.memory import PERIOD, Memory, Search


def stored(contexts, starts=(0,)):
    steps = np.arange(PERIOD * len(contexts), dtype=float)
    return Memory.of(np.tile(steps[:, None, None], (1, 2, 2)), np.stack([contexts, contexts], axis=1), np.array(starts))


def test_the_search_finds_the_cheapest_of_all_warpings():
    rng = np.random.default_rng(0)
    contexts, queries = rng.normal(size=(14, 4)), rng.normal(size=(4, 4))
    search = Search(stored(contexts))
    for update, query in enumerate(queries, 1):
        search.update(PERIOD * update, [query, None], size=np.inf)
    rows, found = search.best(14, PERIOD * len(queries))

    distances = np.linalg.norm(queries[:, None] - contexts, axis=2)
    decays, warps = memory._DECAY ** np.arange(3, -1, -1), memory._WARP * distances.mean(axis=1)
    for end in range(6, 14):  # far enough in that no path starts before the recording
        costs = []
        for moves in product((0, 1, 2), repeat=3):
            path = end - np.r_[np.cumsum(moves[::-1])[::-1], 0]
            costs.append(decays @ distances[range(4), path] + decays[:-1] @ (warps[1:] * (np.array(moves) != 1)))
        assert found[rows == PERIOD * end] == pytest.approx(min(costs) / decays.sum(), rel=1e-4)


def test_a_future_does_not_run_on_into_the_next_piece():
    recorded = stored(np.zeros((4, 2)), starts=(0, 6))
    np.testing.assert_array_equal(
        recorded.around(np.array([3, 7]), np.array([-5, 0, 4]))[0, 0], [[0, 3, 5], [6, 7, 11]]
    )


def test_coupling_finds_a_mirror_image_and_ignores_a_stranger(motion):
    partner, mirror = motion.wandering(360).T, np.diag([-1.0, 1, 1])
    direct, delayed = np.split(learn_coupling(np.array([mirror @ partner, partner])).map, 2)
    assert direct + delayed == pytest.approx(mirror, abs=0.2)
    noise = np.random.default_rng(0).normal(0, 0.1, partner.shape)
    assert learn_coupling(np.array([noise, partner])).misfit > 0.95
