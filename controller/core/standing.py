"""A node's state, with its reason. It is derived from what is still wanted for the node, never set."""

from jevctl.controller.core.events import NodeState, Standing
from jevctl.controller.core.policies.engineers import to_continue
from jevctl.controller.core.policies.screening import Board, Entry, assess, own_wants, to_face_the_guard
from jevctl.controller.core.policies.selection import agenda_of
from jevctl.controller.core.policies.training import weights_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Engineering, Training, kind_of
from jevctl.controller.core.wants import Fate, Want, earlier_crash, fate, faulty

_AFTER: dict[Fate, NodeState] = {
    "unfinished": "carried_over",
    "failed": "failed",
    "stalled": "stalled",
    "void": "interrupted",
}
_PRECEDENCE: tuple[NodeState, ...] = (
    "running",
    "interrupted",
    "failed",
    "stalled",
    "rejected",
    "waiting",
    "carried_over",
    "duplicate",
    "done",
)


def standings(ring: Ring, board: Board | None = None, in_selection: bool = True) -> dict[str, Standing]:
    if ring.settled:
        return {name: ring.account.closing[name] for name in ring.project.order}
    board = board or assess(ring)
    found = {name: [_of_node(ring, board, name)] for name in ring.project.order}
    for want in agenda_of(ring, board).wants if in_selection else ():
        if standing := _in_selection(ring, want):
            found[want.node].insert(0, standing)
    return {name: _with_score(_gravest(each), board.get(name)) for name, each in found.items()}


def succeeded(ring: Ring) -> bool:
    states = {name: standing.state for name, standing in standings(ring).items()}
    baseline_failed = states.get(ring.project.selection.baseline or "") in ("failed", "stalled", "interrupted")
    return not baseline_failed and any(state in ("done", "carried_over") for state in states.values())


def what_became_of(ring: Ring, want: Want) -> str:
    if crash := earlier_crash(ring, want):
        return crash
    work = ring.work[want.task.key]
    end = work.jobs[-1].end if work.jobs else None
    if work.damage and isinstance(want.task, Training):
        return f"{work.damage}; `--restart {want.node}` trains it anew"
    reason = end.reason if end and end.reason else f"not started: {_why_not_started(ring, want)}"
    if isinstance(want.task, Engineering):
        return f"its engineer: {reason}"
    if isinstance(want.task, Training) and ring.project.view[want.view].role == "search" and want.purpose != "check":
        return reason
    return f"its {kind_of(want.task)} job on {want.view} ({want.purpose}): {reason}"


def _with_score(standing: Standing, entry: Entry | None) -> Standing:
    """So that nobody has to screen a sealed ring again."""
    if entry is None:
        return standing
    return Standing(standing.state, standing.reason, entry.score, entry.repeats)


def _gravest(found: list[Standing]) -> Standing:
    return min(found, key=lambda standing: _PRECEDENCE.index(standing.state))


def _of_node(ring: Ring, board: Board, name: str) -> Standing:
    grown = ring.project.grown.get(name)
    if grown is None or grown.phase == "finished":
        return _in_search(ring, board, name)
    if grown.phase == "retired":
        last = grown.stints[-1]
        return Standing("stalled" if last.outcome == "stalled" else "failed", f"its engineer: {last.reason}")
    if grown.phase == "open":
        wants, objection, _ = to_continue(ring, board, name)
        if objection or not wants:
            return Standing("rejected", objection) if objection else Standing("carried_over", "there is no [engineer]")
        own = _of_want(ring, wants[0])
        return (
            Standing(own.state, f"{own.reason}; the next ring takes it up")
            if own.state in ("failed", "stalled")
            else own
        )
    tried = _in_search(ring, board, name)
    if tried.state in ("running", "waiting") or stands_as_it_is(ring, board, name):
        return tried
    return Standing("carried_over", f"its engineer: {grown.stints[-1].reason}; tried as it stands: {tried.reason}")


def stands_as_it_is(ring: Ring, board: Board, name: str) -> bool:
    """Whether unfinished work has had its chance as a candidate, so that no engineer goes on with it."""
    entry = board[name]
    is_parent = any(each.parent == name for each in ring.project.grown.values())
    if entry.holdup and entry.holdup.objection:  # that it is not fit to be tried yet is the reason to go on
        return entry.holdup.occasion != "unfinished"
    return is_parent or (entry.score is not None and entry.stage != "duplicate")


def _in_search(ring: Ring, board: Board, name: str) -> Standing:
    entry = board.get(name)
    if entry and entry.fault:
        return Standing("failed", entry.fault)
    if entry and entry.holdup and entry.holdup.objection:
        return Standing("rejected", entry.holdup.objection)
    if entry and entry.complete and (failed := faulty(ring, to_face_the_guard(ring, entry).wants)):
        return _of_want(ring, failed[0])
    if entry and entry.stage == "duplicate":
        return Standing("duplicate", f"the same predictions as {entry.against}")
    if wants := own_wants(ring, board, name):
        return _gravest([_of_want(ring, want) if want.node == name else _of_need(ring, want) for want in wants])
    if entry and entry.stage == "held":
        return Standing("carried_over" if ring.selection_ended else "waiting", f"for the score of {entry.against}")
    if entry and entry.stage == "not promoted":
        return Standing("done", f"not promoted: no better than its parent, {entry.against}")
    weights = weights_of(ring, name, ring.project.views_for["search"][0])
    if weights and (weights.maker.ring, weights.maker.node) != (ring.name, name):
        return Standing("done", f"reused the weights of {weights.maker.node} in {weights.maker.ring}")
    return Standing("done")


def _in_selection(ring: Ring, want: Want) -> Standing | None:
    """Work for final selection changes a node's state only if it is a training, or the only hope of a result."""
    standing = _of_want(ring, want)
    baseline = ring.project.selection.baseline
    vital = want.purpose == "result" and baseline in (None, want.node)
    if vital or standing.state in ("running", "interrupted"):
        return standing
    if standing.state in ("failed", "stalled"):
        return Standing("done", standing.reason)
    return standing if isinstance(want.task, Training) and not ring.hurried else None


def _of_want(ring: Ring, want: Want) -> Standing:
    became = fate(ring, want)
    if became == "running":
        doing = "engineer" if want.purpose == "engineer" else f"{kind_of(want.task)} ({want.purpose})"
        return Standing("running", None if isinstance(want.task, Training) else doing)
    if became == "open" and not ring.selection_ended:
        return Standing("waiting", "for a slot" + " and a GPU" * bool(ring.project.terms_of(want.node, want.task).gpus))
    return Standing(_AFTER.get(became, "carried_over"), what_became_of(ring, want))


def _of_need(ring: Ring, want: Want) -> Standing:
    state = _of_want(ring, want).state
    if state in ("failed", "stalled", "interrupted"):
        return Standing(state, f"needs {want.node}, which is {state}")
    return Standing("carried_over" if ring.search_over else "waiting", f"needs {want.node}")


def _why_not_started(ring: Ring, want: Want) -> str:
    most = ring.project.budget.max_nodes
    if isinstance(want.task, Training | Engineering) and most is not None and len(ring.admitted - {want.node}) >= most:
        return "max_nodes was reached"
    spent = ring.stopped and ring.stopped.cause in ("max_cost", "failures")
    return ring.stopped.reason if ring.stopped and spent else "there was no time left"
