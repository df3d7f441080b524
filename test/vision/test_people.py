"""The camera tracker on people, as they come."""

import numpy as np
import pytest

from vlmm_ros.simulation.acts import cross, gesture, hold, leave, rest, touch_face, wave
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.figure import SKIN_TONES, Person
from vlmm_ros.simulation.room import Room
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.simulation.scripts import occlusion_scene
from vlmm_ros.tracking.types import State

LEFT, RIGHT = 0, 1
SMALL = Camera(size=(320, 240), rate=15, depth=False)


@pytest.mark.parametrize("skin", SKIN_TONES)
def test_both_hands_are_tracked_and_named_among_skin_coloured_furniture(scene, track, skin):
    run = track(scene(gesture("wave_both"), person={"skin": skin}))
    assert len(run.ids) == 2
    for side in (LEFT, RIGHT):
        assert run.share(side, start=0.5) > 0.9
        assert all(hand.name == true.name for true, hand in run.pairs(side, start=0.5) if hand)


def test_a_bare_arm_gives_its_hand_and_not_its_middle(scene, track):
    pairs = track(scene(wave(), person={"sleeves": False})).pairs(RIGHT)
    errors = [np.hypot(*(true.pixel - hand.ellipse[:2])) if hand else np.inf for true, hand in pairs]
    assert np.median(errors) < 6  # the middle of the forearm is 40 pixels away


def test_a_person_whose_hands_are_out_of_sight_has_none(scene, track):
    assert not track(scene(wave(), gesture("spread"), person={"sides": ()})).ids


def test_an_empty_room_has_no_hands(track):
    assert not track(Scene([], camera=SMALL, seconds=2)).ids


@pytest.mark.parametrize("depth", [False, True])
def test_one_hand_is_one_track_even_over_the_face(scene, track, depth):
    run = track(scene(wave(1), touch_face(), rest(0.5), person={"sides": ("right",)}, depth=depth))
    assert len(run.ids) == 1
    assert run.share(RIGHT) > 0.85
    states = {hand.state for _, hand in run.pairs(RIGHT) if hand}
    assert states == ({State.SEEN} if depth else {State.SEEN, State.MERGED})


@pytest.mark.parametrize("sleeves", [True, False])
def test_hands_that_cross_merge_and_keep_their_labels(scene, track, sleeves):
    run = track(scene(rest(0.3), gesture("spread"), cross(), rest(0.7), person={"sleeves": sleeves}, rate=30))
    assert any([hand.state for hand in step.hands] == [State.MERGED] * 2 for step in run.steps)
    for side in (LEFT, RIGHT):
        assert run.share(side, start=1) > 0.8
        true, hand = run.pairs(side)[-1]
        assert (hand.id, hand.name) == (run.label(side, end=2)[0], true.name)


def test_hands_that_leave_are_ended_and_found_again(scene, track):
    run = track(scene(wave(1), leave(6), rest(0.7)))
    assert any(not step.hands for step in run.steps)
    assert all(run.pairs(side)[-1][1].name == name for side, name in enumerate(("left", "right")))


def test_a_hand_that_holds_still_for_a_minute_stays(scene, track):
    run = track(scene(wave(1), hold(62), rate=4))
    assert run.share(RIGHT, start=4, end=62) == 1


def test_hands_that_have_never_moved_are_found(scene, track):
    still = scene(rest(1))
    picture = still.frame(0).picture
    run = track(still, lambda frame: type(frame)(frame.t, picture))
    assert [len(step.hands) for step in run.steps] == [2] * len(still)
    assert run.share(LEFT) == run.share(RIGHT) == 1


@pytest.mark.parametrize("sleeves", [True, False])
def test_a_table_top_needs_no_face(scene, track, sleeves):
    run = track(scene(gesture("wave_both"), person={"sleeves": sleeves}, room=Room(table_top=True)))
    assert min(run.share(side, start=0.7) for side in (LEFT, RIGHT)) > 0.8
    assert {hand.name for hand in run.steps[-1].hands} == {""}


@pytest.mark.parametrize("max_hands", [1, 4])
def test_two_people_have_as_many_hands_as_are_allowed(track, max_hands):
    people = [Person((gesture("wave_both"),), skin, place=(x, 0, 1.9)) for skin, x in (("light", -0.5), ("brown", 0.5))]
    run = track(Scene(people, Room(skin_coloured=False), SMALL), max_hands=max_hands)
    assert max(len(step.hands) for step in run.steps) == max_hands
    assert sum(run.share(hand, start=0.7) > 0.8 for hand in range(4)) == max_hands


@pytest.mark.parametrize("feedback", [True, False])
def test_labels_survive_the_pillar_only_with_feedback(track, feedback):
    run = track(occlusion_scene(camera=Camera(size=(320, 240))), feedback=feedback)
    kept = [run.pairs(side)[-1][1].id == run.label(side, 1, 3)[0] for side in (LEFT, RIGHT)]
    assert all(kept) == feedback
    hidden = [hand for step in run.steps for hand in step.hands if hand.state is State.PREDICTED]
    assert len(hidden) > 30
    assert len({hand.ellipse.u for hand in hidden}) > 20  # the hypothesis moves on while it is hidden
