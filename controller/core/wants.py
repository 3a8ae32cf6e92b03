"""A want: a task that has no output yet, with who wants it and why. And what has become of it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from jevctl.controller.core.events import Purpose
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Task, Training

Fate = Literal["open", "running", "unfinished", "failed", "void"]

MOST_LOSSES = 10  # in one ring, so that a job which takes its warden down with it cannot loop


class Want(NamedTuple):
    node: str
    view: str
    purpose: Purpose
    task: Task


def fate(ring: Ring, want: Want) -> Fate:
    """A task gets one job a ring. It gets another if the host lost that one, or if final selection needs it."""
    work, trains = ring.work[want.task.key], isinstance(want.task, Training)
    if work.damage and trains:  # anything but weights is simply made again
        return "void"
    if not work.jobs:
        return "open"
    start, end = work.jobs[-1].start, work.jobs[-1].end
    if end is None:
        return "running"
    if end.outcome in ("lost", "finished"):
        return "open" if len(work.jobs) < MOST_LOSSES else "unfinished"
    if end.outcome == "unfinished" and end.out_of_time and start.lane == "search" and ring.search_over:
        # Whoever sealed the ring meant its search trainings to stop.
        stopped = trains and ring.end_requests and ring.project.view[start.view].role == "search"
        return "unfinished" if stopped else "open"
    return end.outcome


def hopeless(ring: Ring, wants: Iterable[Want]) -> bool:
    """Whether any of them will stay without an output in this ring."""
    return any(fate(ring, want) not in ("open", "running") for want in wants)
