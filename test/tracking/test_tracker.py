import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlmm_ros.errors import InputError
from vlmm_ros.tracking.clock import Tick
from vlmm_ros.tracking.pairing import pair_up
from vlmm_ros.tracking.roster import MAX_TRACKS
from vlmm_ros.tracking.tracker import Tracker
from vlmm_ros.tracking.types import Detections, Ellipse, Forecast, Forecasts, Range, Sighting, State
from vlmm_ros.tracking.uncertainty import fuse, radii_of, radius_of

NOTHING = np.empty((0, 2))
HIDDEN = np.full((1, 2), np.nan)


def circle(frame, centre=(0, 0)):
    return np.array([[0.2 * np.cos(frame / 8), 0.2 * np.sin(frame / 8)]]) + centre


def circled(unit=1.0, identities=None):
    """A tracker that has watched one hand for frames 0 to 59."""
    tracker = Tracker()
    for frame in range(60):
        tracker.update(Detections(frame / 30, unit * circle(frame), identities))
    return tracker


def forecast(t, position, epoch=0, seconds=1.0):
    path = Forecast(1, np.array([t, t + seconds]), np.array(position, float), np.tile(1e-4 * np.eye(2), (2, 1, 1)))
    return Forecasts(t, epoch, (path,))


def test_ids_do_not_depend_on_the_order_of_detections_and_positions_are_as_given():
    centres, results = np.array([(n % 5, n // 5) for n in range(20)]), []
    for seed in 0, 1:
        tracker, rng = Tracker(), np.random.default_rng(seed)
        for frame in range(40):
            hands = tracker.update(Detections(frame / 30, rng.permutation(circle(frame, centres))))
        results.append({hand.id: tuple(hand.position) for hand in hands.hands})
    assert results[0] == results[1]
    assert set(results[0].values()) == set(map(tuple, circle(39, centres)))


@pytest.mark.parametrize("unit", [1e-3, 1, 1000])
@pytest.mark.parametrize(("centre", "id_"), [((0, 0), 1), ((2, 0), 2)], ids=["returns", "stranger"])
def test_a_hand_that_is_plainly_someone_elses_gets_a_new_id(unit, centre, id_):
    tracker = circled(unit)
    for frame in range(60, 85):
        tracker.update(Detections(frame / 30, NOTHING))
    hands = tracker.update(Detections(85 / 30, unit * circle(85, centre))).hands
    assert [hand.id for hand in hands if hand.state is State.SEEN] == [id_]


@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_still_hand_that_starts_to_move_keeps_its_id(noise):
    tracker, rng = Tracker(), np.random.default_rng(0)
    for frame in range(100):
        position = circle(max(frame, 60)) + rng.normal(0, noise, 2)
        assert [hand.id for hand in tracker.update(Detections(frame / 30, position)).hands] == [1]


def test_a_track_that_has_left_ends_and_a_flicker_ends_sooner():
    tracker = circled()
    tracker.update(Detections(2.0, np.r_[circle(60), [[5, 5]]]))
    alive = {t: [hand.id for hand in tracker.update(Detections(t, NOTHING)).hands] for t in (2.1, 2.4, 3.4, 3.6)}
    assert alive == {2.1: [1, 2], 2.4: [1], 3.4: [1], 3.6: []}


def test_a_hand_reported_twice_starts_one_track():
    assert len(Tracker().update(Detections(0.0, np.ones((2, 3)))).hands) == 1


def test_a_given_identity_lives_while_it_is_listed():
    tracker = circled(identities=("left",))
    for t in 3.0, 100.0, 101.0:
        (hand,) = tracker.update(Detections(t, HIDDEN, ("left",))).hands
        assert (hand.id, hand.name, hand.state) == (1, "left", State.PREDICTED)
    assert tracker.update(Detections(102.0, np.full((1, 2), 50.0), ("left",))).hands[0].id == 1
    assert [len(tracker.update(Detections(t, NOTHING, ())).hands) for t in (103.0, 104.0)] == [1, 0]


def test_numbers_given_as_identities_stay_the_ids():
    hands = Tracker().update(Detections(0.0, np.eye(3), ("7", "0", "x"), ("left", "right", ""))).hands
    assert {(hand.id, hand.name) for hand in hands} == {(7, "left"), (0, "right"), (1, "")}


def test_a_hidden_hand_follows_its_forecast_at_the_frames_stamp_until_that_expires():
    tracker, sent = circled(), forecast(2.0, [[0, 0], [1, 0]], seconds=0.5)
    (hand,) = tracker.update(Detections(2.25, NOTHING), sent).hands
    assert np.r_[hand.position, hand.velocity, hand.radius] == pytest.approx([0.5, 0, 2, 0, 0.0215], abs=1e-3)
    assert tracker.update(Detections(2.6, NOTHING), sent).hands[0].radius > 0.05


@pytest.mark.parametrize(
    "sent",
    [
        forecast(2.0, [[5, 5], [5, 5]], epoch=1),
        forecast(9.0, [[5, 5], [5, 5]]),
        forecast(2.0, [[5, 5], [np.nan, 5]]),
        forecast(2.0, [[5, 5, 5], [5, 5, 5]]),
        forecast(2.0, [[5, 5], [5, 5]], seconds=0.0),
        Forecasts(2.0, 0, (Forecast(1, np.empty(0), np.empty((0, 2)), np.empty((0, 2, 2))),)),
    ],
    ids=["other epoch", "from the future", "nan", "other dimension", "no duration", "empty"],
)
def test_forecasts_that_do_not_apply_are_ignored(sent):
    hidden = Detections(2.0, NOTHING)
    np.testing.assert_array_equal(*(circled().update(hidden, each).hands[0].position for each in (sent, None)))


def test_a_straggler_is_dropped_and_a_jump_back_resets():
    tracker = circled()
    assert tracker.update(Detections(1.8, circle(0))) is None
    hands = tracker.update(Detections(0.0, np.ones((1, 2))))
    assert (hands.epoch, [hand.id for hand in hands.hands]) == (1, [1])


@pytest.mark.parametrize(
    "bad",
    [
        Detections(2.0, np.ones(2)),
        Detections(2.0, np.ones((1, 3))),
        Detections(2.0, np.ones((MAX_TRACKS + 1, 2))),
        Detections(2.0, np.ones((2, 2)), ("a", "a")),
        Detections(2.0, np.ones((2, 2)), names=("a",)),
    ],
)
def test_bad_detections_are_refused_and_change_nothing(bad):
    tracker = circled()
    with pytest.raises(InputError):
        tracker.update(bad)
    assert [hand.id for hand in tracker.update(Detections(2.0, circle(60))).hands] == [1]


@given(st.lists(st.tuples(st.floats(-1, 3), st.lists(st.tuples(st.floats(), st.floats()), max_size=3)), max_size=12))
def test_any_numbers_give_finite_hands_with_distinct_ids(frames):
    tracker, t = Tracker(), 0.0
    for step, positions in frames:
        if hands := tracker.update(Detections(t := t + step / 5, np.array(positions))):
            assert len({hand.id for hand in hands.hands}) == len(hands.hands)
            assert all(np.isfinite([*hand.position, *hand.velocity, hand.radius]).all() for hand in hands.hands)


@pytest.mark.parametrize("seed", range(2))
def test_hands_that_flicker_as_they_return_each_keep_one_track(seed):
    rng, tracker, forecasts = np.random.default_rng(seed), Tracker(), None
    for frame in range(400):
        positions = rng.normal(0, 0.05, (4, 2)) + circle(frame, 0.1 * np.eye(4, 2))
        positions = positions[rng.random(4) < (0.4 if frame % 25 > 8 else 0.02)]
        hands = tracker.update(Detections(frame / 30, positions), forecasts)
        paths = [forecast(hands.t, [hand.position] * 2).forecasts[0]._replace(id=hand.id) for hand in hands.hands]
        forecasts = Forecasts(hands.t, 0, tuple(paths))
        reported = [tuple(hand.position) for hand in hands.hands if hand.state is State.SEEN]
        assert sorted(reported) == sorted(map(tuple, positions))


def test_sightings_carry_what_the_camera_knows_and_respect_the_cap():
    tracker, ellipse = Tracker(least_reach=0.35), Ellipse(1, 2, 3, 4, 0)
    sightings = [Sighting(np.array([x, 0.0]), 1e-4 * np.eye(2), ellipse, Range.HELD, may_start=x > 0) for x in range(4)]
    assert tracker.advance(0.0) is Tick.NEXT
    assert tracker.observe(sightings, max_tracks=2) == [None, 1, 2, None]
    tracker.advance(0.03)
    assert tracker.observe([sightings[1]._replace(track=2, merged=True)]) == [2]
    tracker.rename(2, "left")
    said = [(hand.state, hand.name, hand.range, hand.ellipse) for hand in tracker.hands().hands]
    assert said == [(State.PREDICTED, "", Range.HELD, ellipse), (State.MERGED, "left", Range.HELD, ellipse)]


def test_a_merged_hand_lives_on_and_stays_with_its_blob():
    tracker, blob = Tracker(least_reach=0.35), Sighting(np.zeros(2), 1e-4 * np.eye(2), track=1)
    for frame in range(200):
        tracker.advance(frame / 30)
        tracker.observe([blob._replace(merged=frame > 0, position=np.array([frame / 200, 0]))])
    tracker.advance(200 / 30)
    assert tracker.expected()[0].position == pytest.approx([1, 0], abs=0.03)


@pytest.mark.parametrize("variances", [(1, 1), (1, 1, 1), (9, 1), (9, 1, 0)])
def test_the_radius_holds_nine_tenths_of_a_gaussian(variances):
    points = np.random.default_rng(0).normal(0, np.sqrt(variances), (100_000, len(variances)))
    covariance = np.diag(np.array(variances, float))
    assert radius_of(covariance) == pytest.approx(np.quantile(np.linalg.norm(points, axis=1), 0.9), rel=0.02)
    assert radii_of(covariance[None]) == pytest.approx([radius_of(covariance)])


def test_fusing_weighs_by_precision():
    mean, covariance = fuse(np.zeros(2), np.diag([1.0, 3]), np.full(2, 4.0), np.eye(2))
    assert np.r_[mean, covariance.diagonal()] == pytest.approx([2, 3, 0.5, 0.75])


def test_hands_that_move_alike_are_paired_even_in_mirror_image():
    a, b, c = np.random.default_rng(0).normal(size=(3, 3, 100))
    assert pair_up({1: a, 2: b, 3: c, 4: -b[:, 40:], 5: a[::-1]}, {}) == {1: 5, 5: 1, 2: 4, 4: 2}
