"""What users would pick instead. `peers.py NAME INPUT.npz` prints its CPU seconds for one unit of the work.

This runs in a peer's own environment, so each function imports its library and nothing of vlmm_ros.
"""

import json
import sys
import time
from collections.abc import Mapping

import numpy as np

Inputs = Mapping[str, np.ndarray]
WINDOW = 60  # frames: 2 s


def mediapipe(inputs: Inputs) -> dict[str, float]:
    from mediapipe.python.solutions.hands import Hands

    images = [np.ascontiguousarray(image[..., ::-1]) for image in inputs["images"]]
    with Hands(model_complexity=0, max_num_hands=2) as hands:
        hands.process(images[0])
        passes = []
        for _ in range(int(inputs["passes"])):
            began = time.process_time()
            found = [len(hands.process(image).multi_hand_landmarks or ()) for image in images]
            passes.append(time.process_time() - began)
    return {"seconds": min(passes) / len(images), "hands found a frame": float(np.mean(found))}


def norfair(inputs: Inputs) -> dict[str, float]:
    from norfair import Detection, Tracker

    frames = inputs["positions"]
    tracker = Tracker("euclidean", 0.3, initialization_delay=0)
    began = time.process_time()
    for points in frames:
        tracker.update([Detection(point[None]) for point in points])
    return {"seconds": (time.process_time() - began) / len(frames)}


def hmmlearn_restarts(inputs: Inputs) -> dict[str, float]:
    """Started on random frames, as ours are, so that it does not pay for k-means."""
    from hmmlearn.hmm import GaussianHMM

    sequences, states, iterations = inputs["sequences"], int(inputs["states"]), int(inputs["iterations"])
    points, rng = np.vstack(sequences), np.random.default_rng(0)
    kind = str(inputs["kind"])
    spread = np.tile(np.cov(points.T), (states, 1, 1)) if kind == "full" else np.tile(points.var(0), (states, 1))
    began = time.process_time()
    for _ in range(int(inputs["restarts"])):
        model = GaussianHMM(states, kind, n_iter=iterations, tol=-np.inf, init_params="st", implementation="scaling")
        model.n_features = points.shape[1]
        # With its default priors, a state that loses all its frames ends the fit in NaN.
        model.set_params(covars_prior=spread / 100, covars_weight=7, means_prior=points.mean(0), means_weight=0.01)
        model.set_params(transmat_prior=1.01, startprob_prior=1.01, random_state=int(rng.integers(2**31)))
        model.means_, model.covars_ = rng.choice(points, states), spread
        model.fit(points, [len(sequence) for sequence in sequences])
    return {"seconds": time.process_time() - began}


def hmmlearn_spotting(inputs: Inputs) -> dict[str, float]:
    from hmmlearn.hmm import GaussianHMM

    examples, labels, stream = _features(inputs["examples"]), inputs["labels"], _features(inputs["stream"])
    models = [
        GaussianHMM(5, "diag", transmat_prior=1.01, random_state=0, implementation="scaling").fit(
            np.vstack(chosen := examples[labels == label]), [len(example) for example in chosen]
        )
        for label in np.unique(labels)
    ]
    for model in models:
        model.startprob_ = np.full(5, 0.2)  # a window begins anywhere in a gesture
        model.covars_ = np.diagonal(model.covars_, axis1=1, axis2=2) + 0.01  # scaling underflows on tighter ones
    ends = range(WINDOW, len(stream), max(len(stream) // 200, 1))
    began = time.process_time()
    for end in ends:
        max(model.score(stream[end - WINDOW : end]) for model in models)
    return {"seconds": (time.process_time() - began) / len(ends)}


def hmmlearn_automaton(inputs: Inputs) -> dict[str, float]:
    """The filter step alone, spread over a sequence so that its checks of the model count for little."""
    from hmmlearn.hmm import GaussianHMM

    frames, start = inputs["frames"], inputs["start"]
    model = GaussianHMM(len(start), "full", implementation="scaling")
    model.n_features = frames.shape[1]
    model.startprob_, model.transmat_ = start, inputs["matrix"]
    model.means_, model.covars_ = inputs["means"], inputs["covariances"]
    began = time.process_time()
    model.score(frames)
    return {"seconds": (time.process_time() - began) / len(frames)}


def aeon_dtw(inputs: Inputs) -> dict[str, float]:
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

    return _classify(KNeighborsTimeSeriesClassifier(distance="dtw"), inputs)


def aeon_minirocket(inputs: Inputs) -> dict[str, float]:
    from aeon.classification.convolution_based import MiniRocketClassifier

    return _classify(MiniRocketClassifier(random_state=0), inputs)


def _classify(classifier, inputs: Inputs) -> dict[str, float]:
    """From a cold start, so the time is that of the whole process."""
    examples, tests = (_features(inputs[name]).swapaxes(1, 2) for name in ("examples", "tests"))
    classifier.fit(examples, inputs["labels"]).predict(tests)
    return {"seconds": time.process_time()}


def _features(positions: np.ndarray) -> np.ndarray:
    """(..., T, 12) centred positions and velocities, of (..., T, 2, 3) positions."""
    centred = positions - positions.mean((-3, -2), keepdims=True)
    both = np.concatenate([centred, 8 * np.gradient(positions, axis=-3)], axis=-1)
    return both.reshape(*both.shape[:-2], -1)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](np.load(sys.argv[2]))))
