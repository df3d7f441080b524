"""The two stages that follow the tracker."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from vlmm_ros.gestures import features
from vlmm_ros.gestures.classification import name
from vlmm_ros.gestures.forecasting import Forecaster, ForecastParameters
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.resampling import Resampler, Sample
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.types import Forecasts, Gesture, Hands, Spotted


@dataclass(frozen=True)
class SpottingParameters(Parameters):
    min_confidence: float = parameter(0.5, "Least probability at which a gesture is announced.", (0.0, 1.0))


@dataclass(frozen=True)
class RecognizerParameters(SpottingParameters, ForecastParameters):
    """The recogniser spots gestures and forecasts."""


class _Spotter:
    """Classifies the movement between two pauses."""

    def __init__(self, model: Model | None, parameters: SpottingParameters, hands: int) -> None:
        self._vocabulary, self._least = model.gestures if model else None, parameters.min_confidence
        repertoires = self._vocabulary.repertoires if self._vocabulary else ()
        self._labels = {label for each in repertoires if each.hands == hands for label in each.labels}
        self._resampler = Resampler(features.RATE)
        self._samples: deque[Sample] = deque(maxlen=200)

    def update(self, hands: Hands) -> Spotted:
        if not (self._vocabulary and self._labels and hands.hands):
            return Spotted()
        self._samples.extend(self._resampler.update(hands))
        ids = tuple(hand.id for hand in sorted(hands.hands, key=lambda hand: hand.name))
        hidden = hands.hands[0].position * np.nan
        path = np.array([[sample.positions.get(id_, hidden) for id_ in ids] for sample in self._samples])
        moving = features.speeds(path) > 0.015 * self._vocabulary.unit
        if moving[-8:].any() or moving.sum() < 8:
            return Spotted()
        start, answer = self._samples[moving.argmax()].t, name(self._vocabulary, path)
        if answer.confidence >= self._least or not moving[-45:].any():
            self._samples.clear()
        if answer.confidence < self._least or answer.best not in self._labels:
            return Spotted()
        return Spotted((Gesture(hands.t, hands.epoch, start, hands.t - 0.25, answer.best, answer.confidence, ids),))


class GestureRecognizer:
    """Forecasts every hand, and announces one-handed gestures."""

    def __init__(self, model: Model | None = None, parameters: RecognizerParameters | None = None) -> None:
        parameters = parameters or RecognizerParameters()
        self._forecaster = Forecaster(model.motion if model else None, parameters)
        self._spotter = _Spotter(model, parameters, hands=1)

    def update(self, hands: Hands) -> tuple[Forecasts, Spotted]:
        return self._forecaster.update(hands), self._spotter.update(hands)


class TwoHandClassifier:
    """Announces two-handed gestures."""

    def __init__(self, model: Model | None = None, parameters: SpottingParameters | None = None) -> None:
        self._spotter = _Spotter(model, parameters or SpottingParameters(), hands=2)

    def update(self, hands: Hands) -> Spotted:
        return self._spotter.update(hands)
