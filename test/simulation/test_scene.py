from itertools import groupby

import numpy as np
import pytest

from vlmm_ros.errors import InputError
from vlmm_ros.simulation.acts import GESTURES, cross, gesture, hold, leave, rest
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.figure import SKIN_TONES, Person
from vlmm_ros.simulation.room import PILLAR_RANGE, Room
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.simulation.scripts import DEMO_GESTURES, demo_scene, teaching_examples, with_pauses
from vlmm_ros.vision import geometry

SMALL = (320, 240)
WAVING = with_pauses(gesture("wave_both"), pause=0.2)


def around(image, pixel):
    u, v = np.rint(pixel).astype(int)
    return image[v - 2 : v + 3, u - 2 : u + 3]


def measured_range(frame, pixel):
    values = around(frame.depth.values, pixel)
    return np.median(values[values > 0]) * frame.depth.metres_per_unit


def test_a_seed_fixes_every_pixel_whatever_the_order_of_asking():
    first, again, other = (Scene([Person(WAVING)], camera=Camera(SMALL), seed=seed) for seed in (1, 1, 2))
    again.frame(7)
    assert np.array_equal(first.frame(30).picture.pixels, again.frame(30).picture.pixels)
    assert np.array_equal(first.frame(30).depth.values, again.frame(30).depth.values)
    assert not np.array_equal(first.frame(30).picture.pixels, other.frame(30).picture.pixels)


@pytest.mark.parametrize(
    ("room", "camera"),
    [
        (Room(), Camera(SMALL)),
        (Room(), Camera((240, 320), mirrored=True)),
        (Room(), Camera(SMALL, pan=8, shake=1, gives_pose=True)),
        (Room(table_top=True), Camera((426, 240), rate=20)),
    ],
)
def test_the_truth_agrees_with_the_colour_and_depth_images(room, camera):
    scene = Scene([Person(WAVING, "brown", sleeves=False)], room, camera)
    frame = scene.frame(25)
    for hand in scene.truth(25):
        colour = around(frame.picture.pixels, hand.pixel).mean(axis=(0, 1))
        assert colour == pytest.approx(SKIN_TONES["brown"], abs=20)
        lifted = geometry.Camera.of(frame, camera.mirrored).lift(*hand.pixel, measured_range(frame, hand.pixel))
        assert lifted == pytest.approx(hand.position, abs=0.015)
    assert 0.02 < (frame.depth.values == 0).mean() < 0.15


def test_the_demo_hides_each_hand_four_times_for_about_25_frames():
    scene = demo_scene(camera=Camera(SMALL))
    hidden = np.isnan(scene.trajectory().positions[..., 0])
    for hand in range(2):
        lengths = [len(list(run)) for is_hidden, run in groupby(hidden[:, hand]) if is_hidden]
        assert lengths == pytest.approx([26] * 4, abs=2)
        middle = hidden[:, hand].argmax() + 13
        pixel = scene.truth(middle)[hand].pixel
        assert measured_range(scene.frame(middle), pixel) == pytest.approx(PILLAR_RANGE, abs=0.02)
    assert tuple(each.label for each in scene.gestures) == DEMO_GESTURES
    assert sum(len(each.positions) for each in scene.detections()) == (~hidden).sum()


def test_hands_cross_hold_still_and_leave():
    def positions(act):
        return Scene([Person((act,))]).trajectory().positions

    apart = np.subtract(*positions(cross())[..., 0].T)
    assert apart[0] > 0.2 > -0.2 > apart.min()
    assert np.ptp(positions(hold(5))[30:-30, 1], axis=0).max() < 0.04
    assert np.isnan(positions(leave())[35]).all()


def test_a_scene_may_have_no_hand_one_or_four():
    assert Scene([], seconds=1, camera=Camera(SMALL)).frame(3).picture.size == SMALL
    assert Scene([], seconds=1).truth(0) == ()
    assert [hand.name for hand in Scene([Person(WAVING, sides=("right",))]).truth(0)] == ["right"]
    pair = Scene([Person(WAVING, place=(-0.5, 0, 1.9)), Person((rest(),), place=(0.5, 0, 1.9))])
    assert [(hand.id, hand.visible) for hand in pair.truth(50)] == [(0, True), (1, True), (2, True), (3, True)]


def test_cast_and_exposure_scale_the_channels():
    def brightness(**faults):
        camera = Camera(SMALL, rate=4, **faults)
        return Scene([], camera=camera, seconds=5).frame(15).picture.pixels.mean(axis=(0, 1))

    assert brightness(cast=(0.7, 1.0, 0.9)) / brightness() == pytest.approx((0.7, 1.0, 0.9), abs=0.01)
    assert brightness(exposure_swing=1) / brightness() == pytest.approx([0.5] * 3, abs=0.01)


@pytest.mark.parametrize("label", GESTURES)
def test_examples_vary_and_move_the_hands_that_the_gesture_uses(label):
    examples = teaching_examples([label])
    assert len({len(each.times) for each in examples}) > 1
    for each in examples:
        moved = np.ptp(each.positions, axis=0).max(axis=1) > 0.1
        assert moved.tolist() == [side in GESTURES[label].sides for side in each.names]


@pytest.mark.parametrize(
    "make", [lambda: gesture("bow"), lambda: Person(WAVING, "green"), lambda: Camera(pan=80), lambda: Camera(rate=0)]
)
def test_what_cannot_be_simulated_is_refused(make):
    with pytest.raises(InputError):
        make()
