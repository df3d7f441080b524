"""Hide a stretch of a path, and see how each method fills it in (Sage et al., section 3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.baselines import KINEMATIC, PUBLISHED, Baseline, MarkovBaseline, train_markov_baselines
from vlmm_ros.evaluation.experiments.outcome import PRODUCT, Table
from vlmm_ros.evaluation.plots import FAINT, INK, METHOD_COLOURS, style
from vlmm_ros.gestures.forecasting import Forecaster, train_motion
from vlmm_ros.markov.preprocessing import RATE, spline_resample
from vlmm_ros.tracking.tracker import Tracker
from vlmm_ros.tracking.types import Detections, Trajectory

SAMPLES, DRAWN = 50, 8
"""Paths that are sampled from a Markov model for each gap, and those of them that a figure shows."""

CM = 100.0


class Gap(NamedTuple):
    past: Array  # (frames, D)
    hidden: Array  # (steps, D)

    @classmethod
    def of(cls, path: Array, first: int, steps: int) -> "Gap":
        return cls(path[:first], path[first : first + steps])

    def errors(self, forecasts: Array) -> Array:
        """(..., steps) distances in cm of (..., steps, D) positions from the truth."""
        return CM * np.linalg.norm(forecasts - self.hidden, axis=-1)


class Methods:
    """The paper's methods and the product, all trained on the same (frames, D) paths."""

    def __init__(self, paths: Sequence[Array], rng: np.random.Generator) -> None:
        self._rng = rng
        self.markov = train_markov_baselines(paths, rng)
        self._motion = train_motion([_trajectory(path) for path in paths])
        self.all: dict[str, Baseline] = {PRODUCT: self._product, **KINEMATIC, **self.markov}
        self.colours = dict(zip(self.all, METHOD_COLOURS, strict=True))

    def curves(self, gaps: Sequence[Gap]) -> dict[str, Array]:
        """Each method's (steps,) mean error. A Markov model has that of its mean path, and that of its sampled ones."""
        curves = {name: mean_errors(method, gaps) for name, method in self.all.items()}
        for name, method in self.markov.items():
            sampled = [gap.errors(self._sample(method, gap, SAMPLES)) for gap in gaps]
            curves[f"{name}, sampled"] = np.mean(sampled, (0, 1))
        return curves

    def size(self) -> Table:
        automaton = self.markov[PUBLISHED].model.automaton
        lengths = [len(context) for context in automaton.contexts]
        return {PUBLISHED: {"states": len(automaton), "shortest context": min(lengths), "longest": max(lengths)}}

    def draw_paths(self, axes: Axes, gap: Gap, across: str, up: str) -> None:
        """Figures 6a and 10, on two of the axes "step", "x", "y" and "z". Thin lines are samples."""
        shown = [["step", *"xyz"].index(name) for name in (across, up)]

        def points(path: Array, first: int = len(gap.past)) -> Array:
            return np.vstack([first + np.arange(len(path)), path.T])[shown]

        truth = points(np.concatenate(gap), 0)[:, -3 * len(gap.hidden) :]
        axes.plot(*truth, color=FAINT, linewidth=4)
        axes.plot(*points(gap.hidden), ".", color=INK, markersize=4, zorder=9)
        for name, method in self.all.items():
            axes.plot(*points(method(gap.past, len(gap.hidden))), color=self.colours[name], linewidth=1.8)
        for name, method in self.markov.items():
            for path in self._sample(method, gap, DRAWN):
                axes.plot(*points(path), color=self.colours[name], linewidth=0.6, alpha=0.5)
        margins = 0.4 * np.ptp(truth, axis=1) + 1 / CM
        xlim, ylim = zip(truth.min(1) - margins, truth.max(1) + margins, strict=True)
        style(axes, xlabel=across, ylabel=up).set(xlim=xlim, ylim=ylim)

    def draw_errors(self, by_step: Axes, means: Axes, curves: dict[str, Array]) -> None:
        """Figures 6b and 6c. Constant acceleration soon runs off the scale."""
        top = 1.5 * curves["hold"].max() or 1.0
        colours = [self.colours[name.removesuffix(", sampled")] for name in curves]
        for (name, curve), colour in zip(curves.items(), colours, strict=True):
            by_step.plot(1 + np.arange(len(curve)), curve, "-" if name in self.all else ":", color=colour)
        style(by_step, xlabel="steps hidden", ylabel="error, cm").set_ylim(0, top)
        labels = [f"{name}: {curve.mean():.1f}" for name, curve in curves.items()]
        means.barh(labels, [curve.mean() for curve in curves.values()], color=colours)
        style(means, xlabel="mean error, cm").set(xlim=(0, top), ylim=(len(labels) - 0.5, -0.5))

    def _sample(self, method: MarkovBaseline, gap: Gap, paths: int) -> Array:
        return method.sample(gap.past, len(gap.hidden), paths, self._rng)

    def _product(self, past: Array, steps: int) -> Array:
        tracker, forecaster = Tracker(), Forecaster(self._motion)
        for frame, position in enumerate(past):
            if hands := tracker.update(Detections(frame / RATE, position[None], ("right",))):
                (forecast,) = forecaster.update(hands).forecasts
        times = (len(past) + np.arange(steps)) / RATE
        return np.column_stack([np.interp(times, forecast.times, axis) for axis in forecast.positions.T])


def mean_errors(method: Baseline, gaps: Sequence[Gap]) -> Array:
    return np.mean([gap.errors(method(gap.past, len(gap.hidden))) for gap in gaps], 0)


def error_table(columns: dict[str, dict[str, Array]]) -> Table:
    """Mean errors, from the curves of each column."""
    methods = next(iter(columns.values()))
    return {method: {name: float(curves[method].mean()) for name, curves in columns.items()} for method in methods}


def busiest_hand(trajectory: Trajectory) -> Array:
    """(frames, D) positions at `RATE` of the hand that ranges furthest."""
    spread = np.ma.masked_invalid(trajectory.positions).var(0).sum(1)
    return spline_resample(trajectory.times, trajectory.positions[:, spread.filled(-1).argmax()])


def split(
    paths: Sequence[Array], training: int, frames: int, rng: np.random.Generator
) -> tuple[list[Array], list[Array]]:
    """`training` random paths with at least `frames` frames, and the others that have."""
    usable = [path for path in paths if len(path) >= frames and np.isfinite(path).all()]
    if len(usable) <= training:
        raise InputError(
            f"this experiment needs {training + 1} sequences of {frames} steps; the data has {len(usable)}"
        )
    shuffled = [usable[index] for index in rng.permutation(len(usable))]
    return shuffled[:training], shuffled[training:]


def _trajectory(path: Array) -> Trajectory:
    return Trajectory("", "", np.arange(len(path)) / RATE, ("right",), path[:, None])
