"""The whole study, as one report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from jevctl.cover.asking import Asker, as_json
from jevctl.cover.compiling import Compilation, compile_rules
from jevctl.cover.enforcing import Enforcer
from jevctl.cover.gates import PAPER, Settings, Trial
from jevctl.cover.judge import judge_record
from jevctl.cover.rules import Rules
from jevctl.cover.study import routing
from jevctl.cover.study.labels import Truth, study_labels
from jevctl.cover.study.statistics import auc, share
from jevctl.cover.synthesis import Candidate, fill
from jevctl.cover.values import Record
from jevctl.errors import UsageError
from jevctl.llm.chat import ChatModel

DRAWS = 5  # K
_CONSISTENCY_RECORDS = 12


def study(
    rules: Rules,
    records: Sequence[Record],
    panel: Sequence[ChatModel],
    judge: ChatModel | None = None,
    *,
    settings: Settings | None = None,
    asker: Asker | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Without records it studies only the labels; without a judge, nothing that is measured against one."""
    asker, settings, truth = asker or Asker(), settings or Settings(), _truth(rules)
    if len(panel) < 2:
        raise UsageError("a study needs a panel of at least two models", "Give --model once for each.")
    ballots, report = study_labels({each.id: each.text for each in rules.predicates}, truth, panel, asker)
    routers = routing.by_votes(ballots)
    report = {"predicates": len(truth), "decidable": share(label == "decidable" for label in truth.values())} | report
    if not records:
        return report | {"routers": {name: routing.quality(chosen, truth) for name, chosen in routers.items()}}

    paper = Compilation(rules, records, panel, PAPER, asker)
    candidates = {
        each.id: found[0]
        for each in rules.predicates
        if (found := paper.candidates(each) if each.check is None else [Candidate(each.check)])
    }
    trials = {
        each.id: paper.gatekeeper.trial(each, candidates[each.id]) for each in rules.predicates if each.id in candidates
    }
    judged = _judged(rules, records, judge, asker)
    outcomes = {key: _paired(key, records, judged, trials.get(key, Trial())) for key in truth}
    gates = {"intervention gate": routing.intervention_gate(trials, settings.grounding)}
    gates |= {"reference gate": routing.reference_gate(outcomes)} if judge else {}
    routers |= {name: gate(settings.invariance if name == "intervention gate" else 1.0) for name, gate in gates.items()}
    compared = {
        name: routing.quality(chosen, truth) | routing.beside_judge(chosen, outcomes)
        for name, chosen in routers.items()
    }
    return report | {
        "routers": compared | {"faithfulness gate": _ours(rules, records, panel, settings, asker, truth, judged)},
        "thresholds": {
            name: {str(least): routing.quality(gate(least), truth) for least in routing.THRESHOLDS}
            for name, gate in gates.items()
        },
        "operating_points": {name: routing.operating_point(gate, truth, seed) for name, gate in gates.items()},
        "self_consistency": _self_consistency(
            {key: each for key, each in candidates.items() if each.slots and not trials[key].refusal},
            {key: trial.records[:_CONSISTENCY_RECORDS] for key, trial in trials.items()},
            rules,
            panel[0],
            asker,
            truth,
        ),
    }


def _truth(rules: Rules) -> Truth:
    for predicate in rules.predicates:
        if predicate.label is None:
            raise UsageError(f"predicate {predicate.id} has no label", 'Give each label = "decidable" or "judgment".')
    if not rules.predicates:
        raise UsageError("the rulebook has no predicates", "Add [[predicates]] with an id, a text and a label.")
    return {predicate.id: predicate.label for predicate in rules.predicates if predicate.label}


def _judged(rules: Rules, records: Sequence[Record], judge: ChatModel | None, asker: Asker) -> list[dict[str, str]]:
    def verdicts(record: Record) -> dict[str, str]:
        rulings = judge_record(rules.predicates, record, rules.fields, judge, asker) if judge else {}
        return {key: ruling.verdict for key, ruling in rulings.items()}

    return asker.each(verdicts, records)


def _paired(
    key: str, records: Sequence[Record], judged: list[dict[str, str]], trial: Trial
) -> list[tuple[bool | None, str | None]]:
    """On the records that the check was tried on; where it was tried on none, on all."""
    checked = dict(zip(map(id, trial.records), trial.verdicts, strict=True))
    pairs = zip(records, judged, strict=True)
    return [(checked.get(id(record)), each.get(key)) for record, each in pairs if id(record) in checked or not checked]


def _ours(
    rules: Rules,
    records: Sequence[Record],
    panel: Sequence[ChatModel],
    settings: Settings,
    asker: Asker,
    truth: Truth,
    judged: list[dict[str, str]],
) -> dict[str, Any]:
    rulebook = compile_rules(rules, records, panel, settings, asker)
    verdicts = list(map(Enforcer(rulebook).verdicts, records))
    complies = {"pass": True, "not_applicable": True, "violation": False}
    outcomes = {
        key: [(complies.get(ours[key]), theirs.get(key)) for ours, theirs in zip(verdicts, judged, strict=True)]
        for key in truth
    }
    chosen = {each.id for each in rulebook.predicates if each.route == "code"}
    return routing.quality(chosen, truth) | routing.beside_judge(truth, outcomes)


def _self_consistency(
    candidates: Mapping[str, Candidate],
    records: Mapping[str, Sequence[Record]],
    rules: Rules,
    model: ChatModel,
    asker: Asker,
    truth: Truth,
) -> dict[str, Any]:
    """Does an extractor that agrees with itself mark a decidable predicate?"""

    def steadiness(candidate: Candidate, record: Record) -> float:
        draws = asker.each(
            lambda draw: fill(candidate.slots, record, rules.fields, model, asker, draw), range(1, DRAWS + 1)
        )
        answers = ([as_json(draw[slot.name]) for draw in draws if slot.name in draw] for slot in candidate.slots)
        return fmean(max(Counter(each).values(), default=0) / DRAWS for each in answers)

    scores = {
        key: fmean(steadiness(candidate, record) for record in records[key])
        for key, candidate in candidates.items()
        if records[key]
    }
    sides = ([score for key, score in scores.items() if truth[key] == label] for label in ("decidable", "judgment"))
    return {"draws": DRAWS, "scores": scores, "auc": auc(*sides)}
