import numpy as np
import pytest

from vlmm_ros.tracking.overlay import GESTURE_SECONDS, Overlay
from vlmm_ros.tracking.trails import Trails, colour_of
from vlmm_ros.tracking.types import Ellipse, Forecast, Forecasts, Gesture, Hand, Hands, State
from vlmm_ros.vision.frame import Frame, Intrinsics, Picture

BLACK = Frame(0.0, Picture(np.zeros((240, 320, 3), np.uint8)), intrinsics=Intrinsics(320, 240, 100, 100, 160, 120))


def hands(t, x=0.0, state=State.SEEN, epoch=0, id_=1):
    ellipse = Ellipse(160 + 100 * x, 120, 12, 8, 0)
    hand = Hand(id_, "left", state, np.array([x, 0, 1]), np.zeros(3), 1e-4 * np.eye(3), 0.02, ellipse=ellipse)
    return Hands(t, epoch, (hand,))


def downward(epoch=0, variance=0.01):
    steps = np.linspace(0, 1, 11)
    positions = np.stack([0.5 * steps, 0.8 * steps, 1 + 0 * steps], axis=1)
    return Forecasts(0.0, epoch, (Forecast(1, steps, positions, np.tile(variance * np.eye(3), (11, 1, 1))),))


def test_a_hand_is_drawn_in_its_colour_on_a_copy():
    image = Overlay().draw(BLACK, hands(0, id_=3))
    assert image[128, 160, ::-1] == pytest.approx(colour_of(3), rel=0.3)
    assert not BLACK.picture.pixels.any()


def test_a_predicted_trail_has_gaps_and_a_seen_one_has_none():
    overlay = Overlay()
    for step in range(21):
        image = overlay.draw(BLACK, hands(step / 30, step / 10 - 1, State.SEEN if step <= 10 else State.PREDICTED))
    drawn = image[120].any(axis=1)
    assert drawn[62:158].all()
    assert 0.2 < drawn[162:240].mean() < 0.8


@pytest.mark.parametrize(("mirrored", "u"), [(False, 210), (True, 110)])
def test_the_forecast_of_a_hidden_hand_is_drawn_inside_its_uncertainty(mirrored, u):
    seen = Overlay(mirrored).draw(BLACK, hands(0), downward())
    assert seen[200, u].max() > 150 > seen[215, u].max() == 0
    image = Overlay(mirrored).draw(BLACK, hands(0, state=State.PREDICTED), downward())
    assert image[200, u].max() > 150 > image[215, u].max() > 0
    assert not image[235, u].any()


def test_a_forecast_of_another_epoch_is_left_out_and_a_wild_one_is_survived():
    plain = Overlay().draw(BLACK, hands(0))
    assert np.array_equal(Overlay().draw(BLACK, hands(0), downward(epoch=1)), plain)
    assert Overlay().draw(BLACK, hands(0, state=State.PREDICTED), downward(variance=1e30))[5, 5].any()


def test_the_mask_tints_and_a_gesture_stays_for_a_while():
    overlay, mask, nobody = Overlay(), np.zeros((24, 32), np.uint8), Hands(0.0, 0, ())
    mask[20:] = 255
    image = overlay.draw(BLACK, nobody, gestures=[Gesture(0.0, 0, 0, 0, "wave", 0.9, (1,))], mask=mask)
    assert image[200:, :, 1].all()
    assert not image[100:200].any()
    assert overlay.draw(BLACK, nobody._replace(t=1.0)).any()
    assert not overlay.draw(BLACK, nobody._replace(t=GESTURE_SECONDS)).any()


def test_trails_forget_the_old_the_ended_and_other_epochs():
    trails = Trails(1.0)
    for step in range(100):
        trails.update(hands(step / 10))
    assert [(seen, len(points)) for seen, points in trails.stretches(1)] == [(True, 11)]
    trails.update(hands(10, epoch=1))
    assert trails.stretches(1) == []
    trails.update(hands(10.1, epoch=1))
    trails.update(hands(10.2, epoch=1, id_=2))
    assert trails.stretches(1) == []
