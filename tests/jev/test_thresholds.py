"""Thresholds, familiarity and the verdict."""

from random import Random
from statistics import fmean

import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import norm

from jevctl.errors import UsageError
from jevctl.jev import evaluation
from jevctl.jev.decider import Decider
from jevctl.jev.decisions import Prompt
from jevctl.jev.familiarity import Seen
from jevctl.jev.harness.episode import Tally
from jevctl.jev.metrics import Outcome
from jevctl.jev.thresholds import as_in_the_paper, by_steps, certified_level, guaranteed
from jevctl.jev.verdict import holm, p_inferior, verdicts

OPTIONS = {"a": "", "b": ""}


def outcome(task, correct, confidence, state="user: Cancel order A-1.", point="tool", **facts):
    return Outcome(Prompt(state, "Which?", OPTIONS, point).labelled(["a"], task=task, **facts), correct, confidence, 0)


def test_59_clean_tasks_certify_five_percent_and_150_certify_two():
    def levels(tasks, risk):
        return guaranteed([outcome(task, True, 1) for task in range(tasks)], risk, 0.95)

    assert levels(59, 0.05).levels == levels(150, 0.02).levels == {"tool": 0.5}
    assert levels(58, 0.05).levels == levels(148, 0.02).levels == {} and "at least 59 tasks" in levels(58, 0.05).claim


def test_the_risk_is_of_tasks_and_over_all_points():
    sound = [outcome(task, True, 1) for task in range(100) for _ in range(20)]
    spread = [outcome(task, False, 0.92, point=point) for task, point in enumerate(("tool", "stop"))]
    assert guaranteed(sound + spread, 0.05, 0.95).levels == {"tool": 0.93, "stop": 0.93}
    assert guaranteed(sound + [outcome(0, False, 0.92)] * 20, 0.05, 0.95).levels == {"tool": 0.5}


def test_the_guarantee_is_broken_no_more_often_than_it_says():
    """A task's surest error is uniform, in 52% of tasks, so the risk at 0.9 is just too high."""
    dice = Random(0)
    levels = [
        certified_level([dice.random() * (dice.random() < 0.52) for _ in range(300)], 0.05, 0.95) for _ in range(1500)
    ]
    assert 0.005 < fmean(0.52 * (1 - level) > 0.05 for level in levels) <= 0.05


def test_the_papers_rule_stops_at_the_first_bin_that_does_not_pay():
    bins = {0.99: 20, 0.9: 19, 0.8: 16, 0.7: 20}  # right, of 20
    outcomes = [outcome(f"{c}{n}", n < right, c, llm="a") for c, right in bins.items() for n in range(20)]
    assert [as_in_the_paper(outcomes, cost).levels["tool"] for cost in (0.01, 0.06, 0.3)] == [0.99, 0.9, 0.7]
    assert as_in_the_paper(outcomes[:19], 1).levels == as_in_the_paper(outcomes[40:], 0.01).levels == {}

    # Where an error of the large model loses only a quarter of tasks, a call is worth four times as many errors.
    told = [outcome(f"{llm}{n}", True, 0.1, llm=llm, success=llm == "a" or n > 0) for llm in "ab" for n in range(4)]
    assert as_in_the_paper(outcomes + told, 0.02).levels == {"tool": 0.9}
    with pytest.raises(UsageError, match="large model's choice"):
        as_in_the_paper([outcome(0, True, 1)], 0.01)


def test_the_rule_by_steps_keeps_an_error_to_spare():
    outcomes = [outcome(0, n != 30, 1 - n / 100) for n in range(38)]
    assert by_steps(outcomes, 0.05).levels == {"tool": 0.71} and by_steps(outcomes[:18], 0.05).levels == {}


def test_a_new_rule_is_unfamiliar_and_a_new_identifier_is_not():
    seen = Seen().including([outcome("trained", True, 1).decision])
    outcomes = [outcome(task, True, 1, f"user: Cancel order B-{task}.") for task in range(60)]
    decider = Decider(None, evaluation.calibrate(Decider(None, None, seen), outcomes), seen)

    def reason(state="user: Cancel order C-77.", options=OPTIONS, point="tool", chance=0.9):
        return decider.weigh(Prompt(state, "Which?", options, point), dict.fromkeys(options, 0) | {"a": chance}).reason

    assert (reason(), reason(chance=0.4), reason(point="stop")) == ("confident", "unsure", "no thresholds")
    strange = (
        reason("user: Cancel order C-77 unless gold."),
        reason("system: Be wary."),
        reason(options=OPTIONS | {"new": ""}),
    )
    assert set(strange) == {"unfamiliar"}
    with pytest.raises(UsageError, match="was trained on"):
        evaluation.calibrate(decider, [*outcomes, outcome("trained", True, 1)])


@pytest.mark.parametrize(("won", "lost", "tasks"), [(3, 9, 400), (20, 15, 200), (1, 30, 1000)])
def test_the_score_test_matches_a_numerical_fit(won, lost, tasks):
    from math import log

    def unlikelihood(q):
        return -(won * log(q - 0.03) + lost * log(q) + (tasks - won - lost) * log(1.03 - 2 * q))

    q = minimize_scalar(unlikelihood, bounds=(0.03001, 0.5), options={"xatol": 1e-10}).x
    z = (won - lost + 0.03 * tasks - 0.5) / (tasks * (2 * q - 0.03 - 0.03**2)) ** 0.5
    assert p_inferior(won, lost, tasks, 0.03) == pytest.approx(norm.sf(z), rel=1e-4)


@pytest.mark.parametrize(("tasks", "winning"), [(100, 0), (150, 0), (300, 0.005), (300, 0.1)])
def test_a_model_that_is_worse_by_the_margin_passes_at_most_one_time_in_twenty(tasks, winning):
    dice = Random(0)
    draws = (dice.choices((1, -1, 0), (winning, winning + 0.03, 0.97 - 2 * winning), k=tasks) for _ in range(2000))
    assert fmean(p_inferior(each.count(1), each.count(-1), tasks, 0.03) <= 0.05 for each in draws) <= 0.055


def test_more_controls_need_more_evidence_and_a_fault_never_helps():
    assert holm({"a": 0.01, "b": 0.04, "c": 0.03}) == pytest.approx({"a": 0.03, "c": 0.06, "b": 0.06})
    fine = [Tally(str(number), True) for number in range(130)]
    assert [
        each.non_inferior for each in verdicts(fine, {"one": fine}) + verdicts(fine, dict.fromkeys("abc", fine))
    ] == [True] + [False] * 3
    broken = [Tally("0", True, fault="timed out"), *fine[1:]]
    (dropped,), (failed,) = verdicts(broken, {"one": fine}), verdicts(fine, {"one": broken})
    assert (dropped.tasks, dropped.won, failed.tasks, failed.lost) == (129, 0, 130, 1)
