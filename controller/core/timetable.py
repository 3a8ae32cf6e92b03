"""A ring's deadlines, in seconds since its start. They only ever move earlier."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core.lock import Lock
from jevctl.supervisor.records import Deadlines

# Which deadlines a job has. After the search: those of a sample that the choice of a candidate waits for, those of
# a training, or the very last ones.
Lane = Literal["search", "choice", "final", "last"]

HURRIED_TAIL_S = 20.0
_KILL_MARGIN_S = 0.1  # for the killing to be over by cutoff
_LAST_TAIL_S = 0.6  # a job that cannot checkpoint has no use for a long one


class Timetable(Struct, frozen=True):
    wrap_up_s: float
    cutoff_s: float
    final_wrap_up_s: float
    final_cutoff_s: float  # what is left until stop is for sealing
    stop_s: float
    choice_s: float  # the candidate is chosen by then

    def search_by(self, wrap_up_s: float, cutoff_s: float) -> "Timetable":
        return replace(self, wrap_up_s=min(self.wrap_up_s, wrap_up_s), cutoff_s=min(self.cutoff_s, cutoff_s))

    def final_by(self, wrap_up_s: float, cutoff_s: float) -> "Timetable":
        wrap_up_s, cutoff_s = min(self.final_wrap_up_s, wrap_up_s), min(self.final_cutoff_s, cutoff_s)
        return replace(self, final_wrap_up_s=wrap_up_s, final_cutoff_s=cutoff_s)

    def choice_by(self, choice_s: float) -> "Timetable":
        return replace(self, choice_s=min(self.choice_s, choice_s))

    def deadlines(self, lane: Lane, node_tail_s: float) -> Deadlines:
        last_s = min(self.final_cutoff_s, self.choice_s) if lane == "choice" else self.final_cutoff_s
        final = (last_s - _LAST_TAIL_S if last_s < self.final_cutoff_s else self.final_wrap_up_s, last_s)
        wrap_up_s, cutoff_s = (self.wrap_up_s, self.cutoff_s) if lane == "search" else final
        tail_s = min(cutoff_s - wrap_up_s, node_tail_s, _LAST_TAIL_S if lane in ("choice", "last") else node_tail_s)
        return Deadlines(wrap_up_s, cutoff_s - tail_s / 3, cutoff_s - min(_KILL_MARGIN_S, tail_s / 10))


def sealing_s(lock: Lock) -> float:
    """The time kept for sealing: what it last took, or a share of `final_reserve`, but never most of the ring."""
    budget = lock.project.budget
    return max(min(lock.seal_s, budget.duration_s / 4), min(budget.final_reserve_s / 4, 30.0))


def first_timetable(lock: Lock, start_unix_s: float) -> Timetable:
    budget = lock.project.budget
    stop_s = budget.duration_s
    if lock.until_unix_s is not None:
        stop_s = min(stop_s, lock.until_unix_s - start_unix_s)
    final_cutoff_s = stop_s - sealing_s(lock)
    cutoff_s = min(stop_s - budget.final_reserve_s, final_cutoff_s)
    return Timetable(
        cutoff_s - budget.node_tail_s,
        cutoff_s,
        final_cutoff_s - budget.node_tail_s,
        final_cutoff_s,
        stop_s,
        final_cutoff_s,
    )
