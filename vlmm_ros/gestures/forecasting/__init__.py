"""Where each hand will be for the next second: the VLMM's long memory, backing off to its automaton."""

from vlmm_ros.gestures.forecasting.forecaster import Forecaster, ForecastParameters
from vlmm_ros.gestures.forecasting.motion import MotionModel
from vlmm_ros.gestures.forecasting.training import train_motion

__all__ = ["ForecastParameters", "Forecaster", "MotionModel", "train_motion"]
