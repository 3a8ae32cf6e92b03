"""Fitting tasks on the ring's slots, GPUs and memory: those to start now, and how long a list of them would take."""

import heapq
from collections.abc import Iterable, Iterator

from jevctl.controller.core.lock import Budget, Terms
from jevctl.controller.core.policies.quota import open_queries
from jevctl.controller.core.policies.tries import open_tries
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Engineering, Training
from jevctl.controller.core.wants import Want

Gpus = tuple[str, ...]


class _Room:
    def __init__(self, budget: Budget) -> None:
        self.slots, self._memory_bytes = budget.slots, budget.memory_bytes
        self._holders = dict.fromkeys(budget.gpus, 0)
        self._only_slots = budget.slurm is not None

    def fit(self, terms: Terms) -> Gpus | None:
        """The GPUs that such a job would get, or None if there is no room for it."""
        if self._only_slots:
            return () if self.slots > 0 else None
        free = tuple(uuid for uuid, holders in self._holders.items() if not holders)[: terms.gpus]
        fits = self.slots > 0 and len(free) == terms.gpus and (terms.memory_bytes or 0) <= max(0, self._memory_bytes)
        return free if fits else None

    def occupy(self, terms: Terms, gpus: Gpus, count: int = 1) -> None:
        self.slots -= count
        self._memory_bytes -= count * (terms.memory_bytes or 0)
        for uuid in gpus:
            self._holders[uuid] += count


def schedule(ring: Ring, wants: Iterable[Want]) -> Iterator[tuple[Want, Gpus]]:
    """The wants to start now, taken in their order. A job that waits for a score or a try lends all it has to that."""
    project, budget = ring.project, ring.project.budget
    room, room_for_queries = _Room(budget), _Room(budget)
    asking = {query.asked.job for query in open_queries(ring)} | {asked.job for asked in open_tries(ring)}
    trying = {job.start.node for job in ring.running.values() if job.start.purpose == "try"}
    for number, job in ring.running.items():
        if number in asking and job.start.purpose == "engineer" and job.start.node in trying:
            continue  # its try has its place
        for each in [room] if number in asking else [room, room_for_queries]:
            each.occupy(project.terms_of(job.start.node, job.start.task), job.start.gpus)
    admitted = set(ring.admitted) if budget.max_nodes and not ring.search_over else None
    for want in wants:
        if room_for_queries.slots <= 0:
            return
        terms = project.terms_of(want.node, want.task)
        if (gpus := (room_for_queries if want.purpose in ("query", "try") else room).fit(terms)) is None:
            continue
        if admitted is not None and isinstance(want.task, Training | Engineering) and want.purpose != "try":
            if len(admitted | {want.node}) > (budget.max_nodes or 0):
                continue
            admitted.add(want.node)
        for each in (room, room_for_queries):
            each.occupy(terms, gpus)
        yield want, gpus


def makespan(budget: Budget, jobs: Iterable[tuple[float, Terms]]) -> float:
    """When the last would end, if each began in turn as soon as there was room for it."""
    room, now_s = _Room(budget), 0.0
    running: list[tuple[float, int, Terms, Gpus]] = []
    for number, (seconds, terms) in enumerate(jobs):
        while (gpus := room.fit(terms)) is None and running:
            now_s, _, done, freed = heapq.heappop(running)
            room.occupy(done, freed, count=-1)
        room.occupy(terms, gpus or ())
        heapq.heappush(running, (now_s + seconds, number, terms, gpus or ()))
    return max((end_s for end_s, *_ in running), default=now_s)
