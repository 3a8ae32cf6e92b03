"""Putting recorded decisions to a model one at a time, as an agent would: what it gets right, and its thresholds."""

import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from jevctl.errors import UsageError
from jevctl.jev import thresholds
from jevctl.jev.decider import Decider
from jevctl.jev.decisions import Decision, Prompt
from jevctl.jev.metrics import Outcome, by_task, judge, percentiles, quality, summarize
from jevctl.jev.resumable import Tick, gather
from jevctl.jev.scorers.baselines import Bm25, TemplateLookup
from jevctl.llm.chat import Chooser


class Scored(Struct, frozen=True):
    probabilities: dict[str, float]
    latency_ms: float


def score(chooser: Chooser, prompts: Sequence[Prompt], tick: Tick | None = None) -> list[Scored]:
    if prepare := getattr(chooser, "prepare", None):
        prepare(prompts)

    def one(number: int, _: object) -> Scored:
        prompt, began = prompts[number], time.perf_counter()
        probabilities = chooser.probabilities(prompt.state, prompt.question, prompt.options)
        return Scored(probabilities, 1000 * (time.perf_counter() - began))

    return gather(len(prompts), Scored, one, tick)


def outcomes_of(decisions: Sequence[Decision], scored: Sequence[Scored]) -> list[Outcome]:
    return [judge(decision, each.probabilities) for decision, each in zip(decisions, scored, strict=True)]


def evaluate(
    decider: Decider,
    decisions: Sequence[Decision],
    scored: Sequence[Scored],
    training: Sequence[Decision] | None = None,
) -> dict[str, Any]:
    outcomes = outcomes_of(decisions, scored)
    summary = summarize(outcomes, training) | {"latency_ms": percentiles([each.latency_ms for each in scored])}
    baselines: dict[str, Chooser] = {"bm25": Bm25(decisions)}
    if training:
        baselines["template"] = TemplateLookup(training)
    summary["baselines"] = {
        name: quality(
            [judge(each, baseline.probabilities(each.state, each.question, each.options)) for each in decisions]
        )
        for name, baseline in baselines.items()
    }
    if seen := decider.seen:
        summary["of_training_tasks"] = sum(seen.has_task(each.group) for each in decisions)
        summary["not_verbatim_in_training"] = quality(
            [each for each in outcomes if each.decision.id not in seen.prompts]
        )
    if decider.thresholds:
        summary["accepted"] = accepted(decider, decisions, scored)
    return summary


def accepted(decider: Decider, decisions: Sequence[Decision], scored: Sequence[Scored]) -> dict[str, Any]:
    """The figures for the decisions on which it would not defer."""
    pairs = zip(decisions, (each.probabilities for each in scored), strict=True)
    taken = [judge(*pair) for pair in pairs if not decider.weigh(*pair).defer]
    spoiled = sum(not all(each.correct for each in task) for task in by_task(taken))
    return quality(taken) | {"coverage": len(taken) / len(decisions), "tasks_with_error": spoiled}


def refuse_trained_tasks(decider: Decider, decisions: Sequence[Decision]) -> None:
    if decider.seen and (known := [each for each in decisions if decider.seen.has_task(each.group)]):
        cause = f"the model was trained on {len(known)} of these decisions' tasks, such as {known[0].group[:60]!r}"
        raise UsageError(cause, "Calibrate on other tasks: `jevctl jev split` sets some aside.")


def calibrate(
    decider: Decider,
    outcomes: Sequence[Outcome],
    rule: thresholds.Rule = "guarantee",
    *,
    risk: float = 0.05,
    confidence: float = 0.95,
    call_cost: float = 0.0,
    defer_unfamiliar: bool = True,
) -> thresholds.Thresholds:
    """The levels are set as if no state were unfamiliar, so deferring on those can only make them safer."""
    refuse_trained_tasks(decider, [each.decision for each in outcomes])
    if rule == "paper":
        found = thresholds.as_in_the_paper(outcomes, call_cost)
    else:
        found = (
            thresholds.guaranteed(outcomes, risk, confidence)
            if rule == "guarantee"
            else thresholds.by_steps(outcomes, risk)
        )
    tasks, seen, claim = [[each.decision for each in task] for task in by_task(outcomes)], decider.seen, found.claim
    if loose := sum(each.decision.task is None for each in outcomes):
        claim += f" {loose} decisions have no `task`, and were taken to be independent of each other."
    if repeats := sum(all(each.id in seen.prompts for each in task) for task in tasks) if seen else 0:
        claim += f" {repeats} of the tasks repeat training word for word, and say nothing of new ones."
    return replace(found, claim=claim, usual_novelty=seen.usual_novelty(tasks) if seen and defer_unfamiliar else None)
