"""Views and scores, which need no torch."""

import json

import pytest

from jevctl.jev.decisions import Prompt

OPTIONS = {"a": "", "b": "", "c": ""}
DECISIONS = [
    {"state": state, "question": "?", "options": OPTIONS, "answer": [answer], "task": task}
    for state, answer, task in [("1", "a", "y"), ("2", "a", "y"), ("3", "b", "y"), ("4", "b", "x"), ("5", "a", None)]
]
ALWAYS_A = {"a": 0.5, "b": 0.25, "c": 0.25}


@pytest.fixture
def view(jev, write_jsonl, tmp_path):
    """Makes a view in a folder, and gives the lines that a candidate sees."""

    def make(decisions, folder="."):
        file = write_jsonl(f"{folder}/all", decisions)
        jev("view", file, "--inputs", f"{folder}/inputs", "--truth", f"{folder}/truth", without="torch")
        return [json.loads(line) for line in (tmp_path / folder / "inputs/decisions.jsonl").read_text().splitlines()]

    return make


@pytest.fixture
def score_job(new_job, tmp_path):
    job = new_job()
    job.env |= {"JEVCTL_PREDICTIONS": str(tmp_path / "predicted"), "JEVCTL_TRUTH": str(tmp_path / "truth")}
    return job


def test_the_inputs_depend_on_nothing_but_the_prompts(view):
    relabelled = [each | {"answer": ["c"], "teacher": {"c": 1}, "task": 0, "id": "c"} for each in reversed(DECISIONS)]
    shown = view(DECISIONS, "one")
    assert shown == view(relabelled, "other")
    assert [list(each) for each in shown] == [["id", "state", "question", "options"]] * 5


def test_an_id_survives_a_program_that_sorts_keys():
    assert Prompt("", "", {"b": "", "a": ""}).id == Prompt("", "", {"a": "", "b": ""}).id != Prompt("", "", OPTIONS).id


def test_a_score_job_gives_accuracy_over_decisions_and_an_item_for_each_task(jev, view, write_jsonl, score_job):
    file = write_jsonl("predicted/predictions.jsonl", [each | {"probabilities": ALWAYS_A} for each in view(DECISIONS)])
    jev("score", env=score_job.env, without="torch")

    scored = json.loads(score_job.files["score.json"])
    assert scored["score"] == 0.6
    assert scored["items"] == [1, 0, 2 / 3]
    assert scored["brier"] == pytest.approx((3 * 0.375 + 2 * 0.875) / 5)
    assert json.loads(jev("score", file, "truth", "--json").stdout) == scored


def test_a_tie_goes_to_the_first_option_however_the_prediction_is_written(jev, view, write_jsonl):
    (shown,) = view(DECISIONS[:1])
    write_jsonl("tied", [{"id": shown["id"], "probabilities": {"c": 0.5, "b": 0, "a": 0.5}}])
    assert json.loads(jev("score", "tied", "truth", "--json").stdout)["score"] == 1


def second(**probabilities):
    return lambda rows: [rows[0], rows[1] | {"probabilities": probabilities}, *rows[2:]]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows[:-1], "line 4: the predictions end after 4 of 5"),
        (lambda rows: [rows[0], *rows[2:]], "line 2: the id is"),
        (lambda rows: [*rows, rows[0]], "line 6: a prediction too many"),
        (lambda rows: rows[::-1], "line 1: the id is"),
        (lambda rows: [], "is empty"),
        (second(a=float("nan"), b=0, c=0), "line 2: NaN is not a finite number"),
        (second(a=1, b=0, c=0, d=0), "line 2: `probabilities` names 'd'"),
        (second(a=1, b=0), "line 2: the option 'c' has no probability"),
        (second(a=1, b=0.5, c=-0.5), "line 2: Expected `float` >= 0"),
        (second(a=1, b=1, c=1), "line 2: the probabilities add up to 3"),
    ],
)
def test_bad_predictions_are_named_and_give_no_score(jev, view, write_jsonl, score_job, spoil, message):
    rows = [{"id": each["id"], "probabilities": ALWAYS_A} for each in view(DECISIONS)]
    write_jsonl("predicted/predictions.jsonl", spoil(rows))
    result = jev("score", env=score_job.env, code=2)
    assert message in result.stderr
    assert not result.stdout and not score_job.files
