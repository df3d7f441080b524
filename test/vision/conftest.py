from collections import Counter

import numpy as np
import pytest

from vlmm_ros.gestures.forecasting import Forecaster
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.figure import Person
from vlmm_ros.simulation.room import Room
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.tracking.hand_tracker import HandTracker, HandTrackerParameters
from vlmm_ros.tracking.types import State

NEAR = 20  # pixels at 320x240: about 0.6 of a hand's length


class Run:
    """A scene tracked with forecasts fed back. `edit` may change each frame on its way."""

    def __init__(self, scene, edit=lambda frame: frame, feedback=True, **parameters):
        self.scene, self.tracker, self.steps = scene, HandTracker(HandTrackerParameters(**parameters)), []
        forecaster, forecasts = Forecaster(), None
        for frame in scene:
            self.steps.append(self.tracker.update(edit(frame), forecasts))
            forecasts = forecaster.update(self.steps[-1]) if feedback else None
        self.ids = {hand.id for step in self.steps for hand in step.hands}

    def pairs(self, true_id, start=0.0, end=np.inf):
        """(true hand, the track on it or None) for each frame in which that hand is visible."""
        pairs = []
        for index, step in enumerate(self.steps):
            true = next(hand for hand in self.scene.truth(index) if hand.id == true_id)
            if true.visible and start <= step.t <= end:
                sighted = [hand for hand in step.hands if hand.state is not State.PREDICTED]
                near = sorted((np.hypot(*(true.pixel - hand.ellipse[:2])), hand.id, hand) for hand in sighted)
                pairs.append((true, near[0][2] if near and near[0][0] < NEAR else None))
        return pairs

    def label(self, true_id, start=0.0, end=np.inf):
        """The id that was most on a true hand, and the share of the frames in which it was."""
        pairs = self.pairs(true_id, start, end)
        [(id_, count)] = Counter(hand.id for _, hand in pairs if hand).most_common(1) or [(None, 0)]
        return id_, count / len(pairs)

    def share(self, true_id, start=0.0, end=np.inf):
        return self.label(true_id, start, end)[1]


@pytest.fixture(scope="session")
def scene():
    """One person who performs some acts, before a small, slow camera."""

    def make(*acts, person=None, room=Room(), **camera):
        camera = Camera(**{"size": (320, 240), "rate": 15, "depth": False, **camera})
        return Scene([Person(acts, **person or {})], room, camera)

    return make


@pytest.fixture(scope="session")
def track():
    return Run
