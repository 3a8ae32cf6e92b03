"""The final reserve: how much time final selection needs, estimated again whenever a duration comes in."""

from jevctl.controller.core import events as ev
from jevctl.controller.core.bill import Bill
from jevctl.controller.core.policies.screening import Board, leaders
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.timetable import Timetable, sealing_s

SAFETY = 1.5
LEAST_SEARCH = 0.25  # of the ring
_NEWS = 0.1  # an estimate that changes by less than this share, and moves nothing, is not recorded


def reestimate(state: State, ring: Ring, board: Board, now_s: float) -> ev.ReserveEstimated | None:
    times, last, tail_s = ring.timetable, ring.reserve, _tail_s(ring)
    if ring.search_over or now_s >= times.wrap_up_s:
        return None
    earliest_s = max(now_s, LEAST_SEARCH * times.stop_s) + tail_s  # a search is never cut off sooner
    room_s = times.final_cutoff_s - min(earliest_s, times.cutoff_s)
    bill = _dearest(state, ring, board, room_s)
    safety_s = (SAFETY - 1) * bill.seconds + tail_s * bill.trains
    parts = [*bill.parts, *[ev.Part("safety", 0, round(safety_s, 3))] * bool(board)]
    parts.append(ev.Part("writing and sealing", 0, sealing_s(ring.lock)))
    total_s, fits = round(sum(part.seconds for part in parts), 3), bill.seconds <= room_s

    # What cannot fit still gets half of the ring if it has trainings for the next one to go on with, or is a guess.
    cutoff_s = (
        times.stop_s - total_s if fits else times.stop_s / 2 if bill.trains or bill.is_extrapolated else times.cutoff_s
    )
    cutoff_s = min(times.cutoff_s, max(cutoff_s, earliest_s))
    moved = times.search_by(max(cutoff_s - tail_s, min(times.wrap_up_s, earliest_s - tail_s)), cutoff_s)
    if tail_s > ring.project.budget.node_tail_s:
        moved = moved.final_by(times.final_cutoff_s - tail_s, times.final_cutoff_s)
    after_choice_s = SAFETY * (bill.seconds - bill.before_choice_s) + tail_s * bill.trains
    same = last is not None and last.fits == fits and abs(total_s - last.total_s) <= _NEWS * last.total_s
    if (same or not board) and _alike(moved, times):
        return None
    reserve = ev.Reserve(tuple(parts), total_s, bill.candidate, fits, round(after_choice_s, 3))
    return ev.ReserveEstimated(ring.name, now_s, reserve, moved)


def _alike(one: Timetable, other: Timetable) -> bool:
    return abs(one.wrap_up_s - other.wrap_up_s) < 0.01 and abs(one.final_wrap_up_s - other.final_wrap_up_s) < 0.01


def _tail_s(ring: Ring) -> float:
    """A slow save brings wrap-up forward, so that it is over before SIGTERM."""
    node_tail_s = ring.project.budget.node_tail_s
    save_s = max((ring.work[job.start.task.key].save_s for job in ring.running.values()), default=0.0)
    return max(node_tail_s, node_tail_s / 2 + SAFETY * save_s)


def _dearest(state: State, ring: Ring, board: Board, room_s: float) -> Bill:
    """Of the leaders' bills, the dearest that fits; if none does, that of the best."""
    baseline = ring.project.selection.baseline
    leading = [entry.name for entry in leaders(ring, board)]
    unscored = (entry.name for entry in board.values() if entry.name != baseline and entry.stage == "screening")
    bills = [Bill(state, ring, board, leading, name) for name in leading]
    bills = bills or [Bill(state, ring, board, [], next(unscored, None))]
    return max((bill for bill in bills if bill.seconds <= room_s), key=lambda bill: bill.seconds, default=bills[0])
