"""What a ring has used up, in the little that later rings, and other workspaces, need to know of it."""

import sys
from collections.abc import Collection

from msgspec.structs import replace

from jevctl.controller.core.events import GuardBegun, Tally
from jevctl.controller.core.state import Ring, State, Summary


def summaries(state: State) -> dict[str, Summary]:
    """Of all the workspace's own rings, oldest first."""
    return state.past | ({state.latest.name: summary_of(state.latest)} if state.latest else {})


def summary_of(ring: Ring) -> Summary:
    lock, settled, ended = ring.lock, ring.settled, ring.selection_ended
    seal_s = round(settled.at_s - ended.at_s, 3) if settled and ended and not ring.recoveries else None
    snapshot, project = ring.snapshot if settled else None, ring.project
    return Summary(_tally(ring), snapshot, lock.follows, lock.guard_seeds, project.pins, project.last_grown, seal_s)


def tallies_beside(state: State, history: Collection[str], chain: str | None) -> list[Tally]:
    """Of every other ring that the workspace knows of. Only those of the same chain say what they spent."""
    here = [each.tally for name, each in summaries(state).items() if name not in history]
    every = (*here, *state.elsewhere.values())
    return [t if t.chain == chain else replace(t, chain=None, queries=(), cost=0.0, nodes=()) for t in every]


def _tally(ring: Ring) -> Tally:
    failed = ring.verdict and not ring.verdict.passed
    failed_pair = ring.guard.pair if isinstance(ring.guard, GuardBegun) and failed else None
    queries = tuple(query.admitted for query in ring.queries.values() if query.admitted)
    truths = tuple(sorted(ring.project.guard_truths)) if ring.guard and "guard" in ring.exposed.values() else ()
    names = tuple(map(sys.intern, (*ring.project.order, *sorted(ring.project.shelved))))  # most recur in every ring
    spend = ring.lock.chain, queries, sum(ring.costs.values()), names
    return Tally(ring.name, ring.identity, tuple(ring.exposed), ring.lock.searched, truths, failed_pair, *spend)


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
