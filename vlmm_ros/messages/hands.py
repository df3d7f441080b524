"""Detections, hands, forecasts and gestures. Messages are 3-D, so 2-D data gets a z of 0."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.messages.basics import (
    Build,
    Message,
    header_message,
    point_message,
    pose_message,
    read_point,
    read_stamp,
    time_message,
)
from vlmm_ros.tracking.types import Detections, Ellipse, Forecast, Forecasts, Gesture, Hand, Hands, Range, State

# In the order of the constants in Hand.msg.
STATES = (State.SEEN, State.MERGED, State.PREDICTED)
RANGES = (Range.MEASURED, Range.HELD, Range.ASSUMED)

Choice = TypeVar("Choice")


def detections_message(build: Build, detections: Detections) -> Message:
    """A PoseArray of the rows that are not hidden."""
    poses = [pose_message(build, row) for row in detections.positions if np.isfinite(row).all()]
    header = header_message(build, detections.t, detections.frame_id)
    return build("geometry_msgs/PoseArray", header=header, poses=poses)


def read_detections(message: Message) -> Detections:
    """From a PoseArray. A pose that is not finite becomes a hidden row."""
    positions = np.array([read_point(pose.position) for pose in message.poses], float).reshape(-1, 3)
    positions[~np.isfinite(positions).all(axis=1)] = np.nan
    return Detections(read_stamp(message.header.stamp), positions, frame_id=message.header.frame_id)


def hands_message(build: Build, hands: Hands) -> Message:
    return build(
        "vlmm_ros/HandArray",
        header=header_message(build, hands.t, hands.frame_id),
        epoch=int(hands.epoch),
        hands=[_hand_message(build, hand) for hand in hands.hands],
        drift=point_message(build, (0, 0) if hands.drift is None else hands.drift, "geometry_msgs/Vector3"),
    )


def _hand_message(build: Build, hand: Hand) -> Message:
    return build(
        "vlmm_ros/Hand",
        id=int(hand.id),
        side=str(hand.name),
        state=STATES.index(hand.state),
        range=RANGES.index(hand.range),
        position=point_message(build, hand.position),
        velocity=point_message(build, hand.velocity, "geometry_msgs/Vector3"),
        covariance=_flat(hand.covariance, spatial_axes=2),
        radius=float(hand.radius),
        in_image=hand.ellipse is not None,
        **dict(zip(Ellipse._fields, map(float, hand.ellipse or ()), strict=False)),
    )


def read_hands(message: Message) -> Hands:
    hands = tuple(map(_read_hand, message.hands))
    if len({hand.id for hand in hands}) < len(hands):
        raise InputError("malformed hands: two have the same id")
    drift = np.array(read_point(message.drift))
    if not np.isfinite(drift).all():
        raise InputError("malformed hands: their drift is not finite")
    header = message.header
    return Hands(read_stamp(header.stamp), message.epoch, hands, header.frame_id, drift if drift.any() else None)


def _read_hand(message: Message) -> Hand:
    numbers = np.concatenate([read_point(message.position), read_point(message.velocity), message.covariance])
    if not np.isfinite(numbers).all():
        raise InputError(f"malformed hand {message.id}: its position, velocity or covariance is not finite")
    return Hand(
        id=message.id,
        name=message.side,
        state=_constant(STATES, message.state, "state"),
        position=numbers[:3],
        velocity=numbers[3:6],
        covariance=numbers[6:].reshape(3, 3),
        radius=message.radius,
        range=_constant(RANGES, message.range, "range"),
        ellipse=Ellipse(*(getattr(message, name) for name in Ellipse._fields)) if message.in_image else None,
    )


def predictions_message(build: Build, forecasts: Forecasts, frame_id: str) -> Message:
    predictions = [
        build(
            "vlmm_ros/Prediction",
            id=int(forecast.id),
            times=np.asarray(forecast.times, float) - forecasts.t,
            positions=_flat(forecast.positions, spatial_axes=1),
            covariances=_flat(forecast.covariances, spatial_axes=2),
        )
        for forecast in forecasts.forecasts
    ]
    header = header_message(build, forecasts.t, frame_id)
    return build("vlmm_ros/PredictionArray", header=header, epoch=int(forecasts.epoch), predictions=predictions)


def read_predictions(message: Message) -> Forecasts:
    t = read_stamp(message.header.stamp)
    return Forecasts(t, message.epoch, tuple(_read_prediction(each, t) for each in message.predictions))


def _read_prediction(message: Message, t: float) -> Forecast:
    steps = len(message.times)
    if not steps or (len(message.positions), len(message.covariances)) != (3 * steps, 9 * steps):
        raise InputError(f"malformed prediction {message.id}: it needs 3 positions and 9 covariances for each time")
    numbers = np.concatenate([message.times, message.positions, message.covariances])
    ahead, positions, covariances = numbers[:steps], numbers[steps : 4 * steps], numbers[4 * steps :]
    if not (np.isfinite(numbers).all() and (ahead[1:] > ahead[:-1]).all()):
        raise InputError(f"malformed prediction {message.id}: its numbers must be finite and its times must rise")
    return Forecast(message.id, t + ahead, positions.reshape(-1, 3), covariances.reshape(-1, 3, 3))


def gesture_message(build: Build, gesture: Gesture, frame_id: str) -> Message:
    return build(
        "vlmm_ros/Gesture",
        header=header_message(build, gesture.t, frame_id),
        epoch=int(gesture.epoch),
        label=str(gesture.label),
        confidence=float(gesture.confidence),
        progress=float(gesture.progress),
        start=time_message(build, gesture.start),
        end=time_message(build, gesture.end),
        ids=np.array(gesture.ids, np.uint32),
    )


def read_gesture(message: Message) -> Gesture:
    t, start, end = map(read_stamp, (message.header.stamp, message.start, message.end))
    ids = tuple(map(int, message.ids))
    return Gesture(t, message.epoch, start, end, message.label, message.confidence, ids, message.progress)


def _flat(values: Array, spatial_axes: int) -> Array:
    """As a flat float64 array, with its last axes filled to three coordinates."""
    if values.shape[-1] < 3:
        values = np.pad(values, [(0, 0)] * (values.ndim - spatial_axes) + [(0, 3 - values.shape[-1])] * spatial_axes)
    return np.asarray(values, float).ravel()


def _constant(choices: Sequence[Choice], number: int, field: str) -> Choice:
    if number >= len(choices):
        raise InputError(f"malformed hand: its {field} is {number}, which is none of the constants in Hand.msg")
    return choices[number]
