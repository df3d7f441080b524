from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.comparison import compare
from vlmm_ros.evaluation.identity import heaviest_pairs
from vlmm_ros.evaluation.spotting import score_spotting
from vlmm_ros.evaluation.tracking import Occlusion, find_occlusions, labels_kept, score_tracking
from vlmm_ros.simulation.performance import TrueGesture
from vlmm_ros.tracking.types import Gesture

A, B, UNKNOWN = (0, 0), (1, 0), (np.nan, np.nan)


@pytest.mark.parametrize("seed", range(6))
def test_identity_metrics_equal_those_of_py_motmetrics(seed, make_log, make_truth):
    motmetrics = pytest.importorskip("motmetrics")
    rng = np.random.default_rng(seed)
    positions = rng.normal(0, 0.03, (60, 4, 2)).cumsum(axis=0)  # a crowd, so that many pairings are possible
    ids, frames = np.arange(1, 5), []
    for points in positions:
        ids = rng.permutation(ids) if rng.random() < 0.05 else ids + 10 * (rng.random(4) < 0.03)
        rows = {int(i): p + rng.normal(0, 0.04, 2) for i, p in zip(ids, points, strict=True) if rng.random() < 0.85}
        frames.append(rows | ({999: rng.normal(0, 0.2, 2)} if rng.random() < 0.3 else {}))

    theirs = motmetrics.MOTAccumulator(auto_id=True)
    for points, rows in zip(positions, frames, strict=True):
        distances = cdist(points, np.reshape(list(rows.values()), (-1, 2)))
        theirs.update(range(4), list(rows), np.where(distances <= 0.1, distances, np.nan))
    names = ["idf1", "num_switches", "num_misses", "num_false_positives"]
    expected = motmetrics.metrics.create().compute(theirs, metrics=names).iloc[0].tolist()

    ours = compare(make_truth(positions), make_log(frames), 0.1).identity
    assert [ours.idf1, ours.switches, ours.misses, ours.false_positives] == pytest.approx(expected)
    assert ours.switches > 0


@pytest.mark.parametrize("seed", range(10))
def test_the_heaviest_pairs_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    dense = rng.integers(1, 9, (5, 5)) * (rng.random((5, 5)) < 0.4)
    weights = {(row, column): dense[row, column] for row, column in np.argwhere(dense).tolist()}
    best = max(dense[range(5), order].sum() for order in permutations(range(5)))
    assert sum(weights[pair] for pair in heaviest_pairs(weights)) == best


@pytest.mark.parametrize(("rate", "scored"), [(100, 20), (2, 4)])
def test_truth_at_another_rate_is_paired_by_epoch_stamp(rate, scored, make_log, make_truth):
    truth = make_truth([[(i / rate, 0)] for i in range(2 * rate)], rate=rate, start=1.7e9)
    identity = compare(truth, make_log([{1: (i / 10, 0)} for i in range(20)], start=1.7e9), 0.001).identity
    assert (identity.true, identity.idf1) == (scored, 1)


def test_truth_of_another_time_is_refused(make_log, make_truth):
    with pytest.raises(InputError, match="header stamps"):
        compare(make_truth([[A]] * 5), make_log([{1: A}] * 5, start=1.7e9))


def test_a_hand_of_unknown_place_excuses_one_track_and_no_more(make_log, make_truth):
    truth = make_truth([[A, B], [A, UNKNOWN], [A, B]])
    identity = compare(truth, make_log([{1: A, 2: B}, {1: A, 2: B, 3: (5, 5)}, {1: A, 2: B}])).identity
    assert (identity.true, identity.misses, identity.false_positives) == (5, 0, 1)


@pytest.mark.parametrize(
    ("after", "kept"),
    [
        ({1: A, 2: B}, [True, True]),
        ({2: A, 1: B}, [False, False]),
        ({-1: A, 3: A, 2: B}, [False, True]),
        ({}, [False] * 2),
    ],
)
def test_labels_are_kept_only_by_the_same_seen_track(after, kept, make_log, make_truth):
    truth = make_truth([[A, B]] * 10 + [[UNKNOWN] * 2] * 8 + [[A, B]] * 10)
    comparison = compare(truth, make_log([{1: A, 2: B}] * 10 + [{-1: A, -2: B}] * 8 + [after] * 10))
    occlusions = find_occlusions([comparison])
    assert occlusions == [Occlusion(0, 0.9, 1.8), Occlusion(1, 0.9, 1.8)]
    assert labels_kept(comparison, occlusions) == kept


def test_truth_that_is_never_hidden_takes_its_occlusions_from_the_runs(make_log, make_truth):
    truth = make_truth([[A]] * 30)
    lasting, lost = ([{1: A}] * 10 + gap * 10 + [{id_: A}] * 10 for gap, id_ in (([{-1: A}], 1), ([{}], 2)))
    comparisons = [compare(truth, make_log(frames)) for frames in (lasting, lost)]
    occlusions = find_occlusions(comparisons)
    assert [labels_kept(each, occlusions) for each in comparisons] == [[True], [False]]


def test_a_prediction_counts_however_far_it_strays(make_log, make_truth):
    comparison = compare(make_truth([[A]] * 3), make_log([{1: (0.03, 0.04)}, {-1: (0, 0.02)}, {-1: (3, 4)}]))
    score = score_tracking(comparison)
    assert score.seen_errors == pytest.approx([0.05])
    assert score.predicted_errors == pytest.approx([0.02, 5])


def test_gestures_are_paired_one_to_one():
    performed = [(0, 1, "wave"), (1, 2, "wave"), (5, 6, "wave"), (9, 10, "stop"), (15, 16, "bow")]
    said = [
        (2.2, 1, 2, "wave"),
        (6.1, 5, 6, "stop"),
        (9.8, 9, 9.8, "stop"),
        (10.3, 9, 10, "stop"),
        (30, 29, 30, "wave"),
    ]
    announced = [Gesture(t, 0, start, end, label, 1.0, (1,)) for t, start, end, label in said]
    score = score_spotting([TrueGesture(*each) for each in performed], announced, {"wave", "stop"}, 60)
    assert list(zip(score.performed, score.announced, strict=True)) == [
        *[("wave", ""), ("wave", "wave"), ("wave", "stop"), ("stop", "stop"), ("bow", "")],
        *[("", "stop"), ("", "wave")],
    ]
    assert score.delays == pytest.approx([0.2, 0.3])
    assert score.untaught == ("bow",)
