"""The guard: one candidate against the baseline, seed by seed, on seeds that nothing has seen."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jevctl.controller.core import events as ev
from jevctl.controller.core.bound import Verdict, weigh
from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.policies.samples import (
    Sample,
    items_fault,
    mean_score,
    prediction_of,
    samples_of,
    scoring_of,
)
from jevctl.controller.core.policies.training import trainings_wanted
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.wants import Want


class Duel(NamedTuple):
    """The guard's samples so far."""

    candidate: list[Sample]
    baseline: list[Sample]
    wants: list[Want]
    fault: str | None


def pair_of(ring: Ring, candidate: str) -> str | None:
    """A hash of all that the guard's scores would name, but their seeds. None while some weights are unknown."""
    project = ring.project
    assert project.scorer and project.selection.baseline
    if "pair" not in ring.notes[candidate]:
        setups = []
        for view in project.views_for["guard"]:
            sides = [prediction_of(ring, name, view, 0) for name in (candidate, project.selection.baseline)]
            if not all(sides):
                return None
            setups.append(key_of([sides, scoring_of(project, view, "", -1), project.scorer.goal]))
        ring.notes[candidate]["pair"] = key_of(sorted(set(setups)))
    return str(ring.notes[candidate]["pair"])


def opening(state: State, ring: Ring, pair: str) -> ev.GuardBegun | ev.GuardSkipped:
    if pair in state.failed_pairs:
        return ev.GuardSkipped(ring.name, state.failed_pairs[pair])
    truths = ring.project.guard_truths
    return ev.GuardBegun(ring.name, pair, 1 + sum(not truths.isdisjoint(each.truths) for each in state.tallies))


def duel_of(ring: Ring) -> Duel:
    project, views = ring.project, ring.project.views_for["guard"]
    assert ring.candidate and project.selection.baseline
    sides = ring.candidate, project.selection.baseline
    if not isinstance(ring.guard, ev.GuardBegun):
        wants = [want for name in sides for view in views for want in trainings_wanted(ring, name, view, "guard")]
        return Duel([], [], wants, None)
    candidate, baseline = (samples_of(ring, name, views, ring.lock.guard_seeds, "guard") for name in sides)
    fault = items_fault(baseline.taken, [*baseline.taken, *candidate.taken])
    return Duel(candidate.taken, baseline.taken, [*candidate.wants, *baseline.wants], fault)


def differences(ring: Ring, duel: Duel) -> list[float | None]:
    """By guard seed, positive in the candidate's favour; None where a sample is missing."""
    assert ring.project.scorer
    found: list[float | None] = []
    for seed in ring.lock.guard_seeds:
        own, other = ([sample for sample in side if sample.seed == seed] for side in (duel.candidate, duel.baseline))
        whole = len(own) == len(other) == len(ring.project.views_for["guard"])
        found.append(ring.project.scorer.sign * (mean_score(own) - mean_score(other)) if whole else None)
    return found


def verdict_of(ring: Ring, duel: Duel, items_of: Callable[[Sample], Sequence[float]]) -> Verdict:
    project, selection = ring.project, ring.project.selection
    assert project.scorer and isinstance(ring.guard, ev.GuardBegun) and not duel.wants and not duel.fault

    def averaged(side: list[Sample]) -> list[float]:
        by_data = defaultdict(list)  # two views of the same data hold the same items, which must not count twice
        for sample in (sample for sample in side if sample.measure.items):
            by_data[project.view[sample.view].data].append(items_of(sample))
        return [math.fsum(item) / len(item) for data in sorted(by_data) for item in zip(*by_data[data], strict=True)]

    pairs = zip(averaged(duel.candidate), averaged(duel.baseline), strict=True)
    by_item = [project.scorer.sign * (own - other) for own, other in pairs]
    by_seed = [each for each in differences(ring, duel) if each is not None]
    return weigh(by_seed, by_item, is_held_out(ring.lock), selection.confidence, selection.margin, ring.guard.number)


def is_held_out(lock: Lock) -> bool:
    """Whether no search in the workspace has been scored on the guard's data, by content."""
    project = lock.project
    return not any(project.view[name].data in lock.searched for name in project.views_for["guard"])
