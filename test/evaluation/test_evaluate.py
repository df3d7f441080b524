import hashlib
import json
import multiprocessing
import os
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from vlmm_ros.cli.main import vlmm
from vlmm_ros.evaluation import jobs, staging
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.training import train_gestures
from vlmm_ros.simulation import export
from vlmm_ros.simulation.acts import gesture
from vlmm_ros.simulation.figure import Person
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.simulation.scripts import occlusion_scene, teaching_examples, with_pauses

LABEL = "<b>wave</b> & $x$"
NAME = "<i>one&two"


def run(*arguments):
    return CliRunner().invoke(vlmm, list(map(str, arguments)), catch_exceptions=False)


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def write_scene(scene, folder, name):
    rows = (
        f"{each.t},{x},{y},{z}\n" for each in scene.detections() for x, y, z in each.positions.tolist() or [[""] * 3]
    )
    (folder / f"{name}.csv").write_text("t,x,y,z\n" + "".join(rows))
    export.write_truth(scene, folder / "truth" / f"{name}.hands.csv", folder / "truth" / f"{name}.gestures.csv")
    return folder / f"{name}.csv"


@pytest.fixture(scope="module", autouse=True)
def small_baselines():
    """Growing the published VLMM would otherwise take most of these tests' time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(staging, "TRAINING_FRAMES", 12)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two recordings of detections with their truth, a file that is no video, and a model of one gesture."""
    folder = tmp_path_factory.mktemp("evaluate")
    write_scene(occlusion_scene(), folder, "pillar")
    write_scene(Scene([Person(with_pauses(gesture("wave")))], seed=3), folder, NAME)
    gestures = folder / "truth" / f"{NAME}.gestures.csv"
    gestures.write_text(gestures.read_text().replace("wave", LABEL))
    (folder / "bad.mp4").write_text("no video")
    vocabulary, _ = train_gestures([each._replace(label=LABEL) for each in teaching_examples(["wave"])])
    Model(None, vocabulary).save(folder / "model.npz")
    return folder


def evaluate(folder, output, *more, names=("pillar.csv", "bad.mp4", f"{NAME}.csv")):
    truth_and_model = "--truth", folder / "truth", "--model", folder / "model.npz"
    return run("evaluate", *(folder / name for name in names), *truth_and_model, "-o", output, *more)


@pytest.fixture(scope="module")
def first(folder):
    return evaluate(folder, folder / "out", "--jobs", 3), results_in(folder / "out")


def test_a_bad_input_fails_the_command_and_loses_nothing_else(first):
    outcome, results = first
    assert outcome.exit_code == 1
    assert "1 of 3 inputs failed" in outcome.output
    assert [each["figures"] is None for each in results["inputs"]] == [False, True, False]
    assert "not a video" in results["inputs"][1]["error"]


def test_feedback_keeps_the_labels_that_coasting_loses(first):
    figures = first[1]["inputs"][0]["figures"]
    assert figures["labels_kept"]["occlusions"] == {"count": 2, "with_feedback": 2, "without_feedback": 0}
    assert figures["identity"]["with_feedback"]["idf1"] > 0.95 > figures["identity"]["without_feedback"]["idf1"]
    errors = figures["position_error"]["file units"]
    assert errors["seen"]["mean"] == pytest.approx(0.005, abs=0.001)  # the noise of the simulated detector
    assert errors["hidden_with_feedback"]["mean"] < errors["hidden_without_feedback"]["mean"]


def test_figures_are_pooled_and_the_model_is_named(first, folder):
    results = first[1]
    pooled, parts = results["pooled"], [each["figures"] for each in results["inputs"] if each["figures"]]
    assert pooled["frames"] == sum(each["frames"] for each in parts)
    assert pooled["gestures"]["recall"] == 1
    forecast, each_forecast = (
        pooled["forecast_error"]["file units"],
        [each["forecast_error"]["file units"] for each in parts],
    )
    assert len(forecast["mean"]) == 6
    total = sum(each["mean"]["hold"] * each["hidden_hands"] for each in each_forecast)
    assert forecast["mean"]["hold"] == pytest.approx(total / forecast["hidden_hands"], rel=1e-4)
    assert results["model"]["sha256"] == hashlib.sha256((folder / "model.npz").read_bytes()).hexdigest()
    assert results["cpu_ms_per_frame"]["pooled"]["hand_tracker"] > 0


def test_the_report_keeps_names_as_text_and_needs_no_other_file(first, folder):
    texts, sources = [], []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.handle_starttag = lambda _, attributes: sources.extend(v for k, v in attributes if k in ("src", "href"))
    html = (folder / "out" / "report.html").read_text("utf-8")
    parser.feed(html)
    assert {LABEL, str(folder / f"{NAME}.csv")} <= set(texts)
    assert LABEL not in html
    assert NAME not in html
    assert [source[:5] for source in sources] == ["data:"] * 3


def test_a_stopped_run_resumes_and_one_job_gives_what_three_do(first, folder, tmp_path):
    evaluate(folder, tmp_path, names=[f"{NAME}.csv"])
    assert "1 of 3 inputs were done already" in evaluate(folder, tmp_path).output
    assert results_in(tmp_path) | {"cpu_ms_per_frame": None} == first[1] | {"cpu_ms_per_frame": None}

    delayed = evaluate(folder, tmp_path, "--feedback-delay", 2, names=["pillar.csv"])
    assert "done already" not in delayed.output
    assert results_in(tmp_path)["pooled"]["labels_kept"]["occlusions"]["with_feedback"] == 0


@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="the worker must inherit the patch")
def test_a_worker_that_dies_is_reported_and_leaves_no_output(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "score_input", lambda *_: os._exit(9))
    outcome = run("evaluate", folder / "pillar.csv", "-o", tmp_path / "out")
    assert outcome.output == f"Error: {folder / 'pillar.csv'}: its process died with status 9\n"
    assert not (tmp_path / "out").exists()


def test_a_simulated_bag_and_video_are_evaluated_with_and_without_truth(tmp_path):
    assert run("simulate", "-o", tmp_path, "--short", "--size", 240, 180, "--rate", 12).exit_code == 0
    assert run("evaluate", tmp_path / "scene", "--truth", tmp_path / "truth", "-o", tmp_path / "bag").exit_code == 0
    with_truth = results_in(tmp_path / "bag")["pooled"]
    assert with_truth["position_error"]["m"]["seen"]["median"] < 0.05
    assert with_truth["labels_kept"]["occlusions"]["count"] == 2

    assert run("evaluate", tmp_path / "scene.mp4", "-o", tmp_path / "video").exit_code == 0
    without = results_in(tmp_path / "video")["pooled"]
    assert (without["frames"], without["identity"]) == (with_truth["frames"], None)
    assert without["forecast_error"]["assumed m"]["against"] == ["seen tracks"]
    assert without["labels_kept"]["hidden_stretches"]["count"] > 0
