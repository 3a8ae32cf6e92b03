"""What a ring has used up, in the little that another workspace needs to know of it."""

from msgspec.structs import replace

from jevctl.controller.core.events import GuardBegun, Tally
from jevctl.controller.core.policies.guard import truths_faced
from jevctl.controller.core.state import Ring, State


def tallies_beside(state: State, history: list[Ring]) -> list[Tally]:
    """Of every other ring that the workspace knows of. Only those of the same chain say what they spent."""
    within, chain = {ring.name for ring in history}, history[-1].lock.chain
    here = [_tally(ring) for ring in state.rings.values() if ring.name not in within]
    every = (*here, *state.elsewhere.values())
    return [t if t.chain == chain else replace(t, chain=None, queries=(), cost=0.0, nodes=()) for t in every]


def _tally(ring: Ring) -> Tally:
    failed = ring.verdict and not ring.verdict.passed
    failed_pair = ring.guard.pair if isinstance(ring.guard, GuardBegun) and failed else None
    queries = tuple(query.admitted for query in ring.queries.values() if query.admitted)
    seeds, truths = tuple(ring.exposed), tuple(sorted(truths_faced(ring)))
    spend = ring.lock.chain, queries, sum(ring.costs.values()), (*ring.project.order, *ring.project.shelved)
    return Tally(ring.name, ring.identity, seeds, ring.lock.searched, truths, failed_pair, *spend)


def joined(known: Tally | None, new: Tally) -> Tally:
    """Two files may tell of the same ring: at different times, or one of them without its spend."""
    if known is None:
        return new
    return replace(
        known,
        seeds=max(known.seeds, new.seeds, key=len),
        truths=known.truths or new.truths,
        failed_pair=known.failed_pair or new.failed_pair,
        chain=known.chain or new.chain,
        queries=max(known.queries, new.queries, key=len),
        cost=max(known.cost, new.cost),
        nodes=max(known.nodes, new.nodes, key=len),
    )
