"""Final selection: the baseline's result lands first, and is replaced only by one that has earned its place."""

from dataclasses import dataclass, field

from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Effect, Judge, Land
from jevctl.controller.core.lock import Win
from jevctl.controller.core.policies.checks import trials_of
from jevctl.controller.core.policies.guard import duel_of, opening, pair_of
from jevctl.controller.core.policies.samples import prediction_of, prediction_wanted
from jevctl.controller.core.policies.screening import Board, best_first, leaders, to_face_the_guard
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Training
from jevctl.controller.core.wants import Want, faulty, hopeless


@dataclass
class Agenda:
    wants: list[Want] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    choice_by_s: float | None = None  # once waiting for rivals could cost the guard
    choice: str | None = None  # the candidate, once it can be told
    pair: str | None = None  # once the guard can open

    def decisions(self, state: State, ring: Ring) -> list[ev.Event]:
        if self.choice:
            return [ev.CandidateChosen(ring.name, self.choice)]
        if self.choice_by_s is not None:
            return [ev.ChoiceDue(ring.name, self.choice_by_s)]
        return [opening(state, ring, self.pair)] if self.pair else []


def agenda_of(ring: Ring, board: Board, now_s: float = 0.0) -> Agenda:
    """While the search is on, that is only the results which would stand if it found nothing."""
    agenda, baseline = Agenda(), ring.project.selection.baseline
    if not board:
        return agenda
    if baseline and not ring.landed and not hopeless(ring, result_wanted(ring, baseline)):
        _land_first_of(ring, [baseline], agenda)
        return agenda
    champion = standing_win(ring)
    if champion and board[champion.node].stage == "rejected":
        champion = None
    claims = [ring.candidate if has_won(ring) else None, champion.node if champion else None, baseline]
    _land_first_of(ring, [name for name in claims if name], agenda)
    if not ring.search_over or (baseline and not baseline_is_sound(ring, board)):
        return agenda
    if ring.candidate is None:
        _choose(ring, board, now_s, agenda)
        return agenda
    if baseline and ring.verdict is None:
        _guard(ring, agenda)
    if passed_guard(ring):
        trials = trials_of(ring)
        necessary = [want for trial in trials if trial.check.required for want in trial.wants]
        # Diagnostics come after the necessary work.
        after = [] if necessary or agenda.wants else [want for trial in trials for want in trial.wants]
        agenda.wants += necessary + after
    return agenda


def result_view_and_seed(ring: Ring) -> tuple[str, int]:
    views = ring.project.views_for
    return (*views["final"], *views["search"])[0], ring.project.selection.screen_seed


def result_wanted(ring: Ring, name: str) -> list[Want]:
    return prediction_wanted(ring, name, *result_view_and_seed(ring), "result")


def baseline_is_sound(ring: Ring, board: Board) -> bool:
    entry = board[str(ring.project.selection.baseline)]
    landed = any(result.node == entry.name for result in ring.landed)
    return landed and not entry.fault and not faulty(ring, entry.wants)


def passed_guard(ring: Ring) -> bool:
    """Without a baseline there is no guard to pass."""
    return bool(ring.verdict.passed if ring.verdict else ring.candidate and not ring.project.selection.baseline)


def has_won(ring: Ring) -> bool:
    return passed_guard(ring) and all(trial.passed for trial in trials_of(ring) if trial.check.required)


def forfeited_pair(ring: Ring) -> str | None:
    """The pair that failed this ring's guard, or a check that is required of it."""
    failed = ring.verdict and (
        not ring.verdict.passed or any(t.check.required and t.passed is False for t in trials_of(ring))
    )
    return ring.guard.pair if failed and isinstance(ring.guard, ev.GuardBegun) else None


def standing_win(ring: Ring) -> Win | None:
    """The latest win in this history whose scores name nothing that has changed, and whose pair has not failed."""
    project = ring.project
    for win in reversed(ring.lock.wins) if project.selection.baseline else ():
        if project.is_ranked(win.node) and pair_of(ring, win.node) == win.pair != forfeited_pair(ring):
            return win
    return None


def _land_first_of(ring: Ring, names: list[str], agenda: Agenda) -> None:
    for name in names:
        if wants := result_wanted(ring, name):
            agenda.wants += wants
            continue
        prediction = prediction_of(ring, name, *result_view_and_seed(ring))
        if prediction and not (ring.landed and ring.landed[-1].node == name):
            agenda.effects.append(Land(name, prediction.key))
        return


def _choose(ring: Ring, board: Board, now_s: float, agenda: Agenda) -> None:
    baseline = ring.project.selection.baseline
    contenders = [board[baseline]] if baseline and not hopeless(ring, board[baseline].wants) else []
    # One whose last review failed is out, and must not keep the next best from its samples.
    board = {n: e for n, e in board.items() if not (e.complete and hopeless(ring, to_face_the_guard(ring, e).wants))}
    missing = [want for entry in contenders + leaders(ring, board) for want in entry.wants]
    complete = [entry for entry in board.values() if entry.complete and entry.name != baseline]
    times = ring.timetable
    if complete and missing and ring.reserve:  # then the guard's time is not spent on waiting for more
        due_s = times.final_cutoff_s - ring.reserve.after_choice_s
        agenda.choice_by_s = due_s if due_s < times.choice_s else None
    if complete and now_s >= times.deadlines("choice", ring.project.budget.node_tail_s).term_s:
        missing = []
    # A sample is optional from its start, since another node may become complete while it runs.
    agenda.wants += [want._replace(optional=bool(complete) or not isinstance(want.task, Training)) for want in missing]
    if complete and not missing:
        best = best_first(ring, complete)[0]
        agenda.wants += (last := to_face_the_guard(ring, best)).wants
        agenda.choice = best.name if last.passed else None


def _guard(ring: Ring, agenda: Agenda) -> None:
    if isinstance(ring.guard, ev.GuardSkipped):
        return
    duel = duel_of(ring)
    if duel.fault:
        return
    if duel.wants:  # once one sample is out of reach, the others would only wear out the truth
        agenda.wants += faulty(ring, duel.wants) or duel.wants
    elif ring.guard:
        agenda.effects.append(Judge())
    else:
        agenda.pair = pair_of(ring, str(ring.candidate))
