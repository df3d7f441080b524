"""Figures for the report and the demo. They need no display, and hold no text of the user's."""

import io
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.comparison import compares_pixels, paired_points
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.evaluation.tracking import Occlusion
from vlmm_ros.evaluation.truth import Truth
from vlmm_ros.tracking.trails import colour_of

INK, FAINT, SHADE = "#1d2733", "#c3cad4", "#e9edf2"
METHOD_COLOURS = ("#0b62d6", "#6b7684", "#d98a00", "#c8442f", "#2f9470", "#8a56c2")
"""For the product, and then the baselines in their usual order."""

PLOTTED_SECONDS = 120.0
"""Beyond this a plot of tracks would be a blur, so it shows the start."""

_MOST_TRACKS = 200


def plot_tracks(
    logs: Mapping[str, TrackLog], truth: Truth | None = None, occlusions: Sequence[Occlusion] = ()
) -> Figure:
    """The first two coordinates of each track against time, in a colour for each id, under each of the titles."""
    height = 0.5 + 3 * len(logs)
    # Fixed, since an automatic layout would take as long again as the drawing.
    margins = {"left": 0.075, "right": 0.99, "top": 1 - 0.35 / height, "bottom": 0.5 / height, "hspace": 0.28}
    figure = Figure(figsize=(10, height))
    grid = figure.subplots(2 * len(logs), 1, sharex=True, gridspec_kw=margins).reshape(-1, 2)
    origin = min(log.times[0] for log in logs.values())
    for pair, (title, log) in zip(grid, logs.items(), strict=True):
        in_pixels = compares_pixels(truth, log) if truth else log.range_is_assumed
        true_points, points = paired_points(truth, log) if truth else (None, log.pixels if in_pixels else log.positions)
        pair[0].set_title(title, loc="left", color=INK, fontweight="bold", fontsize=11)
        for axis, axes in enumerate(pair):
            style(axes, ylabel=("u, px", "v, px")[axis] if in_pixels else "xy"[axis])
            for _, start, end in occlusions:
                if start - origin < PLOTTED_SECONDS:
                    axes.axvspan(start - origin, end - origin, color=SHADE, linewidth=0)
            if truth and true_points is not None:
                for rows in truth.rows_by_hand()[:_MOST_TRACKS]:
                    rows = rows[np.abs(truth.times[rows] - origin - PLOTTED_SECONDS / 2) <= PLOTTED_SECONDS / 2]
                    axes.plot(truth.times[rows] - origin, true_points[rows, axis], color=FAINT, linewidth=4)
            _draw_tracks(axes, log, log.times - origin, points[:, axis])
    grid[-1, -1].set_xlabel("seconds", color=INK)
    keys: dict[str, Artist] = {
        "a colour for each id": Line2D([], [], color=INK),
        "predicted": Line2D([], [], color=INK, linestyle=":"),
    }
    keys |= {"truth": Line2D([], [], color=FAINT, linewidth=4)} if truth else {}
    keys |= {"occlusion": Patch(color=SHADE)} if occlusions else {}
    grid[0, 0].legend(keys.values(), keys, loc="lower right", bbox_to_anchor=(1, 1), ncol=4, frameon=False, borderpad=0)
    return figure


def plot_forecast_errors(horizons: Sequence[float], errors: Mapping[str, Sequence[float]], unit: str) -> Figure:
    """Mean error against horizon. The first method is the product."""
    figure = Figure(figsize=(6.4, 3.6), constrained_layout=True)
    axes = style(figure.subplots(), xlabel="seconds hidden", ylabel=f"mean error, {unit}")
    for index, ((method, curve), colour) in enumerate(zip(errors.items(), METHOD_COLOURS, strict=False)):
        axes.plot(horizons, curve, color=colour, label=method, linewidth=1.4 if index else 2.8, zorder=9 - index)
    # Constant acceleration soon runs far off, and would flatten all the others.
    worst = sorted(max(curve) for curve in errors.values())
    axes.set(
        xlim=(0, horizons[-1]), ylim=(0, max(1.6 * worst[len(worst) // 2], 1.1 * max(next(iter(errors.values())))) or 1)
    )
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    return figure


def as_svg(figure: Figure) -> str:
    """The same figure always gives the same text."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "vlmm"}):
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def _draw_tracks(axes: Axes, log: TrackLog, times: Array, values: Array) -> None:
    early = np.flatnonzero((times[log.frames] <= PLOTTED_SECONDS) & (log.tracks < _MOST_TRACKS))
    for track in np.unique(log.tracks[early]):
        rows = early[log.tracks[early] == track]
        t, predicted = times[log.frames[rows]], log.predicted[rows]
        colour = np.array(colour_of(log.ids[track])) / 300  # darkened, for a white page
        joined = np.convolve(predicted, (1, 1, 1))[1:-1] > 0
        axes.plot(t, np.where(predicted, np.nan, values[rows]), color=colour, linewidth=1.4)
        axes.plot(t, np.where(joined, values[rows], np.nan), color=colour, linewidth=1.6, linestyle=":")


def style(axes: Axes, **labels: str) -> Axes:
    axes.set(**labels)
    axes.grid(color=SHADE, axis="y")
    axes.set_axisbelow(True)
    axes.tick_params(color=FAINT, labelcolor=INK, labelsize=9)
    for side, spine in axes.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=FAINT)
    return axes
