"""`vlmm evaluate`."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vlmm_ros.cli import options
from vlmm_ros.errors import InputError
from vlmm_ros.files import replacing

if TYPE_CHECKING:
    from vlmm_ros.evaluation.jobs import Job
    from vlmm_ros.evaluation.playback import Setup
    from vlmm_ros.evaluation.workers import Outcome

log = logging.getLogger(__name__)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--truth",
    multiple=True,
    type=options.PATH,
    help="A CSV file of true hands or gestures, or a folder of them named after the inputs. May be repeated.",
)
@options.model
@click.option("-o", "--output", type=options.FOLDER, required=True, help="Folder for results.json and report.html.")
@click.option("-j", "--jobs", "at_once", type=click.IntRange(1), default=1, help="How many inputs to run at once.")
@click.option(
    "--tolerance",
    type=options.Number(1e-9, 1e9),
    metavar="DISTANCE",
    help="How near to a true hand a track must be, in the truth's unit. By default about half a hand's length.",
)
@options.feedback_delay
@options.topics
@options.config
def evaluate(
    inputs: tuple[Path, ...],
    truth: tuple[Path, ...],
    model_path: Path | None,
    output: Path,
    at_once: int,
    tolerance: float | None,
    feedback_delay: float,
    image_topic: str | None,
    depth_topic: str | None,
    config: Path | None,
) -> None:
    """Score tracking, forecasts and gestures on recordings.

    Each INPUT is a video, a bag, a trajectory CSV file or a folder of these. With no truth, stretches of the seen
    tracks are hidden and forecast. Run the same command again to resume a stopped run.
    """
    from vlmm_ros.evaluation.jobs import plan
    from vlmm_ros.evaluation.playback import Setup
    from vlmm_ros.evaluation.report import headlines, report
    from vlmm_ros.evaluation.results import describe, gather_results

    settings = options.load_settings(config)
    setup = Setup(
        settings, options.load_model(model_path, settings), feedback_delay, image_topic, depth_topic, tolerance
    )
    description = describe(setup, options.find_model(model_path, settings))
    json_path, html_path = output / "results.json", output / "report.html"
    options.protect([*inputs, *truth, model_path, config], [json_path, html_path])
    jobs = plan(inputs, truth, json.dumps(description), output / ".resume")

    with replacing(json_path) as json_scratch, replacing(html_path) as html_scratch:
        outcomes = _run(jobs, setup, at_once)
        plots = {str(each.job.path): each.scores.plot for each in outcomes if each.scores}
        failure = outcomes[0].error if len(jobs) == 1 else f"{len(jobs) - len(plots)} of {len(jobs)} inputs failed"
        if not plots:
            raise InputError(failure)
        results = gather_results(description, outcomes)
        json_scratch.write_text(json.dumps(results, indent=2, allow_nan=False) + "\n")
        html_scratch.write_text(report(results, plots), "utf-8", "replace")
    for name, value, remark in headlines(results["pooled"], results["cpu_ms_per_frame"]["pooled"]):
        click.echo(f"{name}: {value} ({remark})")
    click.echo(f"Wrote {html_path} and {json_path}")
    if len(plots) < len(jobs):
        raise InputError(failure)


def _run(jobs: list["Job"], setup: "Setup", at_once: int) -> list["Outcome"]:
    """The outcomes in the order of `jobs`, with a progress bar on a terminal."""
    from tqdm import tqdm

    from vlmm_ros.evaluation.workers import run_jobs

    tqdm.monitor_interval = 0  # no thread, since workers are forked
    outcomes = {}
    with tqdm(total=len(jobs), unit=" inputs", leave=False, disable=None) as bar:
        for outcome in run_jobs(jobs, setup, at_once, lambda frames: bar.set_postfix_str(f"{frames} frames")):
            outcomes[outcome.job] = outcome
            bar.update()
    for job in jobs:
        if scores := outcomes[job].scores:
            for warning in scores.warnings:
                log.warning("%s", job.about(warning))
        elif len(jobs) > 1:
            log.warning("%s", outcomes[job].error)
    if resumed := sum(each.resumed for each in outcomes.values()):
        click.echo(f"Resumed: {resumed} of {len(jobs)} inputs were done already")
    return [outcomes[job] for job in jobs]
