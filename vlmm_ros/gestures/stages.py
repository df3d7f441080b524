"""The two stages that follow the tracker.

They run as separate processes and share nothing but the hands. Each follows all taught gestures, and so comes to the
same view of who did what, but announces only its own kind: one performance is one event across both.
"""

from dataclasses import dataclass

from vlmm_ros.gestures.forecasting import Forecaster, ForecastParameters
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.spotting import Spotter, SpottingParameters
from vlmm_ros.tracking.types import Forecasts, Hands, Spotted

__all__ = ["GestureRecognizer", "RecognizerParameters", "SpottingParameters", "TwoHandClassifier"]


@dataclass(frozen=True)
class RecognizerParameters(SpottingParameters, ForecastParameters):
    """The recogniser spots gestures and forecasts."""


class GestureRecognizer:
    """Forecasts every hand, and announces one-handed gestures."""

    def __init__(self, model: Model | None = None, parameters: RecognizerParameters | None = None) -> None:
        parameters = parameters or RecognizerParameters()
        self._forecaster = Forecaster(model.motion if model else None, parameters)
        self._spotter = _spotter(model, 1, parameters)

    def update(self, hands: Hands) -> tuple[Forecasts, Spotted]:
        return self._forecaster.update(hands), self._spotter.update(hands) if self._spotter else Spotted()


class TwoHandClassifier:
    """Announces two-handed gestures."""

    def __init__(self, model: Model | None = None, parameters: SpottingParameters | None = None) -> None:
        self._spotter = _spotter(model, 2, parameters or SpottingParameters())

    def update(self, hands: Hands) -> Spotted:
        return self._spotter.update(hands) if self._spotter else Spotted()


def _spotter(model: Model | None, hands: int, parameters: SpottingParameters) -> Spotter | None:
    if model and model.gestures and any(each.hands == hands for each in model.gestures.repertoires):
        return Spotter(model.gestures, hands, parameters)
    return None
