"""The search: engineers go on with unfinished nodes and begin new ones, until there is a reason to stop."""

from itertools import count
from typing import NamedTuple

from jevctl.controller.core import events as ev
from jevctl.controller.core.growth import ancestors
from jevctl.controller.core.lock import Engineer
from jevctl.controller.core.offspring import number_of
from jevctl.controller.core.policies.parents import is_sound, next_parent
from jevctl.controller.core.policies.reviews import Clearance, to_go_on
from jevctl.controller.core.policies.screening import Board, is_tainted
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Engineering, Recipe
from jevctl.controller.core.wants import Want, fate, hopeless
from jevctl.job import HOPELESS_EXIT_CODE

_LONGEST_PAUSE_S = 900.0


class Search(NamedTuple):
    wants: tuple[Want, ...] = ()
    stop: tuple[ev.StopCause, str] | None = None
    pause_until_s: float | None = None


def search_of(state: State, ring: Ring, board: Board, now_s: float) -> Search:
    engineer, stopped = ring.project.engineer, ring.stopped.cause if ring.stopped else None
    if engineer is None or ring.search_over or now_s >= ring.timetable.wrap_up_s or stopped == "failures":
        return Search()
    if gave_up := _gave_up(ring, engineer):
        return Search(stop=("failures", gave_up))
    wants = [
        want
        for name in ring.project.open
        if not _awaits_ancestor(ring, board, name)
        for want in to_continue(ring, board, name).wants
        if not hopeless(ring, [want])
    ]
    if not stopped:
        unscored = [entry.name for entry in board.values() if entry.is_pending]
        in_flight = {*unscored, *(want.node for want in wants)}
        if stop := _reason_to_stop(ring, board, engineer, in_flight):
            return Search(stop=stop)
        # No further ahead than the ring can train, and not before the written nodes can be told apart.
        has_room = len(in_flight) < ring.project.budget.slots and not _is_full(ring, in_flight)
        if has_room and ring.project.grown.keys() >= set(unscored) and (parent := next_parent(ring, board)):
            wants.append(_engineering(ring, _new_name(state, ring), parent))
    return _backed_off(ring, engineer, wants, now_s)


def to_continue(ring: Ring, board: Board, name: str) -> Clearance:
    """What an open node needs next: its reviews, and then an engineer."""
    if ring.project.engineer is None:
        return Clearance()
    want = _engineering(ring, name, ring.project.grown[name].parent)
    # Once an engineer has begun, the node is a moving target until it is handed in.
    cleared = Clearance() if ring.work[want.task.key].jobs else to_go_on(ring, name, is_tainted(ring, board, name))
    return Clearance((want,)) if cleared.passed else cleared


def can_go_on(ring: Ring) -> bool:
    """Whether a next ring of the same project would begin new nodes."""
    return ring.project.engineer is not None and (ring.stopped is None or ring.stopped.cause == "max_nodes")


def _engineering(ring: Ring, name: str, parent: str) -> Want:
    project, view = ring.project, ring.project.view[ring.project.views_for["search"][0]]
    assert project.engineer and view.inputs
    agent, seed = project.engineer.agent, number_of(name)
    recipe = Recipe(agent.code, agent.command.words, agent.command.environment, agent.env, view.inputs.tree, seed)
    return Want(name, view.name, "engineer", Engineering(recipe, ring.name, name, parent))


def _new_name(state: State, ring: Ring) -> str:
    """New to every fork, since a name is what a quota belongs to."""
    chain = [each for each in state.tallies if each.chain == ring.lock.chain]
    here = (each.last_grown for each in state.past.values() if each.tally.chain == ring.lock.chain)
    names = (f"n{number}" for number in count(max([ring.project.last_grown, *here]) + 1))
    return next(name for name in names if name not in ring.project.nodes and all(name not in t.nodes for t in chain))


def _awaits_ancestor(ring: Ring, board: Board, name: str) -> bool:
    """Whether a review may yet reject what the node inherits."""
    above = (board[each] for each in ancestors(ring.project, name) if each in board)
    return ring.project.reviewer is not None and any(entry.is_pending for entry in above)


def _is_full(ring: Ring, in_flight: set[str]) -> bool:
    most = ring.project.budget.max_nodes
    return most is not None and len(ring.admitted | in_flight) >= most


def _reason_to_stop(
    ring: Ring, board: Board, engineer: Engineer, in_flight: set[str]
) -> tuple[ev.StopCause, str] | None:
    assert ring.project.scorer
    sign, target = ring.project.scorer.sign, engineer.target
    for entry in board.values() if target is not None else ():
        if entry.complete and entry.score is not None and sign * (entry.score - (target or 0)) >= 0:
            return "target", f"{entry.name} reached the target of {target:g}"
    if engineer.plateau and _since_the_best(ring, board) >= engineer.plateau:
        return "plateau", f"the last {engineer.plateau} nodes brought no better score"
    if not in_flight and not any(map(is_sound, board.values())):
        return "no parent", "no node has a sound score, so there is none to start from"
    if not in_flight and _is_full(ring, in_flight):
        return "max_nodes", f"max_nodes ({ring.project.budget.max_nodes}) was reached"
    return None


def _since_the_best(ring: Ring, board: Board) -> int:
    """Only nodes that were made for today's goal count, so a new prompt gets a new chance."""
    project, best, since = ring.project, None, 0
    assert project.scorer
    for name, entry in board.items():
        score = project.scorer.sign * (entry.screen.mean or 0)
        if is_sound(entry) and (best is None or score > best):
            best, since = score, 0
        elif (grown := project.grown.get(name)) and grown.phase == "finished" and not entry.is_pending:
            since += grown.stints[-1].goal == project.goal
    return since


def _gave_up(ring: Ring, engineer: Engineer) -> str | None:
    """Without a working review, no engineer's work could be accepted."""
    for kind, streak in ring.failures.items():
        if hopeless_end := next((end for end in streak if end.exit_code == HOPELESS_EXIT_CODE), None):
            return f"no {kind} can work: one {hopeless_end.reason}"
        if len(streak) >= engineer.max_failures:
            return f"{len(streak)} {kind}s in a row failed; the last: {streak[-1].reason}"
    return None


def _backed_off(ring: Ring, engineer: Engineer, wants: list[Want], now_s: float) -> Search:
    """From the second failure in a row, engineers start one at a time, each after twice the pause."""
    streak = max(ring.failures.values(), key=len, default=[])
    if len(streak) < 2:
        return Search(tuple(wants))
    others = tuple(want for want in wants if want.purpose != "engineer")
    engineers = [want for want in wants if want.purpose == "engineer"]
    waiting = [want for want in engineers if fate(ring, want) == "open"]
    failed_s = streak[-1].at_s
    # One that began before the failure may go on for hours, and says nothing about what has happened since.
    if not waiting or any(
        job.start.purpose == "engineer" and job.start.at_s >= failed_s for job in ring.running.values()
    ):
        return Search(others)
    due_s = failed_s + min(engineer.backoff_s * 2 ** (len(streak) - 2), _LONGEST_PAUSE_S)
    return Search(others, pause_until_s=due_s) if now_s < due_s else Search((*others, waiting[0]))
