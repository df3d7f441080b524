"""Teaching gestures, and naming ready-cut sequences."""

import numpy as np
import pytest

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.classification import Classification, classify
from vlmm_ros.gestures.examples import MAX_GESTURES
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.training import train, train_gestures
from vlmm_ros.tracking.types import Trajectory


def transformed(trajectories, change):
    return [each._replace(positions=change(each.positions)) for each in trajectories]


def named(model, trajectories):
    return [answer.label for answer in classify(model, trajectories)]


def turned(positions, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return positions @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])


@pytest.mark.parametrize(
    "change",
    [lambda p: p + 40, lambda p: 0.7 * p, lambda p: 1.35 * p, lambda p: turned(p, np.radians(20))],
    ids=["elsewhere", "smaller", "larger", "turned"],
)
def test_place_size_and_heading_do_not_matter(taught, actor, change):
    tests = actor.examples(count=2)
    assert named(taught, transformed(tests, change)) == [each.label for each in tests]


@pytest.mark.parametrize("tempo", [0.65, 1.6])
def test_tempo_does_not_matter(taught, actor, tempo):
    tests = actor.examples(count=2)
    assert named(taught, [each._replace(times=each.times / tempo) for each in tests]) == [each.label for each in tests]


def test_the_unit_and_the_order_of_axes_change_nothing(teach, actor):
    examples, tests = actor.examples("circle", "push"), actor.examples("circle", "push", "stoop", count=1)
    expected = classify(teach(examples), tests)
    examples, tests = (transformed(each, lambda p: 1000 * p[..., [2, 0, 1]]) for each in (examples, tests))
    for answer, same in zip(classify(teach(examples), tests), expected, strict=True):
        assert answer[:2] == same[:2]
        assert answer.confidence == pytest.approx(same.confidence, abs=0.02)


@pytest.mark.parametrize("flatten", [lambda p: 500 * p[..., :2], lambda p: p * [1, 1, 0]], ids=["pixels", "constant z"])
def test_flat_examples_train(teach, actor, flatten):
    labels = ["circle", "swipe", "cross"]
    model = teach(transformed(actor.examples(*labels), flatten))
    assert named(model, transformed(actor.examples(*labels, count=1), flatten)) == labels


def test_another_kind_of_input_is_refused(taught, actor):
    with pytest.raises(InputError, match="taught in 3-D, and these hands are 2-D"):
        classify(taught, transformed(actor.examples(count=1), lambda p: p[..., :2]))
    with pytest.raises(InputError, match="taught with depth"):
        classify(taught, transformed(actor.examples(count=1), lambda p: p * [1, 1, 0]))
    with pytest.raises(InputError, match="knows no gestures"):
        classify(Model(), actor.examples(count=1))


def test_an_untaught_gesture_is_none_of_these(taught, actor):
    for answer in classify(taught, [*actor.examples("stoop"), actor.recording(2.0)]):
        assert (answer.label, answer.best in taught.labels, answer.confidence < 0.2) == ("", True, True)


def test_sequences_with_next_to_nothing_get_an_answer(taught, actor):
    whole = actor.recording("push")
    hidden, empty = (
        whole._replace(positions=whole.positions * np.nan),
        Trajectory("", "", whole.times[:0], (), np.empty((0, 0, 3))),
    )
    instant = whole._replace(times=whole.times[:1], positions=whole.positions[:1])
    answers = classify(taught, [hidden, empty, instant])
    assert answers[:2] == [Classification("", "", 0.0)] * 2
    assert answers[2].label == ""


def test_a_lone_hand_and_a_third_hand_are_fine(taught, actor):
    wave, push = actor.recording("wave"), actor.recording("push")
    lone = wave._replace(names=("",), positions=wave.positions[:, 1:])
    crowded = push._replace(names=("", *push.names), positions=np.pad(push.positions, ((0, 0), (1, 0), (0, 0))))
    assert named(taught, [lone, crowded]) == ["wave", "push"]


def test_one_example_and_a_still_hand_train(actor):
    still = Trajectory("a", "still", np.arange(30) / 30, ("right",), np.ones((30, 1, 3)))
    assert train_gestures([still])[1].hands == {"still": 1}
    gestures, report = train_gestures([still, *actor.examples("circle", "push", count=1)])
    assert named(Model(None, gestures), actor.examples("circle", "push", count=1)) == ["circle", "push"]
    assert report.accuracy is None
    assert "  circle has one example; five are advised" in report.lines()
    assert any("no hand moves in still" in line for line in report.lines())


def test_examples_by_either_hand_teach_one_gesture(actor):
    examples = [actor.recording(actor.move("circle", hands=[n % 2]), label="circle") for n in range(5)]
    assert train_gestures(examples)[1].odd == []


def test_the_report_names_hands_confusions_and_odd_examples(actor):
    examples = actor.examples("circle", "swipe", "push")
    examples[0] = actor.recording("swipe", label="circle", sequence="slip")
    examples[-1].positions[:, 0] = np.nan
    _, report = train_gestures(examples)
    assert report.hands == {"circle": 1, "swipe": 1, "push": 2}
    assert report.accuracy == pytest.approx(13 / 14)
    assert report.confusions == {("circle", "swipe"): 1}
    assert "  slip of circle looks like swipe" in report.lines()
    assert "  push-4 of push lacks a hand, and is left out" in report.lines()


def test_the_number_of_hands_can_be_set(teach, actor):
    model = teach(actor.examples("circle", "push"), {"circle": 2, "push": 1})
    assert list(model.automata()) == ["push"]
    assert any(line.startswith("  circle: two hands, coupled HMM") for line in model.describe())
    assert named(model, actor.examples("circle", count=1)) == ["circle"]


def test_a_busy_hand_gets_more_states_than_a_still_one(teach, actor):
    still, busy = teach(actor.examples("wave"), {"wave": 2}).gestures.repertoires[0].bank.outputs
    assert still.shape[0] < busy.shape[0]


def test_one_handed_gestures_remember_more_than_one_symbol(taught):
    assert all(max(map(len, automaton.contexts)) > 1 for automaton in taught.automata().values())


def test_unlabelled_recordings_teach_only_motion(actor):
    model, report = train([actor.recording(*["circle"] * 8)])
    assert (model.labels, model.motion is not None, report.lines()[-1]) == ((), True, "No gestures")


@pytest.mark.parametrize(
    ("spoil", "hands", "message"),
    [
        (lambda e: [], None, "nothing to learn"),
        (lambda e: [e], {"other": 1}, "no example has the label other"),
        (lambda e: [e], {"swipe": 3}, "1 hand or 2"),
        (lambda e: [e._replace(times=e.times * 1000)], None, "the limit is 30 s"),
        (lambda e: [e._replace(label=str(n)) for n in range(MAX_GESTURES + 1)], None, "201 gestures"),
        (lambda e: [e] * 5001, None, "5001 examples"),
        (lambda e: [e._replace(positions=e.positions * np.nan)], None, "no example of swipe shows a hand"),
        (lambda e: [e._replace(names=("",), positions=e.positions[:, 1:])], {"swipe": 2}, "shows two hands"),
        (lambda e: [e, e._replace(positions=e.positions[..., :2])], None, "some examples are 2-D"),
    ],
)
def test_what_cannot_be_learned_is_refused(actor, spoil, hands, message):
    with pytest.raises(InputError, match=message):
        train(spoil(actor.recording("swipe", label="swipe")), hands)
