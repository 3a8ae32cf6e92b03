"""A node's state, with its reason. It is derived from the ring's work, never set."""

from jevctl.controller.core.events import NodeState, Outcome, Standing
from jevctl.controller.core.state import Ring, Work
from jevctl.controller.core.training import training_of, weights_of

_AFTER: dict[Outcome, NodeState] = {
    "unfinished": "carried_over",
    "failed": "failed",
    "void": "interrupted",
    "lost": "carried_over",
}
_PRECEDENCE: tuple[NodeState, ...] = ("running", "interrupted", "failed", "waiting", "carried_over", "done")


def standings(ring: Ring) -> dict[str, Standing]:
    if ring.settled:
        return {name: ring.settled.nodes[name] for name in ring.project.order}
    found: dict[str, Standing] = {}
    for name in ring.project.order:
        by_view = [_of_training(ring, name, view, found) for view in ring.project.train_inputs]
        found[name] = min(by_view, key=lambda standing: _PRECEDENCE.index(standing.state))
    return found


def succeeded(ring: Ring) -> bool:
    return any(standing.state in ("done", "carried_over") for standing in standings(ring).values())


def _of_training(ring: Ring, name: str, view: str, earlier: dict[str, Standing]) -> Standing:
    if training := training_of(ring, name, view):
        return _of_work(ring, name, ring.work[training.key])
    missing = [needed for needed in ring.project.nodes[name].needs if not weights_of(ring, needed, view)]
    for needed in missing:
        if earlier[needed].state in ("failed", "interrupted"):
            return Standing(earlier[needed].state, f"needs {needed}, which is {earlier[needed].state}")
    return Standing("carried_over" if ring.search_over else "waiting", f"needs {', '.join(missing)}")


def _of_work(ring: Ring, name: str, work: Work) -> Standing:
    if work.damage:
        return Standing("interrupted", f"{work.damage}; `--restart {name}` trains it anew")
    if work.output:
        maker = work.output.maker
        own = (maker.ring, maker.node) == (ring.name, name)
        return Standing("done", None if own else f"reused the weights of {maker.node} in {maker.ring}")
    if work.jobs:
        end = work.jobs[-1].end
        return Standing("running") if end is None else Standing(_AFTER[end.outcome], end.reason)
    if not ring.search_over:
        return Standing("waiting", "for a slot")
    most = ring.project.budget.max_nodes
    full = most is not None and len({job.start.node for job in ring.jobs.values()}) >= most
    return Standing("carried_over", f"not started: {'max_nodes was reached' if full else 'the search was over'}")
