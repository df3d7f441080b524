"""All that is measured on one input. Scores are kept raw, so that those of many inputs pool exactly."""

from dataclasses import dataclass

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.spotting import SpottingScore
from vlmm_ros.evaluation.staging import ForecastScore
from vlmm_ros.evaluation.tracking import TrackingScore


@dataclass(frozen=True)
class TruthScore:
    """One recording against the truth about its hands."""

    unit: str
    tolerance: float
    with_feedback: TrackingScore
    without_feedback: TrackingScore
    kept: Array  # (occlusions, 2) bool: with and without feedback


@dataclass(frozen=True)
class StagedScore:
    """One epoch of one recording, with stretches hidden."""

    unit: str
    against_truth: bool  # otherwise, against where the tracker saw the hands
    forecasts: ForecastScore
    kept: Array  # (occlusions, 2) bool: with and without feedback. Empty where there is truth to use instead


@dataclass(frozen=True)
class Scores:
    frames: int
    seconds: float
    tracks: int
    announced: tuple[str, ...]  # the label of each gesture
    truth: tuple[TruthScore, ...]
    staged: tuple[StagedScore, ...]
    spotting: tuple[SpottingScore, ...]
    stages: tuple[str, ...]
    cpu_seconds: Array  # (stages,)
    plot: str  # SVG of the first recording's tracks
    warnings: tuple[str, ...] = ()
