"""The snapshot: a ring's outcome, and the only thing that the next ring starts from."""

from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.abridging import changed
from jevctl.controller.core.lock import Carried, Pin, Win
from jevctl.controller.core.offspring import Crash, Grown
from jevctl.controller.core.policies.engineers import can_go_on
from jevctl.controller.core.policies.reuse import Inheritance
from jevctl.controller.core.policies.screening import Board, assess
from jevctl.controller.core.policies.selection import agenda_of, forfeited_pair, has_won
from jevctl.controller.core.policies.training import trainings_of, variants
from jevctl.controller.core.standing import standings, stands_as_it_is, what_became_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Prediction, Progress, Training
from jevctl.controller.core.wants import fate


class Snapshot(Struct, frozen=True):
    ring: str
    lock: str
    snapshot_in: str | None
    nodes: dict[str, ev.Standing]
    carried: dict[str, Carried]  # also of nodes that this ring did not have, so that they can come back
    pins: dict[str, Pin]
    result: ev.ResultLanded | None
    wins: tuple[Win, ...]
    grown: dict[str, Grown] = {}


def carried_by(ring: Ring) -> dict[str, Carried]:
    return ring.lock.carried | {name: carried_for(ring, name) for name in ring.project.order}


def snapshot_of(ring: Ring) -> Snapshot:
    carried = carried_by(ring)
    result = ring.landed[-1] if ring.landed else None
    wins = tuple(win for win in ring.lock.wins if win.pair != forfeited_pair(ring))
    won = has_won(ring) and result and result.node == ring.candidate
    if won and isinstance(ring.guard, ev.GuardBegun):
        win = Win(ring.name, str(ring.candidate), ring.guard.pair)
        wins = (*(each for each in wins if each.pair != win.pair), win)
    origin = (ring.name, ring.locked.hash, ring.lock.snapshot_in)
    board = assess(ring)
    nodes = standings(ring, board)
    grown = {name: _settled(ring, board, name, nodes.get(name)) for name in ring.project.grown}
    return Snapshot(*origin, nodes, carried, ring.lock.pins | ring.project.pins, result, wins, grown)


def abridged_snapshot(ring: Ring) -> Snapshot:
    """As it is stored: without what its lock says already, and the closing states that the ring before had too."""
    whole, lock = snapshot_of(ring), ring.lock
    carried, grown = changed(whole.carried, lock.carried), changed(whole.grown, lock.project.grown)
    return replace(whole, nodes=changed(whole.nodes, ring.earlier.closing), carried=carried, grown=grown)


def whole_snapshot(stored: Snapshot, ring: Ring) -> Snapshot:
    carried, grown = ring.lock.carried | stored.carried, ring.lock.project.grown | stored.grown
    closing = ring.earlier.closing | stored.nodes
    return replace(stored, nodes={name: closing[name] for name in ring.project.order}, carried=carried, grown=grown)


def _settled(ring: Ring, board: Board, name: str, standing: ev.Standing | None) -> Grown:
    grown = ring.project.grown[name]
    if grown.phase == "trial" and standing and not stands_as_it_is(ring, board, name):
        *earlier, last = grown.stints  # its next engineer should hear how the trial went
        return replace(grown, phase="open", stints=(*earlier, replace(last, reason=standing.reason)))
    grown = replace(grown, phase="finished") if grown.phase == "trial" else grown
    for want in board[name].screen.wants if name in board else ():
        own = want.node == name and isinstance(want.task, Training | Prediction)
        if own and fate(ring, want) == "failed" and not ring.work[want.task.key].checkpoint:
            return replace(grown, crash=Crash(want.task.key, what_became_of(ring, want)))
    return grown


def carried_for(ring: Ring, name: str) -> Carried:
    before, node = ring.lock.carried.get(name, Carried()), ring.project.nodes[name]
    # Of checks too, whose keys stay unknown in a ring that does not get as far as them.
    views, checks = ring.project.view, ring.project.selection.checks
    slots = {*views, *(each.slot(view) for check in checks for each in variants(check.train_seeds) for view in views)}
    progress = {slot: had for slot, had in before.progress.items() if slot in slots and node.train}
    for slot, training in trainings_of(ring, name):
        work = ring.work[training.key]
        weights = work.output or ring.kept(Inheritance).weights.get(training.key)
        progress[slot] = Progress(training, work.kept(node.keep_checkpoints), weights, work.seconds, work.save_s)
    searched = [progress.get(view) for view in ring.project.views_for["search"]]
    return Carried(progress, restarted=before.restarted and not all(each and each.weights for each in searched))


def has_work_left(ring: Ring) -> bool:
    """Whether a node is carried over, an engineer can go on, or final selection ran out of time."""
    if can_go_on(ring):
        return True
    cut_short = any(fate(ring, want) in ("open", "unfinished") for want in agenda_of(ring, assess(ring)).wants)
    return cut_short or any(standing.state == "carried_over" for standing in standings(ring).values())


def advanced(ring: Ring) -> bool:
    """Whether the ring made anything that the next can use: guard samples it cannot."""
    for name, grown in ring.project.grown.items():
        before = ring.lock.project.grown.get(name, Grown(grown.parent))
        if grown.phase != "retired" and (grown.is_candidate, grown.proposal) != (before.is_candidate, before.proposal):
            return True
    for work in ring.work.values():
        began_at = max((checkpoint.step for checkpoint in work.inherited), default=-1)
        if any(checkpoint.step > began_at for checkpoint in work.stored):
            return True
        start = work.jobs[-1].start if work.output and work.jobs else None
        if start and (isinstance(start.task, Training) or start.purpose not in ("guard", "query")):
            return True
    return False
