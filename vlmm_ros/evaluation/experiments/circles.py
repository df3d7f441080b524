"""Sage et al., experiments 1 to 3 (figures 6 to 8): a circling hand is hidden for 25 steps."""

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.baselines import PUBLISHED, MarkovBaseline
from vlmm_ros.evaluation.experiments import movements
from vlmm_ros.evaluation.experiments.gaps import Gap, Methods, busiest_hand, error_table, mean_errors, split
from vlmm_ros.evaluation.experiments.outcome import Outcome, panels
from vlmm_ros.tracking.types import Trajectory

TRAINING, HELD_OUT = 7, 20
FIRST_HIDDEN, STEPS = (37, 64, 6), 25
EARLY = (2, 3, 6, 12)
"""Steps from which the hand is hidden, to see for how long the start matters."""


def run(rng: np.random.Generator, data: list[Trajectory] | None = None) -> Outcome:
    paths = [busiest_hand(each) for each in data or movements.circles(TRAINING + HELD_OUT, rng)]
    training, held_out = split(paths, TRAINING, max(FIRST_HIDDEN) + STEPS, rng)
    methods = Methods(training, rng)
    # The paper's three experiments start uniformly; it learned the start afterwards.
    learned = methods.markov[PUBLISHED]
    methods.all[PUBLISHED] = methods.markov[PUBLISHED] = uniform = MarkovBaseline(learned.model.with_uniform_start())

    def columns(paths: list[Array]) -> dict[str, dict[str, Array]]:
        gaps = {f"from step {first}": [Gap.of(path, first, STEPS) for path in paths] for first in FIRST_HIDDEN}
        # A real recording may not have begun to circle by then.
        gaps["halfway"] = [Gap.of(path, len(path) // 2, STEPS) for path in paths]
        return {name: methods.curves(each) for name, each in gaps.items()}

    unseen = columns(held_out)
    figure, grid = panels(len(unseen), 3)
    for (name, curves), first, row in zip(unseen.items(), (*FIRST_HIDDEN, len(held_out[0]) // 2), grid, strict=True):
        methods.draw_paths(row[0], Gap.of(held_out[0], first, STEPS), "x", "y")
        methods.draw_errors(row[1], row[2], curves)
        row[0].set_title(f"hidden {name}: one path", loc="left", fontsize=10)
        row[1].set_title(f"all {len(held_out)} held-out paths", loc="left", fontsize=10)
    starts = {
        name: {
            f"from step {first}": float(mean_errors(method, [Gap.of(path, first, STEPS) for path in held_out]).mean())
            for first in EARLY
        }
        for name, method in (("uniform start", uniform), ("learned start", learned))
    }
    tables = {
        "Model": methods.size(),
        "Mean error on the training paths, as in the paper, cm": error_table(columns(training)),
        "Mean error on held-out paths, cm": error_table(unseen),
        "The VLMM's start and early occlusions, held out, cm": starts,
    }
    return Outcome(tables, {"occlusions": figure})
