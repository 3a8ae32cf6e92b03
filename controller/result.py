"""A ring's result: who won, why, and what the evidence for it covers."""

from msgspec import Struct

from jevctl.controller.core.bound import Bound, Evidence, clears
from jevctl.controller.core.events import GuardBegun, GuardSkipped
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.policies.checks import trials_of
from jevctl.controller.core.policies.guard import differences, duel_of, is_held_out
from jevctl.controller.core.policies.screening import assess
from jevctl.controller.core.policies.selection import baseline_is_sound, has_won, result_wanted, standing_win
from jevctl.controller.core.standing import what_became_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.wants import Want, fate
from jevctl.controller.workspace import Workspace

_NOT_COVERED = "It says nothing of a retraining, or of a refit on the final view."
_COVERS: dict[Evidence, str] = {
    "held-out items": "The bound covers these frozen weights, on new items drawn like those of the guard view.",
    "seeds": "The bound covers these frozen weights on this data, over sample seeds alone, not new data.",
    "plain comparison": "Every seed gave the same difference, so this is a plain comparison of these frozen weights on "
    "this data, with no confidence about new data.",
}


class Guard(Struct):
    candidate: str
    seeds: tuple[int, ...]
    differences: list[float | None]
    lcb: float | None
    passed: bool
    evidence: Evidence
    complete: bool
    confidence: float
    margin: float
    items: Bound | None = None
    k: int | None = None  # guards that this truth has faced, this one included
    corrected_lcb: float | None = None
    covers: str | None = None


class CheckResult(Struct):
    name: str
    required: bool
    tolerance: float
    scores: list[float | None]
    passed: bool | None


class Result(Struct):
    winner: str
    reason: str
    path: str
    predictions: str
    guard: Guard | None
    checks: list[CheckResult]


def evidence_in_prospect(lock: Lock) -> str:
    if lock.project.selection.baseline is None:
        return "There is no baseline, so no guard: the best score wins, with no evidence that it is really the best."
    if not is_held_out(lock):
        return (
            "No guard view has data that no search has seen, so the evidence will be seeds alone, or with identical "
            "differences a plain comparison. Neither says anything of new data."
        )
    return (
        "If the scorer gives `items`, the evidence will be held-out items. Otherwise it will be seeds alone, or with "
        "identical differences a plain comparison, and say nothing of new data."
    )


def guard_of(ring: Ring) -> Guard | None:
    selection, verdict = ring.project.selection, ring.verdict
    if ring.candidate is None or not isinstance(ring.guard, GuardBegun):
        return None
    seeds, by_seed = ring.lock.guard_seeds, differences(ring, duel_of(ring))
    guard = Guard(ring.candidate, seeds, by_seed, None, False, "seeds", False, selection.confidence, selection.margin)
    guard.k = ring.guard.number
    if verdict:
        guard.lcb, guard.corrected_lcb, guard.items = verdict.seeds.lcb, verdict.seeds.corrected_lcb, verdict.items
        guard.passed, guard.evidence, guard.complete = verdict.passed, verdict.evidence, True
        guard.covers = f"{_COVERS[verdict.evidence]} {_NOT_COVERED}"
    return guard


def result_of(workspace: Workspace, ring: Ring) -> Result | None:
    if not ring.landed:
        return None
    winner, predictions = ring.landed[-1].node, ring.landed[-1].predictions
    checks = [
        CheckResult(t.check.name, t.check.required, t.check.tolerance, [each.mean for each in t.repeats], t.passed)
        for t in trials_of(ring)
    ]
    path = str(workspace.result_folder(ring.name, winner))
    return Result(winner, _reason(ring, winner), path, predictions, guard_of(ring), checks)


def why_no_result(ring: Ring) -> str | None:
    baseline = ring.project.selection.baseline
    if ring.landed or not ring.project.ranked or not ring.selection_ended:
        return None
    if baseline:
        return f"the baseline's result has not landed ({_holdup(ring, result_wanted(ring, baseline))})"
    return _why_no_win(ring)


def _reason(ring: Ring, winner: str) -> str:
    baseline = ring.project.selection.baseline
    if baseline is None:
        return f"{winner} has the best score. There is no baseline, so no guard was run."
    if winner == ring.candidate and has_won(ring):
        return f"{winner} passed the guard against {baseline}."
    win = standing_win(ring)
    stands = f"{winner} stands by its win in {win.ring}" if win and win.node == winner else "The baseline stands"
    return f"{stands}: {_why_no_win(ring)}."


def _why_no_win(ring: Ring) -> str:
    name = ring.candidate
    if name is None:
        if ring.hurried:
            return "the ring was ended without final selection"
        if not ring.selection_ended:
            return "no candidate has faced the guard yet"
        if ring.project.selection.baseline and not baseline_is_sound(ring, assess(ring)):
            return "with a failed baseline no guard runs"
        return "no candidate was promoted in full"
    if isinstance(ring.guard, GuardSkipped):
        return f"{name} failed the guard in {ring.guard.failed_in}, and nothing that its scores name has changed"
    if ring.verdict is None and ring.project.selection.baseline:
        duel = duel_of(ring)
        return f"the guard of {name} is incomplete ({duel.fault or _holdup(ring, duel.wants)})"
    if ring.verdict and not ring.verdict.passed:
        margin = ring.project.selection.margin
        over = "items" if clears(ring.verdict.seeds.lcb, margin) else "seeds"
        return f"the lower bound of {name} over {over} does not exceed the margin of {margin:g}"
    stood = "passed the guard" if ring.verdict else "has the best score"
    for trial in trials_of(ring):
        if trial.check.required and not trial.passed:
            how = "failed" if trial.passed is False else f"is incomplete ({_holdup(ring, trial.wants)})"
            return f"{name} {stood}, but its {trial.check.name} check {how}"
    return f"{name} {stood}, but its result has not landed ({_holdup(ring, result_wanted(ring, name))})"


def _holdup(ring: Ring, wants: list[Want]) -> str:
    stuck = [want for want in wants if fate(ring, want) not in ("open", "running")]
    if not stuck and not ring.selection_ended:
        return "it is under way"
    if want := next(iter(stuck or wants), None):
        return f"{want.node}: {what_became_of(ring, want)}"
    return "the ring was ended"
