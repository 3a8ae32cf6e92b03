import pytest

from jevctl.jev.decisions import Decision, Prompt
from jevctl.jev.metrics import Outcome, judge, percentiles, summarize


def decision(options, answer):
    return Decision("", "", dict.fromkeys(options.split(), ""), answer=answer.split())


def test_the_figures_match_a_worked_example():
    outcomes = [
        Outcome(decision("old new none", "old"), True, 0.95, 0.1),
        Outcome(decision("old new none", "new"), False, 0.95, 0.2),
        Outcome(decision("new none", "new"), True, 0.55, 0.3),
        Outcome(decision("new none", "none"), True, 0.55, 0.4),
    ]
    summary = summarize(outcomes, seen=[decision("old none", "old")])
    assert (summary.pop("tasks"), summary.pop("measure")) == (1, "accuracy")
    assert summary.pop("unseen_tools") == pytest.approx(
        {"n": 2, "accuracy": 1, "task_accuracy": 1, "brier": 0.35, "ece": 0.45}
    )
    assert summary.pop("unseen_answer") == pytest.approx(
        {"n": 2, "accuracy": 0.5, "task_accuracy": 0.5, "brier": 0.25, "ece": 0.7}
    )
    assert summary == pytest.approx({"n": 4, "accuracy": 0.75, "task_accuracy": 0.75, "brier": 0.25, "ece": 0.45})
    assert summarize(outcomes, seen=[decision("old new", "old")])["unseen_tools"]["accuracy"] is None


def test_percentiles_are_values_that_occurred():
    assert percentiles([4, 1, 3, 2]) == {"p50": 2, "p95": 4}


@pytest.mark.parametrize(("answer", "expected"), [("a", 0.38), ("a b", 0.08)])
def test_acceptable_options_count_as_one_outcome(answer, expected):
    assert judge(decision("a b c", answer), {"a": 0.5, "b": 0.3, "c": 0.2}).brier == pytest.approx(expected)


def test_a_figure_on_a_large_models_own_choices_is_called_agreement():
    logged = Prompt("", "", {"a": ""}).labelled(["a"], label="llm")
    assert summarize([judge(logged, {"a": 1})])["measure"] == "agreement"
