"""Gestures in an unsegmented stream."""

import numpy as np
import pytest

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.spotting import Spotter, SpottingParameters
from vlmm_ros.tracking.types import Ellipse, Range, Spotted, Trajectory


@pytest.fixture
def spot(taught, frames):
    """The events of both kinds in a recording or a list of frames."""

    def run(stream, model=taught, **parameters):
        spotters = [Spotter(model.gestures, hands, SpottingParameters(**parameters)) for hands in (1, 2)]
        stream = frames(stream) if isinstance(stream, Trajectory) else stream
        return [gesture for hands in stream for each in spotters for gesture in each.update(hands).gestures]

    return run


def labels(events):
    return [event.label for event in events]


def changed(frames, change):
    return [hands._replace(hands=tuple(map(change, hands.hands))) for hands in frames]


def test_each_performance_is_one_event_from_one_stage(taught, actor, frames, both_stages):
    spotted = both_stages(taught, frames(actor.recording(0.5, "wave_both", 0.7, "wave", 0.7, "push", 0.7)))
    one, two = ([(g.label, g.ids) for frame in stage for g in frame.gestures] for stage in zip(*spotted, strict=True))
    assert one == [("wave", (1,))]
    assert two == [("wave_both", (0, 1)), ("push", (0, 1))]


def test_nothing_is_recognised_until_taught(actor, frames, both_stages):
    assert set(both_stages(None, frames(actor.recording("swipe", 0.5)))) == {(Spotted(), Spotted())}


def test_an_event_says_when_and_comes_promptly(spot, actor):
    [event] = spot(actor.recording(2.0, actor.move("circle", 1.6), 2.0))
    assert (event.start, event.end) == pytest.approx((2.0, 3.6), abs=0.3)
    assert event.end <= event.t <= 3.6 + 0.3
    assert 0.9 < event.confidence <= event.progress == 1


@pytest.mark.parametrize("label", ["circle", "push", "wave"])
def test_back_to_back_repetitions_each_count(spot, actor, label):
    assert labels(spot(actor.recording(0.5, label, label, label, 1.0))) == [label] * 3


@pytest.mark.parametrize("label", ["wave", "wave_both"])
def test_a_wave_that_keeps_going_fires_once_and_early(spot, actor, label):
    [event] = spot(actor.recording(1.0, actor.move(label, 8.0), 1.0))
    assert event.label == label
    assert event.t - 1.0 <= 1.5


def test_a_candidate_advances_and_then_ends(taught, actor, frames):
    spotter = Spotter(taught.gestures, 1, SpottingParameters())
    candidates = [spotter.update(hands).candidate for hands in frames(actor.recording(1.0, "circle", 2.0))]
    progress = [each.progress for each in candidates if each and each.label == "circle"]
    assert progress[0] < 0.5 < 0.8 < max(progress) < 1
    assert not any(candidates[:30] + candidates[-30:])


@pytest.mark.parametrize("known", [("wave",), ("push",), ("wave", "circle", "push")])
def test_other_movement_is_silent_even_with_one_gesture_taught(spot, teach, actor, known):
    wander = np.cumsum(np.cumsum(actor.rng.normal(0, 0.002, (200, 2, 3)), 0), 0)
    wander = 0.25 * np.sin(wander * 2)
    recording = actor.recording(0.5, "stoop", 0.5, "swipe", 0.5, known[0], 1.0, wander)
    assert labels(spot(recording, teach(actor.examples(*known)))) == [known[0]]


def test_half_a_gesture_is_none(spot, actor):
    out = actor.move("push", 1.5)[:23]
    assert spot(actor.recording(0.5, out, out[-1:].repeat(90, 0))) == []


def test_min_confidence_holds_events_back(spot, actor):
    assert spot(actor.recording(0.5, "swipe", 1.0), min_confidence=1.0) == []


@pytest.mark.parametrize(("label", "hidden"), [("circle", [1]), ("cross", [0]), ("cross", [0, 1])])
def test_a_hidden_hand_is_missing_data(spot, actor, label, hidden):
    recording = actor.recording(1.0, label, 1.0)
    recording.positions[48:60, hidden] = np.nan
    assert labels(spot(recording)) == [label]


def test_a_wave_is_not_two_handed_because_the_other_hand_is_hidden(spot, actor):
    recording = actor.recording(1.0, "wave", 1.0)
    recording.positions[35:, 0] = np.nan
    assert labels(spot(recording)) == ["wave"]


