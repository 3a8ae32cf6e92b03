"""What the end of an engineer's job does to its node, and to the search."""

from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.growth import with_grown
from jevctl.controller.core.offspring import Grown, Handover, Stint
from jevctl.controller.core.state import Ring
from jevctl.job import HOPELESS_EXIT_CODE


def count_failure(ring: Ring, start: ev.JobStarted, end: ev.JobEnded) -> None:
    streak = ring.failures.setdefault(start.purpose, [])
    if end.ruling or (end.outcome in ("finished", "unfinished") and end.handover and end.handover.proposal):
        streak.clear()
    elif end.outcome != "lost" and not (end.outcome == "unfinished" and end.out_of_time):
        # Those that ran side by side met the same trouble, and count once.
        streak += [end] * (not streak or start.at_s >= streak[-1].at_s or end.exit_code == HOPELESS_EXIT_CODE)


def end_stint(ring: Ring, name: str, end: ev.JobEnded) -> None:
    project, handover = ring.project, end.handover or Handover()
    assert project.engineer and project.engineer.agent.prompt
    grown = project.grown[name]
    answers = (query.answer for (job, _), query in ring.queries.items() if job == end.job and query.answer)
    stint = Stint(
        ring.name,
        project.goal,
        project.engineer.agent.prompt,
        end.outcome,
        end.reason,
        handover,
        end.logs,
        replace(end.spend, cost=ring.costs.get(end.job, 0.0)),
        tries=sum(job == end.job for job, _ in ring.tries),
        scores=tuple(answer.score for answer in answers if answer.score is not None),
    )
    # Work from an earlier ring outlives two bad starts, as by a rate limit, and any number with a bad key.
    was_carried = any(each.outcome == "unfinished" for each in grown.stints[-2:])
    if end.outcome in ("failed", "stalled") and not was_carried and end.exit_code != HOPELESS_EXIT_CODE:
        grown = replace(grown, phase="retired")
    elif handover.proposal and end.outcome in ("finished", "unfinished"):
        grown = replace(grown, phase="finished" if end.outcome == "finished" else "trial", proposal=handover.proposal)
    grow(ring, name, replace(grown, stints=(*grown.stints, stint)))


def grow(ring: Ring, name: str, grown: Grown) -> None:
    ring.project = with_grown(ring.project, {name: grown})
    ring.notes.pop(name, None)
    ring.news.append(name)
