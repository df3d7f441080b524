"""Every command from start to exit, on an input of the usual size and on one ten times as long."""

import sys
from collections.abc import Iterator
from pathlib import Path

import inputs
import numpy as np
from measure import Bench, Row

from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.simulation.export import write_video_and_bag
from vlmm_ros.vision.frame import Frame, Picture

SEED = 8103
FRAMES = 10 * inputs.RATE
DECODE = "import cv2, sys; video = cv2.VideoCapture(sys.argv[1]); all(iter(lambda: video.read()[0], False))"

# What is run, and its usual input. {} stands for the folder of the inputs of one size.
SCALED = {
    "track {}/video.mp4 -o out": "10 s, VGA",
    "track {}/video.mp4 --video -o out": "10 s, VGA",
    "track {}/bag -o out": "10 s, VGA JPEG",
    "train {}/examples.csv -o {}/model.npz": "8 classes of 5",
    "track {}/hands.csv --model 1/model.npz -o out": "1 min, two hands",
    "classify {}/examples.csv --model 1/model.npz -o out/labels.csv": "40 sequences",
    "teach wave {}/video.mp4 -o {}/taught.csv": "10 s, VGA",
    "evaluate {}/bag -o {}/report": "10 s, VGA JPEG",
    "calibrate {}/video.mp4 -o {}/skin.npz": "10 s, VGA",
    "inspect {}/bag": "10 s, VGA JPEG",
}
FIXED = ("--help", "simulate -o scene", "experiments -o papers")


def commands(bench: Bench) -> Iterator[Row]:
    for times in 1, 10:
        _write_inputs(bench.scratch / str(times), times, bench.video)
    decoding = (bench.process(sys.executable, "-c", DECODE, f"{times}/video.mp4") for times in (1, 10))
    yield _row("Decoding alone, for comparison", "10 s, VGA", *decoding)
    for line, usual in SCALED.items():
        usages = (bench.vlmm(*line.replace("{}", str(times)).split()) for times in (1, 10))
        yield _row(f"`{line.replace('{}/', '').replace('1/', '').split(' -o')[0]}`", usual, *usages)
    for line in FIXED:
        yield _row(f"`{line.split(' -o')[0]}`", "", bench.vlmm(*line.split()), ("", ""))


def _write_inputs(folder: Path, times: int, video: Path | None) -> None:
    vocabulary = inputs.Vocabulary(8, np.random.default_rng(SEED))
    add_examples(folder / "examples.csv", vocabulary.examples(40 * times))
    add_examples(folder / "hands.csv", [inputs.trajectory(vocabulary.stream(6 * FRAMES * times))])
    images = inputs.images((640, 480), FRAMES, video)
    forth_and_back = [*images, *images[::-1]]
    frames = (Frame(n / inputs.RATE, Picture(forth_and_back[n % (2 * FRAMES)])) for n in range(FRAMES * times))
    write_video_and_bag(frames, folder / "video.mp4", folder / "bag")


def _row(command: str, usual: str, once: tuple, tenfold: tuple) -> Row:
    return dict(
        zip(("Command", "Input", "s", "MiB", "10 x: s", "10 x: MiB"), (command, usual, *once, *tenfold), strict=True)
    )