def test_a_gesture_may_end_as_the_hand_leaves(spot, actor, frames):
    stream = frames(actor.recording(1.0, actor.move("circle", 1.6), 1.0))
    [event] = spot(stream[:78] + [hands._replace(hands=()) for hands in stream[78:]])
    assert (event.label, event.ids) == ("circle", (1,))


def test_the_other_hand_may_copy_or_mirror(spot, actor):
    mirrored, copied = actor.move("circle", hands=[0]), actor.move("circle")[:, ::-1]
    events = spot(actor.recording(0.5, mirrored, 1.0, copied, 1.0))
    assert [(event.label, event.ids) for event in events] == [("circle", (0,))] * 2


def test_a_mirror_image_that_is_another_gesture_stays_that_one(spot, teach, actor):
    model = teach(actor.examples("swipe", "inward"))
    recording = actor.recording(0.5, actor.move("swipe")[:, ::-1], 1.0, actor.move("inward")[:, ::-1], 1.0)
    assert labels(spot(recording, model)) == ["swipe", "inward"]


@pytest.mark.parametrize("names", [("", ""), ("B", "A")])
def test_hands_without_sides_are_told_apart_even_when_they_cross(spot, actor, names):
    recording = actor.recording(0.5, "cross", "cross", 1.0)
    events = spot(recording._replace(names=names, positions=recording.positions[:, ::-1]))
    assert [(event.label, event.ids) for event in events] == [("cross", (1, 0))] * 2


@pytest.mark.parametrize("names", [("left", "right") * 2, ("",) * 4])
def test_two_people_side_by_side_are_paired(spot, actor, names):
    first, second = (actor.recording(0.5, actor.move(label, 1.6), 1.0) for label in ("push", "cross"))
    beside = second.positions - second.positions[0].mean(0) + first.positions[0].mean(0) + [0.7, 0, 0]
    positions = np.stack([first.positions[:, 0], beside[:, 1], beside[:, 0], first.positions[:, 1]], axis=1)
    events = spot(first._replace(names=names, positions=positions))
    assert sorted((event.label, event.ids) for event in events) == [("cross", (2, 1)), ("push", (0, 3))]


@pytest.mark.parametrize(("rate", "jitter"), [(15, 0.0), (30, 0.012), (60, 0.0)])
def test_the_camera_rate_does_not_matter(spot, actor, rate, jitter):
    recording = actor.recording(0.5, "circle", 0.5, "wave", 0.5, "push", 1.0)
    times = np.arange(0, recording.times[-1], 1 / rate)
    times += actor.rng.uniform(-jitter, jitter, len(times))
    positions = np.apply_along_axis(lambda axis: np.interp(times, recording.times, axis), 0, recording.positions)
    assert labels(spot(recording._replace(times=times + 1.7e9, positions=positions))) == ["circle", "wave", "push"]


def test_a_new_epoch_forgets_the_gesture_under_way(spot, actor, frames):
    recording = actor.recording(1.0, actor.move("circle", 1.6), 1.0)
    [event] = spot(frames(recording)[:54] + frames(recording, epoch=1)[54:] + frames(recording, epoch=2))
    assert event.epoch == 2


def test_a_pan_makes_no_gesture(spot, actor, frames):
    pan = actor.move("swipe")[:, [1, 1]]
    stream = frames(actor.recording(0.5, pan, 1.0))
    assert spot(stream) != []
    assert spot([hands._replace(drift=hands.hands[0].position - stream[0].hands[0].position) for hands in stream]) == []


def test_gestures_taught_with_depth_refuse_hands_without(taught, actor, frames):
    flat = changed(frames(actor.recording(0.5)), lambda hand: hand._replace(range=Range.ASSUMED))
    spotter = Spotter(taught.gestures, 1, SpottingParameters())
    with pytest.raises(InputError, match="taught with depth"):
        spotter.update(flat[0])
    assert spotter.update(flat[1]) == Spotted()  # so that the stage goes on forecasting


def test_gestures_taught_without_depth_work_with_it(spot, teach, actor, frames):
    flat = [e._replace(positions=0.5 * e.positions / e.positions[..., 2:]) for e in actor.examples("circle", "cross")]
    seen = changed(
        frames(actor.recording(0.5, "cross", "circle", 1.0)), lambda h: h._replace(ellipse=Ellipse(*[1] * 5))
    )
    assert labels(spot(seen, teach(flat))) == ["cross", "circle"]
