"""Fitting wanted tasks on the ring's slots."""

from collections.abc import Iterable, Iterator

from jevctl.controller.core.state import Ring
from jevctl.controller.core.training import Want


def schedule(ring: Ring, wants: Iterable[Want]) -> Iterator[Want]:
    """The tasks to start now. Those with a checkpoint go first, so that `max_nodes` never strands begun work."""
    budget = ring.project.budget
    free = budget.slots - len(ring.running)
    if free <= 0:
        return
    admitted = {job.start.node for job in ring.jobs.values()}
    for want in sorted(wants, key=lambda want: not ring.work[want.task.key].inherited):
        if want.node in admitted or budget.max_nodes is None or len(admitted) < budget.max_nodes:
            admitted.add(want.node)
            yield want
            if not (free := free - 1):
                return
