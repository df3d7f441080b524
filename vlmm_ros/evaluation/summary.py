"""From raw scores to the figures of results.json. One input and a pool of many go through the same code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.identity import Identity
from vlmm_ros.evaluation.scores import Scores, StagedScore, TruthScore
from vlmm_ros.evaluation.spotting import NOTHING, SpottingScore
from vlmm_ros.evaluation.staging import GAP, RATE

Json = dict[str, Any]
HasUnit = TypeVar("HasUnit", TruthScore, StagedScore)

LOOPS = ("with_feedback", "without_feedback")


def figures(pool: Sequence[Scores]) -> Json:
    """What could not be measured is None. Distances are pooled only within one unit."""
    truth = [each for scores in pool for each in scores.truth]
    staged = [each for scores in pool for each in scores.staged]
    spotting = [each for scores in pool for each in scores.spotting]
    return {
        "frames": sum(scores.frames for scores in pool),
        "seconds": _number(sum(scores.seconds for scores in pool)),
        "tracks": sum(scores.tracks for scores in pool),
        "identity": {loop: _identity(getattr(each, loop).identity for each in truth) for loop in LOOPS}
        if truth
        else None,
        "labels_kept": {"occlusions": _kept(truth), "hidden_stretches": _kept(staged)},
        "position_error": _by_unit(truth, _position_error),
        "forecast_error": _by_unit(staged, _forecast_error),
        "gestures_announced": dict(sorted(Counter(label for scores in pool for label in scores.announced).items())),
        "gestures": _gestures(spotting) if spotting else None,
    }


def cpu_ms_per_frame(pool: Sequence[Scores]) -> dict[str, float]:
    per_frame = 1000 * sum(scores.cpu_seconds for scores in pool) / sum(scores.frames for scores in pool)
    return dict(zip(pool[0].stages, np.round(per_frame, 4).tolist(), strict=True))


def _number(value: Any) -> float:
    return float(f"{value:.6g}")


def _ratio(part: float, whole: float) -> float | None:
    return _number(part / whole) if whole else None


def _by_unit(scores: Iterable[HasUnit], summarise: Callable[[list[HasUnit]], Json]) -> Json:
    groups = defaultdict(list)
    for each in scores:
        groups[each.unit].append(each)
    return {unit: summarise(groups[unit]) for unit in sorted(groups)}


def _identity(parts: Iterable[Identity]) -> Json:
    total = sum(parts, Identity())
    return {
        "idf1": _number(total.idf1),
        "id_switches": total.switches,
        "misses": total.misses,
        "false_positives": total.false_positives,
        "true_hand_frames": total.true,
    }


def _kept(scores: Sequence[TruthScore] | Sequence[StagedScore]) -> Json | None:
    kept = np.concatenate([np.empty((0, 2), bool), *(each.kept for each in scores)])
    return {"count": len(kept), **dict(zip(LOOPS, kept.sum(axis=0).tolist(), strict=True))} if len(kept) else None


def _spread(parts: Iterable[Array]) -> Json | None:
    if not len(values := np.concatenate(list(parts))):
        return None
    median, p90 = map(_number, np.percentile(values, (50, 90)))
    return {"count": len(values), "mean": _number(values.mean()), "median": median, "p90": p90}


def _position_error(scores: list[TruthScore]) -> Json:
    return {
        "tolerance": _number(max(each.tolerance for each in scores)),
        "seen": _spread(each.with_feedback.seen_errors for each in scores),
        "hidden_with_feedback": _spread(each.with_feedback.predicted_errors for each in scores),
        "hidden_without_feedback": _spread(each.without_feedback.predicted_errors for each in scores),
    }


def _forecast_error(scores: list[StagedScore]) -> Json:
    errors = np.concatenate([each.forecasts.errors for each in scores])
    radii = np.concatenate([each.forecasts.radii for each in scores])
    curves = dict(zip(scores[0].forecasts.methods, errors.mean(axis=0), strict=True))
    return {
        "hidden_hands": len(errors),
        "against": sorted({"truth" if each.against_truth else "seen tracks" for each in scores}),
        "inside_radius": _number((errors[:, 0] <= radii).mean()),
        "mean": {method: _number(curve.mean()) for method, curve in curves.items()},
        "horizons": [_number(step / RATE) for step in range(1, GAP + 1)],
        "by_horizon": {method: list(map(_number, curve)) for method, curve in curves.items()},
    }


def _gestures(scores: list[SpottingScore]) -> Json:
    pairs = Counter(pair for each in scores for pair in zip(each.performed, each.announced, strict=True))
    untaught = {label for each in scores for label in each.untaught}
    right = sum(count for (true, said), count in pairs.items() if true == said)
    performed = sum(count for (true, _), count in pairs.items() if true != NOTHING and true not in untaught)
    announced = sum(count for (_, said), count in pairs.items() if said != NOTHING)
    return {
        "performed": performed,
        "announced": announced,
        "right": right,
        "precision": _ratio(right, announced),
        "recall": _ratio(right, performed),
        "f1": _ratio(2 * right, performed + announced),
        "false_per_minute": _ratio(60 * (announced - right), sum(each.seconds for each in scores)),
        "delay": _spread(each.delays for each in scores),
        "untaught": sorted(untaught),
        "confusion": [
            {"performed": true or None, "announced": said or None, "count": count}
            for (true, said), count in sorted(pairs.items())
        ],
    }
