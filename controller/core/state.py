"""The state of a workspace: a fold over its events. A ring's own state needs only that ring's events."""

from collections import defaultdict
from dataclasses import dataclass, field

from jevctl.controller.core import events as ev
from jevctl.controller.core.lock import Lock, Project
from jevctl.controller.core.tasks import Checkpoint, Maker, Output, Training
from jevctl.controller.core.timetable import HURRIED_TAIL_S, Timetable


@dataclass
class Job:
    start: ev.JobStarted
    end: ev.JobEnded | None = None


@dataclass
class Work:
    """What a ring has of one task."""

    inherited: tuple[Checkpoint, ...] = ()
    stored: list[Checkpoint] = field(default_factory=list)  # in this ring, oldest first
    jobs: list[Job] = field(default_factory=list)
    output: Output | None = None
    damage: str | None = None

    def kept(self, count: int) -> tuple[Checkpoint, ...]:
        """The `count` highest checkpoints and the pinned ones, by rising step."""
        by_step = {checkpoint.step: checkpoint for checkpoint in (*self.inherited, *self.stored)}
        highest = sorted(by_step)[-count:]
        return tuple(by_step[step] for step in sorted(by_step) if step in highest or by_step[step].pinned)

    @property
    def checkpoint(self) -> Checkpoint | None:
        return kept[-1] if (kept := self.kept(1)) else None


@dataclass
class Ring:
    locked: ev.RingLocked
    timetable: Timetable
    work: defaultdict[str, Work] = field(default_factory=lambda: defaultdict(Work))
    jobs: dict[int, Job] = field(default_factory=dict)
    running: dict[int, Job] = field(default_factory=dict)
    recoveries: list[ev.RingRecovered] = field(default_factory=list)
    end_requests: list[ev.EndRequested] = field(default_factory=list)
    search_over: bool = False
    checkpoints_verified: bool = False
    snapshot: str | None = None
    settled: ev.RingSettled | None = None
    trainings: dict[tuple[str, str], Training] = field(default_factory=dict, compare=False)  # a memo, by node and view

    @property
    def lock(self) -> Lock:
        return self.locked.lock

    @property
    def name(self) -> str:
        return self.locked.ring

    @property
    def project(self) -> Project:
        return self.locked.lock.project


@dataclass
class State:
    rings: dict[str, Ring] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)  # every finished task of the workspace, by key

    @property
    def latest(self) -> Ring | None:
        return next(reversed(self.rings.values()), None)


def apply(state: State, event: ev.Event) -> State:
    """Updates `state` in place, since a copy for each event would make a replay quadratic."""
    if isinstance(event, ev.RingLocked):
        state.rings[event.ring] = _opened(event)
        return state
    ring = state.rings[event.ring]
    match event:
        case ev.JobStarted():
            ring.jobs[event.job] = ring.running[event.job] = job = Job(event)
            ring.work[event.task.key].jobs.append(job)
        case ev.JobEnded():
            job = ring.running.pop(event.job)
            job.end = event
            if event.output:
                key = job.start.task.key
                ring.work[key].output = state.outputs[key] = Output(event.output, Maker(ring.name, job.start.node))
        case ev.CheckpointStored():
            ring.work[ring.jobs[event.job].start.task.key].stored.append(event.checkpoint)
        case ev.CheckpointDropped():
            ring.work[event.key].stored.remove(event.checkpoint)
        case ev.OutputReused():
            ring.work[event.key].output = event.output
        case ev.DamageFound():
            ring.work[event.key].damage = event.reason
        case ev.EndRequested():
            tail_s = ring.project.budget.node_tail_s
            grace_s = {"orderly": tail_s, "now": min(tail_s, HURRIED_TAIL_S), "abort": 0.0}[event.haste]
            ring.timetable = ring.timetable.brought_forward(event.at_s, event.at_s + grace_s)
            ring.end_requests.append(event)
        case ev.RingRecovered():
            ring.recoveries.append(event)
        case ev.SearchEnded():
            ring.timetable = ring.timetable.brought_forward(event.at_s, event.at_s)
            ring.search_over = True
        case ev.CheckpointsVerified():
            ring.checkpoints_verified = True
        case ev.SnapshotWritten():
            ring.snapshot = event.snapshot
        case ev.RingSettled():
            ring.settled = event
    return state


def _opened(event: ev.RingLocked) -> Ring:
    ring = Ring(event, event.timetable)
    for carried in event.lock.carried.values():
        for progress in carried.progress.values():
            ring.work[progress.training.key].inherited += progress.checkpoints
    return ring
