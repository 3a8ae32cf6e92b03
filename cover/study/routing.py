"""Ways to choose the predicates that go to code, side by side."""

import random
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from jevctl.cover.gates import Settings, Trial
from jevctl.cover.panel import is_nominated
from jevctl.cover.study.labels import Ballots, Truth
from jevctl.cover.study.statistics import share

Outcomes = Mapping[str, Sequence[tuple[bool | None, str | None]]]  # by predicate: the check's and the judge's, a record
Gate = Callable[[float], set[str]]

THRESHOLDS = (0.5, 0.75, 0.9, 1.0)


def by_votes(ballots: Ballots) -> dict[str, set[str]]:
    models = list(next(iter(ballots.values())))
    return {
        **{model: {key for key, votes in ballots.items() if votes[model] == "decidable"} for model in models},
        "majority": {key for key, votes in ballots.items() if 2 * list(votes.values()).count("decidable") > len(votes)},
        "unanimity": {key for key, votes in ballots.items() if is_nominated(votes)},
    }


def intervention_gate(trials: Mapping[str, Trial], grounding: float) -> Gate:
    """By θI."""
    return lambda least: {key for key, trial in trials.items() if not trial.failure(Settings(grounding, least))}


def reference_gate(outcomes: Outcomes) -> Gate:
    """By τ: the share of the judge's verdicts that the check repeats."""
    agreed = {
        key: share(check == (judged != "violation") for check, judged in pairs if judged).value
        for key, pairs in outcomes.items()
    }
    return lambda least: {key for key, value in agreed.items() if value is not None and value >= least}


def quality(chosen: Collection[str], truth: Truth) -> dict[str, Any]:
    """Among the predicates of `truth`."""
    routed = [label for key, label in truth.items() if key in chosen]
    return {
        "precision": share(label == "decidable" for label in routed),
        "coverage": share(key in chosen for key, label in truth.items() if label == "decidable"),
        "false_decidables": routed.count("judgment"),
        "calls_eliminated": share(key in chosen for key in truth),
    }


def operating_point(gate: Gate, truth: Truth, seed: int) -> dict[str, Any]:
    """The most precise threshold on one half, and then the widest; reported on the other half."""
    keys = random.Random(seed).sample(sorted(truth), len(truth))
    tuning, held_out = ({key: truth[key] for key in half} for half in (keys[::2], keys[1::2]))

    def merit(threshold: float) -> tuple[float, float, float]:
        found = quality(gate(threshold), tuning)
        return found["precision"].value or 0, found["coverage"].value or 0, threshold

    best = max(THRESHOLDS, key=merit)
    return {"threshold": best, "chosen_on": sorted(tuning), "held_out": quality(gate(best), held_out)}


def beside_judge(chosen: Collection[str], outcomes: Outcomes) -> dict[str, Any]:
    """Against sending everything to the judge. Where a check gives no answer, the judge's stands."""
    pairs = [
        (check if key in chosen else None, judged) for key, each in outcomes.items() for check, judged in each if judged
    ]
    return {
        "violations_missed": share(check is True for check, judged in pairs if judged == "violation"),
        "violations_added": share(check is False for check, judged in pairs if judged != "violation"),
    }
