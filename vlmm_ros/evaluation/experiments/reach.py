"""Sage et al., experiment 4 (figure 10): a hand is hidden while it turns round at the end of a reach."""

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.baselines import Baseline
from vlmm_ros.evaluation.experiments import movements
from vlmm_ros.evaluation.experiments.gaps import Gap, Methods, busiest_hand, error_table, split
from vlmm_ros.evaluation.experiments.outcome import Outcome, panels
from vlmm_ros.tracking.types import Trajectory

TRAINING, HELD_OUT = 17, 30
STASIS = 0.005  # m
STEPS = 21
LEAD_IN = 5
"""Steps that are seen at least, before the gap."""

TURNED = 0.1
"""A path has turned round if it ends this share of its reach short of its farthest point."""


def run(rng: np.random.Generator, data: list[Trajectory] | None = None) -> Outcome:
    paths = [without_stasis(busiest_hand(each)) for each in data or movements.reaches(TRAINING + HELD_OUT, rng)]
    training, held_out = split(paths, TRAINING, LEAD_IN + STEPS, rng)
    methods = Methods(training, rng)
    gaps = [_across_reversal(path) for path in held_out]
    curves = methods.curves(gaps)

    figure, (row,) = panels(1, 3)
    methods.draw_paths(row[0], gaps[0], "step", "xyz"[np.ptp(held_out[0], axis=0).argmax()])
    methods.draw_errors(row[1], row[2], curves)
    row[0].set_title("one path", loc="left", fontsize=10)
    row[1].set_title(f"all {len(held_out)} held-out paths", loc="left", fontsize=10)

    reversals = [gap for gap in gaps if _turns(gap.past, gap.hidden)]
    errors = {"training paths": methods.curves([_across_reversal(path) for path in training]), "held out": curves}
    tables = {
        "Model": methods.size(),
        "Mean error, cm": error_table(errors),
        "Held-out reversals": {
            name: {"foreseen": _foreseen(method, reversals), "of": len(reversals)}
            for name, method in methods.all.items()
        },
    }
    return Outcome(tables, {"occlusions": figure})


def without_stasis(path: Array) -> Array:
    """The positions that lie at least `STASIS` from the last one kept."""
    kept = [path[0]]
    for position in path:
        if np.linalg.norm(position - kept[-1]) >= STASIS:
            kept.append(position)
    return np.array(kept)


def _across_reversal(path: Array) -> Gap:
    """Centred on the farthest point, as nearly as the path's ends allow."""
    farthest = np.linalg.norm(path - path[0], axis=1).argmax()
    return Gap.of(path, int(np.clip(farthest - STEPS // 2, LEAD_IN, len(path) - STEPS)), STEPS)


def _turns(past: Array, future: Array) -> bool:
    reach = np.linalg.norm(future - past[0], axis=1)
    return bool(reach[-1] < (1 - TURNED) * reach.max())


def _foreseen(method: Baseline, gaps: list[Gap]) -> int:
    return sum(_turns(gap.past, method(gap.past, STEPS)) for gap in gaps)
