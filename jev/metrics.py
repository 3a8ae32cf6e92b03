"""The figures of an evaluation."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import ceil
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from jevctl.jev.decisions import NO_TOOL, Decision, Point

CALIBRATION_BINS = 10

Key = TypeVar("Key")


class Outcome(NamedTuple):
    decision: Decision
    correct: bool
    confidence: float  # the chosen option's probability
    brier: float


def judge(decision: Decision, chances: Mapping[str, float]) -> Outcome:
    choice = max(decision.options, key=chances.__getitem__)  # of equals, the first option
    wrong = [chances[name] for name in decision.options if name not in decision.answer]
    brier = sum(wrong) ** 2 + sum(chance**2 for chance in wrong)  # the acceptable options count as one outcome
    return Outcome(decision, choice in decision.answer, chances[choice], brier)


def summarize(outcomes: Sequence[Outcome], seen: Sequence[Decision] | None = None) -> dict[str, Any]:
    """The figures, and with the `seen` training decisions, those for unfamiliar tools apart."""
    summary = quality(outcomes) | {"tasks": len(by_task(outcomes))}
    summary["measure"] = "agreement" if any(each.decision.label == "llm" for each in outcomes) else "accuracy"
    if len(points := by_point(outcomes)) > 1:
        summary["points"] = {point: quality(own) for point, own in points.items()}
    if after_error := [each for each in outcomes if each.decision.after_error]:
        summary["after_error"] = quality(after_error)
    if seen is not None:
        familiar = {tool for decision in seen for tool in decision.tools}
        with_tools = [each for each in outcomes if each.decision.tools]
        summary["unseen_tools"] = quality([each for each in with_tools if familiar.isdisjoint(each.decision.tools)])
        familiar.add(NO_TOOL)  # a decision whose answer is to call nothing has no right tool to be unseen
        summary["unseen_answer"] = quality([each for each in with_tools if familiar.isdisjoint(each.decision.answer)])
    return summary


def quality(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    if not outcomes:
        return {"n": 0, "accuracy": None, "task_accuracy": None, "brier": None, "ece": None}
    return {
        "n": len(outcomes),
        "accuracy": fmean(outcome.correct for outcome in outcomes),
        "task_accuracy": fmean(task_accuracies(outcomes)),
        "brier": fmean(outcome.brier for outcome in outcomes),
        "ece": sum(abs(said - right) * count for said, right, count in reliability(outcomes)) / len(outcomes),
    }


def task_accuracies(outcomes: Sequence[Outcome]) -> list[float]:
    return [fmean(each.correct for each in task) for task in by_task(outcomes)]


def reliability(outcomes: Sequence[Outcome]) -> list[tuple[float, float, int]]:
    """For each bin of confidence: its mean, the accuracy, and the count."""
    bins = _grouped(outcomes, lambda each: ceil(each.confidence * CALIBRATION_BINS))
    return [
        (fmean(each.confidence for each in own), fmean(each.correct for each in own), len(own))
        for _, own in sorted(bins.items())
    ]


def by_task(outcomes: Iterable[Outcome]) -> list[list[Outcome]]:
    """In an order that depends only on the tasks' names."""
    return [own for _, own in sorted(_grouped(outcomes, lambda each: each.decision.group).items())]


def by_point(outcomes: Iterable[Outcome]) -> dict[Point, list[Outcome]]:
    return _grouped(outcomes, lambda each: each.decision.point)


def surest_first(outcomes: Iterable[Outcome]) -> list[list[Outcome]]:
    """In groups of equal confidence, which no threshold can part."""
    return [own for _, own in sorted(_grouped(outcomes, lambda each: -each.confidence).items())]


def risk_and_coverage(outcomes: Sequence[Outcome]) -> list[tuple[float, int, int]]:
    """For each threshold, from the strictest: it, the decisions that it accepts, and the wrong ones among them."""
    curve, count, errors = [], 0, 0
    for tied in surest_first(outcomes):
        count, errors = count + len(tied), errors + sum(not each.correct for each in tied)
        curve.append((tied[0].confidence, count, errors))
    return curve


def percentiles(values: Sequence[float]) -> dict[str, float]:
    return {f"p{rank}": sorted(values)[ceil(len(values) * rank / 100) - 1] for rank in (50, 95)}


def _grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return groups
