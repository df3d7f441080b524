import json

import numpy as np
import pytest
from click.testing import CliRunner

from vlmm_ros.cli.main import vlmm
from vlmm_ros.evaluation import baselines
from vlmm_ros.evaluation.experiments import circles, mixtures, movements, outcome, pacman, reach, source, two_hands
from vlmm_ros.markov.suffix_tree import Growth
from vlmm_ros.recordings.examples import add_examples


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(baselines, "Growth", lambda: Growth(max_states=600))
    for module, sizes in {
        source: {"NOISES": (0.05, 2.0)},
        mixtures: {"STATES": (1, 4), "RESTARTS": 1},
        circles: {"HELD_OUT": 2, "TRAINING": 3},
        reach: {"HELD_OUT": 4},
        pacman: {"LAPS": 3, "ITERATIONS": 12, "COMPARED_ITERATIONS": 1, "SEEDS": 1, "NOISES": (0.5,)},
        two_hands: {"RESTARTS": 2, "SEQUENCES": 21},
    }.items():
        for name, size in sizes.items():
            monkeypatch.setattr(module, name, size)


def experiments(*arguments):
    return CliRunner().invoke(vlmm, ["experiments", *map(str, arguments)], catch_exceptions=False)


def test_the_source_is_recovered_and_noise_leaves_first_order(rng):
    automaton, noise = source.run(rng).tables.values()
    assert list(automaton) == ["1", "12", "22", "13", "23", "33", "132", "232", "332"]
    assert max(row["probability error"] for row in automaton.values()) < 0.05
    assert [row["longest context"] for row in noise.values()] == [3, 1]
    assert noise["2"]["largest departure from 1/3"] < 0.01


def test_states_let_a_mixture_hmm_tell_order_from_shuffle(rng):
    (table,) = mixtures.run(rng).tables.values()
    one, four = (row["held-out reaches"] - row["the same, shuffled in time"] for row in table.values())
    assert one == pytest.approx(0, abs=1e-6)
    assert four > 1


def test_the_vlmm_follows_a_hidden_circle(rng):
    table = circles.run(rng).tables["Mean error on held-out paths, cm"]
    error = {method: np.mean(list(row.values())) for method, row in table.items()}
    assert error["VLMM as published, sampled"] < error["first-order HMM, sampled"] < error["constant velocity"]
    assert error[outcome.PRODUCT] < error["hold"]


def test_the_vlmm_foresees_a_reversal(rng):
    table = reach.run(rng).tables["Held-out reversals"]
    assert table[baselines.PUBLISHED] == {"foreseen": 4, "of": 4}
    assert table["constant velocity"]["foreseen"] == 0


def test_slow_drift_survives_the_removal_of_stasis():
    path = np.arange(10)[:, None] * [0.002, 0]
    assert reach.without_stasis(path)[:, 0] == pytest.approx([0, 0.006, 0.012, 0.018])


def test_pacman_closes_its_cross_and_its_directions_are_found(rng):
    assert len(pacman.CHAIN_CODE) == len(np.unique(pacman.MOVES[pacman.CHAIN_CODE].cumsum(0), axis=0)) == 56
    assert not pacman.MOVES[pacman.CHAIN_CODE].sum(0).any()
    task, priors = pacman.run(rng).tables.values()
    assert task["noise 1.0, VLMM"]["direction right, %"] > 35  # chance is 25, and this run is short
    assert len(priors) == 3


def test_the_command_runs_on_a_users_data_and_keeps_other_results(rng, tmp_path):
    add_examples(
        tmp_path / "mine.csv", [each._replace(label=f"$^{each.label}$") for each in movements.tai_chi(21, rng)]
    )
    assert experiments("rotation", "-o", tmp_path).exit_code == 0
    assert "coupled, monotone" in experiments("two-hands", "--data", tmp_path / "mine.csv", "-o", tmp_path).output
    results = json.loads((tmp_path / "results.json").read_text())["experiments"]
    assert results["rotation"]["tables"]["Held-out frames"]["log-polar"]["shape right, %"] > 90
    accuracy, training = results["two-hands-mine"]["tables"].values()
    assert min(row["all, as in the paper"] for row in accuracy.values()) > 70
    assert [row["parameters"] for row in training.values()] == [160, 81, 81, 90, 90]
    assert training["coupled, monotone"]["fell, %"] == 0
    figures = [name for each in results.values() for name in each["figures"]]
    assert sorted(figures) == sorted(path.name for path in tmp_path.glob("*.png"))


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("pacman", "0,0,0", "--data needs the name"),
        ("circles", "0,0,0", "needs 4 sequences"),
        ("reach", "0,,\n1,,", "needs 18 sequences"),
        ("two-hands", "0,0,0", "two or more labels"),
        ("circles", "0,0,0\n1000,1,1", "in seconds"),
    ],
)
def test_unsuitable_data_is_refused_in_one_line(name, rows, cause, tmp_path):
    (tmp_path / "data.csv").write_text("t,x,y,hand\n" + "".join(f"{row},right\n" for row in rows.split()))
    result = experiments(name, "--data", tmp_path / "data.csv", "-o", tmp_path / "out")
    assert result.exit_code
    assert cause in result.output.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_someone_elses_results_are_not_overwritten(tmp_path):
    (tmp_path / "results.json").write_text("[1]")
    assert "holds something else" in experiments("source", "-o", tmp_path).output
    assert (tmp_path / "results.json").read_text() == "[1]"


def test_kinematic_baselines_continue_polynomials_of_their_degree():
    t = np.arange(8.0)[:, None]
    for degree, baseline in enumerate(baselines.KINEMATIC.values()):
        assert baseline(t[:5] ** degree, 3) == pytest.approx(t[5:] ** degree)
        assert baseline(t[4:5], 2).tolist() == [[4], [4]]
