"""A ring's deadlines, in seconds since its start. They only ever move earlier."""

from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core.lock import Lock
from jevctl.supervisor.records import Deadlines

HURRIED_TAIL_S = 20.0
_KILL_MARGIN_S = 0.1  # for the killing to be over by cutoff


class Timetable(Struct, frozen=True):
    wrap_up_s: float
    cutoff_s: float
    stop_s: float

    def brought_forward(self, wrap_up_s: float, cutoff_s: float) -> "Timetable":
        return replace(self, wrap_up_s=min(self.wrap_up_s, wrap_up_s), cutoff_s=min(self.cutoff_s, cutoff_s))

    def search_deadlines(self) -> Deadlines:
        tail_s = self.cutoff_s - self.wrap_up_s
        return Deadlines(self.wrap_up_s, self.cutoff_s - tail_s / 3, self.cutoff_s - min(_KILL_MARGIN_S, tail_s / 10))


def first_timetable(lock: Lock, start_unix_s: float) -> Timetable:
    budget = lock.project.budget
    stop_s = budget.duration_s
    if lock.until_unix_s is not None:
        stop_s = min(stop_s, lock.until_unix_s - start_unix_s)
    cutoff_s = stop_s - budget.final_reserve_s
    return Timetable(cutoff_s - budget.node_tail_s, cutoff_s, stop_s)
