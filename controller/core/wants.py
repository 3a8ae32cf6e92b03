"""A want: a task that has no output yet, with who wants it and why. And what has become of it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from jevctl.controller.core.events import Outcome, Purpose
from jevctl.controller.core.state import Ring, Work
from jevctl.controller.core.tasks import Task, Training

Fate = Literal["open", "running", "unfinished", "failed", "stalled", "void"]
FAULTY: tuple[Fate, ...] = ("failed", "stalled", "void")

MOST_LOSSES = 10  # in one ring, so that a job which takes its warden down with it cannot loop


class Want(NamedTuple):
    node: str
    view: str
    purpose: Purpose
    task: Task
    optional: bool = False  # once any node is complete, final selection goes on without it rather than be late


def fate(ring: Ring, want: Want) -> Fate:
    """A task gets one job a ring. It gets another if the host lost that one, by `retries`, or for final selection."""
    work, trains = ring.work[want.task.key], isinstance(want.task, Training)
    if work.damage and trains and want.purpose != "probe":  # anything but weights is simply made again
        return "void"
    if not work.jobs:
        return "failed" if earlier_crash(ring, want) else "open"
    start, end = work.jobs[-1].start, work.jobs[-1].end
    if end is None:
        return "running"
    if work.jobs[-1].dismissed:
        return "open"
    if end.outcome in ("lost", "finished"):
        return "open" if _count(work, "lost", "finished") < MOST_LOSSES else "unfinished"
    if end.outcome in ("failed", "stalled"):
        # Once no job may start, a retry that is still due is no reason to hide the failure.
        retries = 0 if ring.selection_ended else ring.project.terms_of(start.node, start.task).retries
        return "open" if _count(work, "failed", "stalled") <= retries else end.outcome
    if (
        end.outcome == "unfinished"
        and start.purpose != "engineer"
        and end.out_of_time
        and start.lane == "search"
        and ring.search_over
    ):
        # Whoever sealed the ring meant its search trainings to stop.
        stopped = trains and ring.end_requests and ring.project.view[start.view].role == "search"
        return "unfinished" if stopped else "open"
    return end.outcome


def earlier_crash(ring: Ring, want: Want) -> str | None:
    """A search makes many nodes that crash. Running each again in every ring would soon take all of `max_nodes`."""
    grown = ring.project.grown.get(want.node)
    return grown.crash.reason if grown and grown.crash and grown.crash.key == want.task.key else None


def _count(work: Work, *outcomes: Outcome) -> int:
    return sum(job.end is not None and job.end.outcome in outcomes for job in work.jobs)


def faulty(ring: Ring, wants: Iterable[Want]) -> list[Want]:
    return [want for want in wants if fate(ring, want) in FAULTY]


def hopeless(ring: Ring, wants: Iterable[Want]) -> bool:
    """Whether any of them will stay without an output in this ring."""
    return any(fate(ring, want) not in ("open", "running") for want in wants)
