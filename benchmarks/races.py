"""The product beside its peers, on the same inputs. Each race yields a row for a small and for a large input."""

from collections.abc import Iterator
from functools import cache

import inputs
import numpy as np
from measure import Bench, Row, seconds_each

from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.stages import GestureRecognizer, TwoHandClassifier
from vlmm_ros.gestures.training import train
from vlmm_ros.markov import em
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.coupled import CoupledHMM
from vlmm_ros.markov.forecast import rollout_table
from vlmm_ros.markov.hmm import random_start
from vlmm_ros.markov.prior import Prior
from vlmm_ros.markov.suffix_tree import Growth
from vlmm_ros.markov.vlmm import train_alphabet, train_vlmm
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.tracking.hand_tracker import HandTracker
from vlmm_ros.tracking.tracker import Tracker
from vlmm_ros.vision.frame import Frame, Picture

SEED = 8101
PASSES = 3  # over a few seconds of video; each side is given its best, which leaves out late imports


def tracker(bench: Bench) -> Iterator[Row]:
    for size in (640, 480), (1920, 1080):
        images = inputs.images(size, 180, bench.video)
        frames = [Frame(number / inputs.RATE, Picture(image)) for number, image in enumerate(images)]
        peer, name = bench.peer("vision", "mediapipe", images=images, passes=PASSES), "{} x {}".format(*size)
        tracking = min(seconds_each(HandTracker().update, frames) for _ in range(PASSES))
        yield _row(f"Tracker, {name} frame", tracking, "MediaPipe Hands", peer, 10)
        everything = min(seconds_each(Pipeline(_taught(20, flat=True)[1]).update, frames) for _ in range(PASSES))
        yield _row(f"Tracker, forecasts and 20 gestures, {name} frame", everything, "MediaPipe Hands", peer, 5)


def restarts(bench: Bench) -> Iterator[Row]:
    rng, count, iterations = np.random.default_rng(SEED), 50, 20
    for states, frames in (3, 60), (4, 240):
        vocabulary = inputs.Vocabulary(2, rng)
        sequences = [vocabulary.perform(1, frames).reshape(frames, 6) for _ in range(5)]

        def fit(states: int, sequences: list[np.ndarray] = sequences) -> None:
            batch, prior = Sequences.shared(sequences), Prior.pooled(sequences)
            halves = slice(3), slice(3, 6)
            chains = [random_start(batch.columns(half), states, count, prior.columns(half), rng) for half in halves]
            steps = em.train(CoupledHMM.of(*chains), batch, prior, iterations, tolerance=-np.inf).steps
            assert (steps == iterations).all(), "the work must be equal"

        work = f"Coupled HMM, {count} restarts, {states} + {states} states, 5 x {frames} frames"
        ours = seconds_each(fit, [states] * 4)
        same = {"sequences": sequences, "states": states**2, "restarts": count, "iterations": iterations}
        for kind, target in ("full", 15), ("diag", None):  # ours are full, for each hand
            peer = bench.peer("series", "hmmlearn_restarts", kind=kind, **same)
            yield _row(work, ours, f"hmmlearn, `{kind}` covariances", peer, target)


def spotting(bench: Bench) -> Iterator[Row]:
    """Both recognisers, less what the forecaster within them takes when no gesture is taught."""
    for classes in 4, 20:
        vocabulary, model = _taught(classes)
        stream, examples = vocabulary.stream(1800), vocabulary.examples(5 * classes)
        hands = list(map(Tracker().update, inputs.detections(stream, named=True)))
        ours = seconds_each(GestureRecognizer(model).update, hands) + seconds_each(
            TwoHandClassifier(model).update, hands
        )
        ours -= seconds_each(GestureRecognizer(Model(model.motion, None)).update, hands)
        taught = {"examples": inputs.equal_lengths(examples), "labels": [each.label for each in examples]}
        peer = bench.peer("series", "hmmlearn_spotting", stream=stream, **taught)
        yield _row(f"Spotting, one frame, {classes} classes", ours, "hmmlearn on a 2 s window", peer, 20)


