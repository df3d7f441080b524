import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlmm_ros import messages
from vlmm_ros.errors import InputError
from vlmm_ros.recordings.bags.definitions import build_for_bag as build
from vlmm_ros.recordings.bags.definitions import ros2_types
from vlmm_ros.tracking.types import Detections, Ellipse, Forecast, Forecasts, Gesture, Hand, Hands, Range, State

RANDOM = np.random.default_rng(0).random
HAND = Hand(7, "left", State.MERGED, RANDOM(3), RANDOM(3), RANDOM((3, 3)), 0.25, Range.HELD, Ellipse(1, 2, 4, 3, 0.5))
FORECASTS = Forecasts(2.5, 3, (Forecast(7, np.array([2.75, 3.0]), RANDOM((2, 3)), RANDOM((2, 3, 3))),))


def sent(message):
    types, kind = ros2_types(), message.__msgtype__
    return types.deserialize_cdr(types.serialize_cdr(message, kind), kind)


@pytest.mark.parametrize("drift", [None, RANDOM(3)])
def test_hands_come_back_as_they_went(drift):
    hands = Hands(2.5, 2**63, (HAND, HAND._replace(id=8, name="", state=State.PREDICTED, ellipse=None)), "eye", drift)
    np.testing.assert_equal(messages.read_hands(sent(messages.hands_message(build, hands))), hands)


def test_forecasts_and_gestures_come_back_as_they_went():
    message = messages.predictions_message(build, FORECASTS, "optical")
    np.testing.assert_equal(messages.read_predictions(sent(message)), FORECASTS)
    gesture = Gesture(2.5, 3, 1.25, 2.375, "Größe", 0.75, (7, 8), 0.5)
    assert messages.read_gesture(sent(messages.gesture_message(build, gesture, "optical"))) == gesture


def test_states_and_ranges_are_the_constants_of_the_message():
    for state, known in zip(State, Range, strict=True):
        (hand,) = messages.hands_message(build, Hands(0, 0, (HAND._replace(state=state, range=known),))).hands
        assert (hand.state, hand.range) == (getattr(hand, f"STATE_{state.name}"), getattr(hand, f"RANGE_{known.name}"))


def test_numpy_scalars_do_not_reach_fields_and_flat_hands_get_a_z():
    flat = Hand(np.int64(1), np.str_("a"), State.SEEN, np.ones(2, np.float32), np.ones(2), np.eye(2), np.float32(1))
    message = messages.hands_message(build, Hands(np.float64(1.5), np.int64(1), (flat,)))
    (hand,) = message.hands
    numbers = message.epoch, message.header.stamp.nanosec, hand.id, hand.side, hand.radius, hand.position.x
    assert [type(each) for each in numbers] == [int, int, int, str, float, float]
    assert (hand.position.z, hand.covariance.tolist()) == (0, [1, 0, 0, 0, 1, 0, 0, 0, 0])


@given(sec=st.integers(-(2**31), 2**31 - 1), nanosec=st.integers(0, 10**9 - 1))
def test_a_stamp_comes_out_to_the_nanosecond(sec, nanosec):
    stamp = build("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    assert messages.header_message(build, messages.read_stamp(stamp), "").stamp == stamp


def test_a_stamp_in_milliseconds_is_refused():
    with pytest.raises(InputError, match="in seconds"):
        messages.header_message(build, 1.8e12, "")


def test_a_detection_that_is_not_finite_is_hidden():
    message = messages.detections_message(build, Detections(1.0, np.ones((2, 3)), frame_id="map"))
    message.poses[0].position.y = np.inf
    np.testing.assert_equal(messages.read_detections(sent(message)).positions, [[np.nan] * 3, [1.0] * 3])


@pytest.mark.parametrize(("field", "value"), [("state", 9), ("covariance", np.full(9, np.nan)), ("id", 8)])
def test_malformed_hands_are_refused(field, value):
    message = messages.hands_message(build, Hands(0.0, 0, (HAND, HAND._replace(id=8))))
    setattr(message.hands[0], field, value)
    with pytest.raises(InputError, match="malformed hand"):
        messages.read_hands(message)


@pytest.mark.parametrize(("field", "value"), [("times", [1, 1]), ("positions", [1]), ("covariances", [np.inf] * 18)])
def test_malformed_predictions_are_refused(field, value):
    message = messages.predictions_message(build, FORECASTS, "")
    setattr(message.predictions[0], field, np.array(value, float))
    with pytest.raises(InputError, match="malformed prediction"):
        messages.read_predictions(message)
