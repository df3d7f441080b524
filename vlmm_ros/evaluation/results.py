"""The document that a run leaves as results.json, and that the report shows."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from vlmm_ros.evaluation.jobs import digest
from vlmm_ros.evaluation.playback import Setup
from vlmm_ros.evaluation.summary import Json, cpu_ms_per_frame, figures
from vlmm_ros.evaluation.workers import Outcome
from vlmm_ros.pipeline import STAGES


def describe(setup: Setup, model_path: Path | None) -> Json:
    """All but the inputs on which the results depend."""
    config = {stage: asdict(getattr(setup.settings, stage)) for stage in STAGES}
    skin_model = setup.settings.hand_tracker.skin_model
    return {
        "model": _file(model_path) if model_path else None,
        "skin_model": _file(Path(skin_model).expanduser()) if skin_model else None,
        "config_sha256": digest(json.dumps(config, sort_keys=True).encode()),
        "config": config,
        "options": {
            name: getattr(setup, name) for name in ("feedback_delay", "tolerance", "image_topic", "depth_topic")
        },
    }


def gather_results(description: Json, outcomes: Sequence[Outcome]) -> Json:
    """Only `cpu_ms_per_frame` differs between two runs on the same inputs."""
    scored = {str(each.job.path): each.scores for each in outcomes if each.scores}
    pool = list(scored.values())
    return {
        **description,
        "pooled": figures(pool),
        "inputs": [
            {
                "path": str(job.path),
                "truth": list(map(str, job.truth)),
                "error": error or None,
                "warnings": list(scores.warnings) if scores else [],
                "figures": figures([scores]) if scores else None,
            }
            for job, scores, error, _ in outcomes
        ],
        "cpu_ms_per_frame": {
            "pooled": cpu_ms_per_frame(pool),
            "inputs": {path: cpu_ms_per_frame([scores]) for path, scores in scored.items()},
        },
    }


def _file(path: Path) -> Json:
    return {"path": str(path), "sha256": digest(path.read_bytes())}