def classifying(bench: Bench) -> Iterator[Row]:
    for classes, count in (8, 50), (40, 500):
        vocabulary = inputs.Vocabulary(classes, np.random.default_rng(SEED))
        examples, tests = vocabulary.examples(5 * classes), vocabulary.examples(count)
        add_examples(taught := bench.scratch / f"taught{count}.csv", examples)
        add_examples(asked := bench.scratch / f"asked{count}.csv", tests)
        training = bench.vlmm("train", taught, "-o", "classes.npz").seconds
        ours = bench.vlmm("classify", asked, "--model", "classes.npz", "-o", "classes.csv").seconds
        arrays = {"examples": inputs.equal_lengths(examples), "tests": inputs.equal_lengths(tests)}
        # The second of two runs finds the code that aeon compiled in the first.
        runs = [
            (name, bench.peer("series", f"aeon_{name.lower()}", labels=[each.label for each in examples], **arrays))
            for name in ("DTW", "DTW", "MiniRocket", "MiniRocket")
        ]
        name, peer = min(runs, key=lambda run: run[1]["seconds"])
        yield _row(f"Classifying {count} sequences, {classes} classes, cold start", ours, f"aeon {name}", peer, 3)
        yield _row("The same with `vlmm train` before it", training + ours, f"aeon {name}", peer, None)


def automaton(bench: Bench) -> Iterator[Row]:
    rng = np.random.default_rng(SEED)
    *seen, frames = np.diff(inputs.wandering(400, 13, rng), axis=0).swapaxes(0, 1)
    alphabet = train_alphabet(seen, 10, rng)
    for states, target in (250, None), (2500, 100):
        model = train_vlmm(seen, alphabet, Growth(threshold=1e-7, max_states=states))
        table, beliefs = rollout_table(model, 25), [None]

        def step(frame: np.ndarray, model=model, table=table, beliefs=beliefs) -> None:
            beliefs[0], _ = model.step(beliefs[0], frame[None])
            table.forecast(beliefs[0][0, 0])

        dense = {"start": model.start[0], "matrix": model.transitions.dense().matrix[0]}
        outputs = {"means": model.outputs.means, "covariances": model.outputs.covariances}
        peer = bench.peer("series", "hmmlearn_automaton", frames=frames, **dense, **outputs)
        work = f"VLMM filter step and 25-step forecast, {len(model.automaton)} states"
        yield _row(work, seconds_each(step, frames), "hmmlearn, the step alone", peer, target)


def linking(bench: Bench) -> Iterator[Row]:
    """The first of our two passes pays for importing scipy."""
    rng = np.random.default_rng(SEED)
    for count in 4, 40:
        positions = np.stack([rng.permutation(frame) for frame in inputs.wandering(2000, count, rng)])
        ours = min(seconds_each(Tracker().update, inputs.detections(positions, named=False)) for _ in range(2))
        peer = bench.peer("vision", "norfair", positions=positions)
        yield _row(f"Linking {count} detections, one frame", ours, "norfair", peer, 3)


@cache
def _taught(classes: int, flat: bool = False) -> tuple[inputs.Vocabulary, Model]:
    """With `flat`, as taught by a camera with no depth."""
    vocabulary = inputs.Vocabulary(classes, np.random.default_rng(SEED))
    examples = vocabulary.examples(5 * classes)
    for example in examples if flat else ():
        example.positions[..., 2] = inputs.REST[0, 2]
    return vocabulary, train(examples)[0]


def _row(work: str, ours: float, name: str, peer: dict[str, float], target: int | None) -> Row:
    notes = "".join(f" ({value:.1f} {what})" for what, value in peer.items() if what != "seconds")
    return {
        "Work": work,
        "Ours, ms": 1000 * ours,
        "Peer": name + notes,
        "Peer, ms": 1000 * peer["seconds"],
        "Ratio": peer["seconds"] / ours,
        "Target": target or "",
    }
