"""Runs experiments by name, and writes results.json and their figures."""

import json
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.experiments.outcome import Outcome
from vlmm_ros.files import replacing
from vlmm_ros.recordings.trajectories import read_trajectories
from vlmm_ros.tracking.types import Trajectory

RESULTS = "results.json"

LONGEST = 600.0
"""Seconds in one sequence of `--data`. The papers' last under ten."""


def run(name: str, folder: Path, seed: int, data: Path | None = None) -> Outcome:
    """Run the module `name` of this package. What `folder` holds of other experiments stays."""
    results = _earlier(folder / RESULTS)
    # Each has a stream of its own, so its results do not depend on which others are run.
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    experiment = import_module(f"{__package__}.{name.replace('-', '_')}")
    outcome: Outcome = experiment.run(rng, _read(data)) if data else experiment.run(rng)

    key = f"{name}-{data.stem}" if data else name
    figures = {f"{key}-{suffix}.png": figure for suffix, figure in outcome.figures.items()}
    for file, figure in figures.items():
        with replacing(folder / file) as scratch:
            figure.savefig(scratch, dpi=110)
    results[key] = {"seed": seed, "data": data and data.name, "tables": outcome.tables, "figures": list(figures)}
    with replacing(folder / RESULTS) as scratch:
        scratch.write_text(json.dumps({"experiments": results}, indent=2) + "\n", encoding="utf-8")
    return outcome


def _read(path: Path) -> list[Trajectory]:
    trajectories = read_trajectories(path)
    for each in trajectories:
        if each.times[-1] - each.times[0] > LONGEST:
            raise InputError(
                f"{path}: sequence {each.sequence} lasts over {LONGEST:g} s; cut it, and give t in seconds"
            )
    return trajectories


def _earlier(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())["experiments"]) if path.exists() else {}
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} holds something else and would be overwritten; give -o another folder") from error
