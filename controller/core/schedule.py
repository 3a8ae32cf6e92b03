"""Fitting tasks on the ring's slots: those to start now, and how long a list of them would take."""

import heapq
from collections.abc import Iterable, Iterator

from jevctl.controller.core.lock import Budget
from jevctl.controller.core.policies.quota import open_queries
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Training
from jevctl.controller.core.wants import Want


def schedule(ring: Ring, wants: Iterable[Want]) -> Iterator[Want]:
    """The wants to start now, taken in their order. A job that waits for a score lends its slot to the scoring."""
    budget = ring.project.budget
    free = budget.slots - len(ring.running)
    lent = len({query.asked.job for query in open_queries(ring)} & ring.running.keys())
    admitted = training_nodes(ring) if budget.max_nodes and not ring.search_over else None
    for want in wants:
        if free + (lent if want.purpose == "query" else 0) <= 0:
            return
        if admitted is not None and isinstance(want.task, Training):
            if len(admitted | {want.node}) > (budget.max_nodes or 0):
                continue
            admitted.add(want.node)
        free -= 1
        yield want


def training_nodes(ring: Ring) -> set[str]:
    return {job.start.node for job in ring.jobs.values() if isinstance(job.start.task, Training)}


def makespan(budget: Budget, durations_s: Iterable[float]) -> float:
    """When the last would end, if each began in turn as soon as a slot was free."""
    ends_s = [0.0] * budget.slots
    for duration_s in durations_s:
        heapq.heapreplace(ends_s, ends_s[0] + duration_s)
    return max(ends_s)
