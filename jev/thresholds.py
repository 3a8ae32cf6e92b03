"""How sure a decision model must be to act: three rules for setting that, from decisions that it was not trained on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil, log
from statistics import fmean
from typing import Literal

from msgspec import Struct

from jevctl.errors import UsageError
from jevctl.jev.decisions import Point
from jevctl.jev.familiarity import Novelty
from jevctl.jev.metrics import Outcome, by_point, by_task, risk_and_coverage, surest_first

# Fixed beforehand, and tested strictest first, so that testing many costs no confidence.
SEQUENCE = (0.99999, 0.9999, 0.9995, 0.999, 0.998, 0.995, 0.99, 0.98, 0.97, 0.95, 0.93, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)
LEAST_BIN = 20

Rule = Literal["guarantee", "paper", "steps"]
Levels = dict[Point, float]  # a point without one always defers


class Thresholds(Struct, frozen=True):
    rule: Rule
    levels: Levels
    claim: str  # what they promise, in words
    usual_novelty: Novelty | None = None  # beyond it a state is unfamiliar


def guaranteed(outcomes: Sequence[Outcome], risk: float, confidence: float) -> Thresholds:
    """One level for all points, at which at most `risk` of tasks hold a wrong accepted decision."""
    tasks = surest_errors_of(outcomes)
    level = certified_level(tasks, risk, confidence)
    promise = f"at most {risk:.3g} of tasks hold a wrong accepted decision"
    if level is None:
        least = ceil(log(1 - confidence) / log(1 - risk))
        why = f"that takes at least {least} tasks" if len(tasks) < least else "the model errs even where it is surest"
        return Thresholds("guarantee", {}, f"It always defers. {len(tasks)} tasks cannot show that {promise}: {why}.")
    claim = f"With confidence {confidence:g}, {promise}. That holds only for tasks drawn like these {len(tasks)}."
    return Thresholds("guarantee", {each.decision.point: level for each in outcomes}, claim)


def surest_errors_of(outcomes: Sequence[Outcome]) -> list[float]:
    """Each task's highest confidence in a wrong answer."""
    return [max((each.confidence for each in task if not each.correct), default=0) for task in by_task(outcomes)]


def certified_level(surest_errors: Sequence[float], risk: float, confidence: float) -> float | None:
    """By exact binomial tests."""
    from scipy.special import bdtr  # slow to import

    certified = None
    for level in SEQUENCE:
        if bdtr(sum(each >= level for each in surest_errors), len(surest_errors), risk) > 1 - confidence:
            break
        certified = level
    return certified


def by_steps(outcomes: Sequence[Outcome], risk: float) -> Thresholds:
    """For each point, the lowest level above which at most `risk` of the decisions were wrong, with one to spare."""
    levels = {
        point: level
        for point, own in by_point(outcomes).items()
        for level, count, errors in risk_and_coverage(own)
        if errors + 1 <= risk * (count + 1)
    }
    return Thresholds(
        "steps", levels, f"At most {risk:.3g} of the accepted decisions were wrong here. That is no guarantee."
    )


def as_in_the_paper(outcomes: Sequence[Outcome], call_cost: float) -> Thresholds:
    """For each point, down to the lowest bin from which the saved call always outweighs the added errors."""
    if any(each.decision.llm is None for each in outcomes):
        raise UsageError("the paper's rule needs the large model's choice", "Give every decision an `llm`.")
    allowance, levels = call_cost / _loss_from_an_error(outcomes), {}
    for point, own in by_point(outcomes).items():
        for group in _bins(own):
            if fmean(each.correct - _llm_correct(each) for each in group) + allowance < 0:
                break
            levels[point] = group[-1].confidence
    return Thresholds(
        "paper", levels, "On these tasks the saved calls outweighed the added errors. That is no guarantee."
    )


def _loss_from_an_error(outcomes: Sequence[Outcome]) -> float:
    """In dollars, at one a solved task. Where the tasks cannot tell, an error is taken to lose it all."""
    successes = defaultdict(list)
    for task in by_task(outcomes):
        if (success := task[0].decision.success) is not None:
            successes[sum(not _llm_correct(each) for each in task)].append(success)
    loss = fmean(successes[0]) - fmean(successes[1]) if successes[0] and successes[1] else 0
    return loss if loss > 0 else 1.0


def _llm_correct(outcome: Outcome) -> bool:
    return outcome.decision.llm in outcome.decision.answer


def _bins(outcomes: Sequence[Outcome]) -> Iterator[list[Outcome]]:
    """Surest first. Ties stay together, and too few that are left over make no bin."""
    group: list[Outcome] = []
    for tied in surest_first(outcomes):
        group += tied
        if len(group) >= LEAST_BIN:
            yield group
            group = []
