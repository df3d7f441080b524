import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from vlmm_ros.errors import InputError
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.probability import normalised
from vlmm_ros.markov.suffix_tree import Growth, grow, inner_nodes, surprises

TEXT = np.eye(2)[[int(digit) for digit in "1000100010101000101010101000" * 2]]

TABLE_1 = """
1    1 12  13
12   1 22  23
22   1 22  23
13   1 132 33
23   1 232 33
33   1 332 33
132  1 22  23
232  1 22  23
332  1 22  23
"""


def context(text):
    return tuple(int(digit) - 1 for digit in text)


def test_surprises_match_the_r_package_vlmc():
    errors = surprises([TEXT], Growth(depth=3))
    counted = [len(TEXT) * errors[each] for each in ((0, 0), (0, 0, 0), (1, 0, 0))]
    assert_allclose(counted, [0.1746, 5.3350, 5.0289], atol=5e-5)


def test_a_dull_context_is_still_extended():
    growth = Growth(depth=3, threshold=1 / len(TEXT), back_off=1e-9)
    assert (0, 0) not in surprises([TEXT], growth)
    tree = grow([TEXT], growth)
    assert_allclose([tree[0, 0], tree[0, 0, 0], tree[1, 0, 0]], [(8 / 15, 7 / 15), (0, 1), (1, 0)], atol=1e-8)


def test_soft_counts_follow_equations_1_5_and_6_and_stop_at_gaps(rng):
    sequences = [normalised(0.1 + rng.random((length, 3))) for length in (12, 9)]
    sequences[0][5] = 0

    def following(symbols):
        windows = [each[t : t + len(symbols) + 1] for each in sequences for t in range(len(each) - len(symbols))]
        return sum(window[np.arange(len(symbols)), list(symbols)].prod() * window[-1] for window in windows)

    errors = surprises(sequences, Growth(depth=3, threshold=1e-12))
    for symbols in itertools.chain(*(itertools.product(range(3), repeat=length) for length in (1, 2, 3))):
        counts = following(symbols)
        expected = counts @ np.log(normalised(counts) / normalised(following(symbols[1:]))) / 20
        assert errors[symbols] == pytest.approx(expected)


def test_the_leaves_of_figure_3a_complete_to_table_1():
    inner = inner_nodes(map(context, ["1", "3", "132", "232", "332"]))
    nodes = inner | {(older, *node) for node in inner for older in range(3)}
    automaton = Automaton.of(dict.fromkeys(nodes, np.full(3, 1 / 3)))
    states = automaton.contexts
    table = [[state, *(states[each] for each in row)] for state, row in zip(states, automaton.successors, strict=True)]
    assert table == [[context(cell) for cell in line.split()] for line in TABLE_1.strip().splitlines()]


@pytest.mark.parametrize(("symbols", "nodes", "states"), [(10, 3731, 3358), (6, 253, 211)])
def test_full_trees_have_the_sizes_that_the_paper_reports(symbols, nodes, states):
    assert 1 + symbols * Growth(max_states=states).max_inner_nodes(symbols) == nodes


@pytest.mark.parametrize("seed", range(4))
def test_the_automaton_is_always_in_the_leaf_that_ends_the_history(seed):
    rng = np.random.default_rng(seed)
    tree = grow([np.eye(3)[rng.integers(3, size=80)]], Growth(depth=5, threshold=0.01, max_states=60))
    automaton = Automaton.of(tree)
    assert 40 < len(automaton) == (len(tree) - 1) * 2 // 3 + 1 <= 60
    contexts, state = automaton.contexts, 0
    history = contexts[state]
    for symbol in rng.integers(3, size=500):
        state, history = automaton.successors[state, symbol], (*history, symbol)
        assert [each for each in contexts if history[-len(each) :] == each] == [contexts[state]]


def test_an_unseen_context_backs_off_to_its_suffix():
    tree = grow([np.eye(3)[[0, 0, 1, 2] * 10]], Growth(depth=2))
    assert_allclose(tree[1, 0], tree[(0,)])
    assert tree[2, 0][0] > 0.99


def test_rare_contexts_can_be_left_out():
    assert (0, 0, 0) not in surprises([TEXT], Growth(depth=3, min_count=8))
    assert (1, 0, 0) in surprises([TEXT], Growth(depth=3, min_count=8))


@pytest.mark.parametrize("name", ["successors", "histories"])
@pytest.mark.parametrize("change", [99, -2, 0.5])
def test_an_automaton_with_a_bad_index_is_refused(name, change):
    automaton = Automaton.of(grow([TEXT], Growth(depth=2)))
    with pytest.raises(InputError, match="does not have"):
        replace(automaton, **{name: getattr(automaton, name) + change})
