"""The figures of an evaluation."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import Any, NamedTuple

from jevctl.jev.decisions import NO_TOOL, Decision
from jevctl.jev.predictions import Prediction

CALIBRATION_BINS = 10


class Outcome(NamedTuple):
    decision: Decision
    correct: bool
    confidence: float  # the chosen option's probability
    brier: float


def judge(decision: Decision, prediction: Prediction) -> Outcome:
    chances = prediction.probabilities
    choice = max(decision.options, key=chances.__getitem__)  # of equals, the first option
    wrong = [chances[name] for name in decision.options if name not in decision.answer]
    brier = sum(wrong) ** 2 + sum(chance**2 for chance in wrong)  # the acceptable options count as one outcome
    return Outcome(decision, choice in decision.answer, chances[choice], brier)


def summarize(outcomes: Sequence[Outcome], seen: Sequence[Decision] | None = None) -> dict[str, Any]:
    """The figures, and with the `seen` training decisions, those for unfamiliar tools apart."""
    by_task = task_accuracies(outcomes)
    summary = _quality(outcomes) | {"tasks": len(by_task), "task_accuracy": fmean(by_task)}
    if seen is not None:
        familiar = {tool for decision in seen for tool in decision.tools}
        summary["unseen_tools"] = _quality(
            [each for each in outcomes if each.decision.tools and familiar.isdisjoint(each.decision.tools)]
        )
        familiar.add(NO_TOOL)  # a decision whose answer is to call nothing has no right tool to be unseen
        summary["unseen_answer"] = _quality([each for each in outcomes if familiar.isdisjoint(each.decision.answer)])
    return summary


def task_accuracies(outcomes: Sequence[Outcome]) -> list[float]:
    """In an order that depends only on the tasks' names."""
    marks: defaultdict[str, list[bool]] = defaultdict(list)
    for outcome in outcomes:
        marks[outcome.decision.group].append(outcome.correct)
    return [fmean(marks[group]) for group in sorted(marks)]


def percentiles(values: Sequence[float]) -> dict[str, float]:
    return {f"p{rank}": sorted(values)[ceil(len(values) * rank / 100) - 1] for rank in (50, 95)}


def _quality(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    if not outcomes:
        return {"n": 0, "accuracy": None, "brier": None, "ece": None}
    return {
        "n": len(outcomes),
        "accuracy": fmean(outcome.correct for outcome in outcomes),
        "brier": fmean(outcome.brier for outcome in outcomes),
        "ece": _calibration_error(outcomes),
    }


def _calibration_error(outcomes: Sequence[Outcome]) -> float:
    gaps: defaultdict[int, float] = defaultdict(float)
    for outcome in outcomes:
        gaps[ceil(outcome.confidence * CALIBRATION_BINS)] += outcome.confidence - outcome.correct
    return sum(map(abs, gaps.values())) / len(outcomes)
