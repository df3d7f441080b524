"""From recordings to a model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures import features, outputs
from vlmm_ros.gestures.chains import train_chains
from vlmm_ros.gestures.forecasting import train_motion
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.resampling import resample
from vlmm_ros.gestures.vocabulary import Repertoire, Vocabulary
from vlmm_ros.markov.bank import Bank
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.tracking.types import Trajectory


class TrainingReport(NamedTuple):
    hands: dict[str, int]

    def lines(self) -> list[str]:
        return [f"{label}: {hands} hand(s)" for label, hands in self.hands.items()]


def train(
    trajectories: Sequence[Trajectory],
    hands: Mapping[str, int] | None = None,
    progress: Callable[[Sequence[Any]], Iterable[Any]] | None = None,
) -> tuple[Model, TrainingReport]:
    """Learn motion from all `trajectories`, and a gesture from each label among them."""
    paths: dict[str, list[Array]] = {}
    for each in trajectories:
        if each.label:
            path = resample(each, features.RATE)[:, np.argsort(each.names)]
            paths.setdefault(each.label, []).append(path[features.active(path)])
    if not paths:
        return Model(train_motion(trajectories)), TrainingReport({})
    unit = float(np.median([features.extents(path).max() for group in paths.values() for path in group]))
    counts = {
        label: 1 + (np.median([(e := features.extents(p)).min() / e.max() * (len(e) > 1) for p in group]) > 0.2)
        for label, group in paths.items()
    }
    counts = {label: int(count) for label, count in {**counts, **(hands or {})}.items()}
    repertoires = []
    for count in sorted(set(counts.values())):
        labels = tuple(label for label in paths if counts[label] == count)
        shapes = [
            np.array(
                [
                    features.shape((p if count == 2 else p[:, [features.extents(p).argmax()]]) / unit)
                    for p in paths[label]
                ]
            )
            for label in labels
        ]
        variances = outputs.spread(np.concatenate(shapes))
        chains = [train_chains(each, 0.3 * variances) for each in shapes]
        sums = [[s.sum(0) for s in outputs.statistics(each, c.weights)] for each, c in zip(shapes, chains, strict=True)]
        bank = Bank.of([c.graph for c in chains], outputs.fit_outputs(sums, variances))
        repertoires.append(Repertoire(labels, bank, Gaussians(0 * variances[None], np.diag(variances)[None])))
    return Model(train_motion(trajectories), Vocabulary(unit, tuple(repertoires))), TrainingReport(counts)
