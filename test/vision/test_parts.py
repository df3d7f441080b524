"""Colour, faces, blobs and the camera's motion, each by itself."""

import cv2
import numpy as np
import pytest

from vlmm_ros.simulation.acts import rest
from vlmm_ros.simulation.figure import SKIN_TONES
from vlmm_ros.tracking.hypotheses import Person
from vlmm_ros.vision import colour
from vlmm_ros.vision.adaptation import EVEN, SkinColour
from vlmm_ros.vision.arms import Arm
from vlmm_ros.vision.blobs import hand_blob
from vlmm_ros.vision.egomotion import Egomotion, carried
from vlmm_ros.vision.faces import find_faces
from vlmm_ros.vision.geometry import intrinsics_for
from vlmm_ros.vision.heads import Head
from vlmm_ros.vision.skin import SkinModel, fit_for_any_light

NOT_SKIN = [(200, 60, 40), (60, 160, 60), (128, 128, 128), (0, 0, 0)]


def planes(colours):
    return colour.log_yuv(np.uint8([list(colours)]))


def test_the_default_table_knows_every_tone_from_other_colours():
    model = SkinModel.load()
    assert model.probability(planes(SKIN_TONES.values())).min() > 180
    assert model.probability(planes(NOT_SKIN)).max() < 90


def test_a_table_fitted_for_any_light_allows_for_exposure():
    model = fit_for_any_light(np.array([SKIN_TONES["olive"], *NOT_SKIN]), np.arange(5) == 0, np.full(5, 10))
    assert model.probability(planes(np.outer([0.4, 1, 1.3], SKIN_TONES["olive"]))).min() > 200
    assert model.probability(planes(NOT_SKIN)).max() < 50


def test_adaptation_prefers_this_person_and_cannot_learn_what_is_never_skin():
    person, wood, green = colour.cells(planes([SKIN_TONES["dark"], SKIN_TONES["light"], NOT_SKIN[1]]))[0]
    adapted = SkinColour(SkinModel.load())
    for _ in range(50):
        adapted.learn(np.array([person, green]), np.array([wood, green]), rate=0.3)
    odds = adapted.log_odds.take([person, wood, green])
    assert odds[0] > EVEN > odds[1:].max()


@pytest.mark.parametrize("skin", ["very_dark", "very_light"])
@pytest.mark.parametrize("distance", [0.8, 1.3, 2.0])
def test_a_face_is_found_with_its_width(scene, skin, distance):
    yuv = colour.log_yuv(
        scene(rest(1), person={"skin": skin, "place": (0, 0, distance)}).frame(0).picture.bgr((160, 120))
    )
    face, pixels_per_metre = find_faces(yuv, SkinModel.load().probability(yuv))[0], 125 / (distance - 0.04)
    assert np.hypot(face.u - 79.5, face.v - (59.5 - 0.18 * pixels_per_metre)) < 0.3 * face.width
    assert face.width == pytest.approx(0.15 * pixels_per_metre, rel=0.2)


def test_a_blob_is_the_ellipse_of_the_pixels_joined_to_its_palm():
    skin = cv2.ellipse(np.zeros((120, 160), np.uint8), (80, 60), (18, 9), 30, 0, 360, (255,), cv2.FILLED)
    skin[85:88, 68:71] = 255  # near, but not joined
    blob = hand_blob(skin, Arm(78 + 62j, 1, width=32), [])
    assert blob.centre == pytest.approx(80 + 60j, abs=0.3)
    assert blob.axes() == pytest.approx((18, 9, np.radians(30)), rel=0.08)
    assert not blob.shared


def test_hands_that_overlap_share_pixels():
    skin = cv2.ellipse(np.zeros((120, 160), np.uint8), (80, 60), (16, 8), 0, 0, 360, (255,), cv2.FILLED)
    one, other = (hand_blob(skin, Arm(u + 60j, -1j, width=20), [160 - u + 60j]) for u in (75, 85))
    assert one.shared == other.shared is True
    assert one.centre.real < 80 < one.centre.real + one.axes()[0]
    assert other.centre.real == pytest.approx(160 - one.centre.real, abs=0.3)


def test_a_turn_is_measured_and_exposure_is_not_one(scene):
    panning = scene(rest(1), pan=20)
    first, second = (colour.log_yuv(panning.frame(index).picture.bgr((160, 120)))[0] for index in (0, 1))
    lens, egomotion = intrinsics_for((160, 120), panning.camera.intrinsics), Egomotion(first)
    assert egomotion.turn(first - 9, lens) is None
    step = carried(egomotion.turn(second, lens), 80 + 60j) - (80 + 60j)
    assert step == pytest.approx(-lens.fx * panning.camera.rotation(1 / 15)[0, 2], abs=0.15)


def test_turns_too_slight_to_report_add_up(scene):
    first = colour.log_yuv(scene(rest(1)).frame(0).picture.bgr((160, 120)))[0]
    lens, egomotion, place = intrinsics_for((160, 120)), Egomotion(first), 80 + 60j
    for step in range(1, 41):
        crept = cv2.warpAffine(
            first, np.array([[1, 0, step / 8], [0, 1, 0]]), (160, 120), borderMode=cv2.BORDER_REFLECT
        )
        if (turn := egomotion.turn(crept, lens)) is not None:
            place = carried(turn, place)
    assert place == pytest.approx(85 + 60j, abs=0.75)


@pytest.mark.parametrize("head", [Head(40 + 25j, 20.0, 5.0, 0.0), None], ids=["beside a face", "alone"])
def test_one_large_blurred_hand_starts_one_track(head):
    skin = cv2.line(np.zeros((120, 160), np.uint8), (75, 60), (105, 80), (255,), 30)
    person = Person(head, width=20.0)
    for step in range(10):
        arms = person.find(step / 30, (step - 1) / 30, np.array([skin, skin // 2]), {})
        assert sum(arm is not None for arm in arms) == 1
