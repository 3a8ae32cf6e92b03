"""What to do next: events to record, or else effects to have under way."""

from collections.abc import Iterator

from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Effect, Reuse, Supervise, VerifyCheckpoints, WriteSnapshot
from jevctl.controller.core.schedule import schedule
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import Ring, State, Work, apply
from jevctl.controller.core.training import Want, earlier_weights, wanted

MOST_LOSSES = 10  # in one ring, so that a job which takes its warden down with it cannot loop


def advance(state: State, now_s: float) -> tuple[list[ev.Event], list[Effect]]:
    """Apply the plan's own decisions until it has none. They must be durable before any of the effects begins."""
    decided: list[ev.Event] = []
    while True:
        decisions, effects = plan(state, now_s)
        if not decisions:
            return decided, effects
        for event in decisions:
            apply(state, event)
        decided += decisions


def plan(state: State, now_s: float) -> tuple[list[ev.Event], list[Effect]]:
    ring = state.latest
    if ring is None or ring.settled:
        return [], []
    if ring.search_over:
        return _seal(ring, now_s)
    decisions: list[ev.Event] = []
    effects: list[Effect] = [Supervise(job) for job in ring.running]
    to_run = []
    for want in wanted(ring):
        work = ring.work[want.task.key]
        if work.stored:
            decisions += _superseded(ring, want)
        if not _is_open(work):
            continue
        if weights := earlier_weights(state, ring, want):
            effects.append(Reuse(want.task.key, weights))
        elif now_s < ring.timetable.wrap_up_s:
            to_run.append(want)
    for number, (node, view, task) in enumerate(schedule(ring, to_run), start=len(ring.jobs) + 1):
        decisions.append(ev.JobStarted(ring.name, now_s, number, node, view, task, ring.work[task.key].checkpoint))
    if not decisions and not effects:
        decisions.append(ev.SearchEnded(ring.name, now_s))
    return decisions, effects


def _is_open(work: Work) -> bool:
    """A task gets one job a ring, and another only if the host lost that one."""
    if work.output or work.damage:
        return False
    return len(work.jobs) < MOST_LOSSES and all(job.end and job.end.outcome == "lost" for job in work.jobs)


def _superseded(ring: Ring, want: Want) -> Iterator[ev.CheckpointDropped]:
    work = ring.work[want.task.key]
    kept = list(work.kept(ring.project.nodes[want.node].keep_checkpoints))
    for checkpoint in reversed(work.stored):
        if checkpoint in kept:
            kept.remove(checkpoint)
        else:
            yield ev.CheckpointDropped(ring.name, want.task.key, checkpoint)


def _seal(ring: Ring, now_s: float) -> tuple[list[ev.Event], list[Effect]]:
    """Each step is told from the ledger, so a seal can be taken up after a crash at any of them."""
    if not ring.checkpoints_verified:
        return [], [VerifyCheckpoints()]
    if ring.snapshot is None:
        return [], [WriteSnapshot()]
    return [ev.RingSettled(ring.name, now_s, standings(ring))], []
