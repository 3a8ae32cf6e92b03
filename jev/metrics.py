"""The figures of an evaluation."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import Any, NamedTuple

from jevctl.jev.decisions import NO_TOOL, Decision

CALIBRATION_BINS = 10


class Outcome(NamedTuple):
    decision: Decision
    correct: bool
    confidence: float  # the chosen option's probability
    brier: float
    latency_ms: float


def summarize(outcomes: Sequence[Outcome], seen: Sequence[Decision] | None = None) -> dict[str, Any]:
    """The figures, and with the `seen` training decisions, those for unfamiliar tools apart."""
    latencies = sorted(outcome.latency_ms for outcome in outcomes)
    summary = _quality(outcomes)
    summary["latency_ms"] = {f"p{rank}": latencies[ceil(len(latencies) * rank / 100) - 1] for rank in (50, 95)}
    if seen is not None:
        familiar = {tool for decision in seen for tool in decision.tools}
        summary["unseen_tools"] = _quality(
            [each for each in outcomes if each.decision.tools and familiar.isdisjoint(each.decision.tools)]
        )
        familiar.add(NO_TOOL)  # a decision whose answer is to call nothing has no right tool to be unseen
        summary["unseen_answer"] = _quality([each for each in outcomes if familiar.isdisjoint(each.decision.answer)])
    return summary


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
