"""What training and forecasting cost on large inputs, which no peer does alike."""

import os
from collections.abc import Iterator
from pathlib import Path

import inputs
import numpy as np
from measure import Bench, Row, seconds_each

from vlmm_ros.gestures.forecasting import Forecaster
from vlmm_ros.gestures.model import Model
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.tracking.tracker import Tracker

SEED = 8102
MINUTE = 60 * inputs.RATE  # frames


def training(bench: Bench) -> Iterator[Row]:
    vocabulary = inputs.Vocabulary(40, np.random.default_rng(SEED))
    add_examples(bench.scratch / "forty.csv", vocabulary.examples(200))
    yield _row(
        "Training 40 classes of five examples, s", bench.vlmm("train", "forty.csv", "-o", "forty.npz").seconds, 10
    )

    add_examples(bench.scratch / "hour.csv", [inputs.trajectory(vocabulary.stream(60 * MINUTE))])
    usage = bench.vlmm("train", "hour.csv", "-o", "hour.npz")
    yield _row("Training on an hour of two hands, s", usage.seconds, 60)
    yield _row("Its peak memory, MiB", usage.mebibytes, 1024)

    forecaster = Forecaster(Model.load(bench.scratch / "hour.npz").motion)
    hands = list(map(Tracker().update, inputs.detections(vocabulary.stream(6 * MINUTE), named=True)))
    seconds_each(forecaster.update, hands[:-MINUTE])  # fills the memory of the hands' own past
    yield _row(
        "Forecasting with that model, ms a hand a frame", 500 * seconds_each(forecaster.update, hands[-MINUTE:]), 0.25
    )


def day(_: Bench) -> Iterator[Row]:
    """A day of anonymous detections, in which the hands leave for ten seconds every five minutes."""
    vocabulary, pipeline, frames = inputs.Vocabulary(40, np.random.default_rng(SEED)), Pipeline(), 5 * MINUTE
    for visit in range(24 * 12):
        positions = vocabulary.stream(frames)
        positions[-10 * inputs.RATE :] = np.nan
        for detections in inputs.detections(positions, named=False, first=visit * frames):
            pipeline.update(detections)
        if (hours := (visit + 1) / 12) in (1, 24):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            yield _row(f"Memory after {hours:.0f} h, MiB", pages * os.sysconf("SC_PAGE_SIZE") / 2**20, "flat")


def _row(work: str, measured: float, target: object) -> Row:
    return {"Work": work, "Measured": measured, "At most": target}
