"""The state of a workspace. A ring's own state needs only that ring's events."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from jevctl.controller.core import events as ev
from jevctl.controller.core.bound import Verdict
from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import Lock, Project
from jevctl.controller.core.tasks import Checkpoint, Output
from jevctl.controller.core.timetable import Timetable


@dataclass
class Job:
    start: ev.JobStarted
    end: ev.JobEnded | None = None
    dismissed: bool = False


@dataclass
class Work:
    """What a ring has of one task."""

    inherited: tuple[Checkpoint, ...] = ()
    stored: list[Checkpoint] = field(default_factory=list)  # in this ring, oldest first
    jobs: list[Job] = field(default_factory=list)
    output: Output | None = None
    damage: str | None = None
    seconds: float = 0.0  # over all rings
    save_s: float = 0.0

    def kept(self, count: int) -> tuple[Checkpoint, ...]:
        """The `count` highest checkpoints and the pinned ones, by rising step."""
        by_step = {checkpoint.step: checkpoint for checkpoint in (*self.inherited, *self.stored)}
        highest = sorted(by_step)[-count:]
        return tuple(by_step[step] for step in sorted(by_step) if step in highest or by_step[step].pinned)

    @property
    def checkpoint(self) -> Checkpoint | None:
        return kept[-1] if (kept := self.kept(1)) else None


@dataclass
class Query:
    asked: ev.QueryAsked
    admitted: ev.QueryAdmitted | None = None
    answer: ev.Answer | None = None


@dataclass
class Try:
    asked: ev.TryAsked
    answered: ev.TryAnswered | None = None


@dataclass
class Ring:
    locked: ev.RingLocked
    timetable: Timetable
    work: defaultdict[str, Work] = field(default_factory=lambda: defaultdict(Work))
    jobs: dict[int, Job] = field(default_factory=dict)
    running: dict[int, Job] = field(default_factory=dict)
    queries: dict[tuple[int, str], Query] = field(default_factory=dict)
    tries: dict[tuple[int, str], Try] = field(default_factory=dict)
    admitted: set[str] = field(default_factory=set)  # the nodes that count against `max_nodes`
    costs: dict[int, float] = field(default_factory=dict)  # by job
    # Of engineers, and of reviews, since one last did well.
    failures: dict[ev.Purpose, list[ev.JobEnded]] = field(default_factory=dict)
    stopped: ev.SearchStopped | None = None
    exposed: dict[int, ev.Purpose] = field(default_factory=dict)
    reserve: ev.Reserve | None = None
    recoveries: list[ev.RingRecovered] = field(default_factory=list)
    end_requests: list[ev.EndRequested] = field(default_factory=list)
    search_over: bool = False
    candidate: str | None = None
    guard: ev.GuardBegun | ev.GuardSkipped | None = None
    verdict: Verdict | None = None
    landed: list[ev.ResultLanded] = field(default_factory=list)  # the last one stands
    selection_ended: ev.SelectionEnded | None = None
    checkpoints_verified: bool = False
    snapshot: str | None = None
    settled: ev.RingSettled | None = None
    locked_as: str | None = None  # if it was imported
    tallies: list[ev.Tally] = field(default_factory=list)  # that were imported after its seal
    memo: dict[object, Any] = field(default_factory=dict, compare=False)  # of what later events cannot change

    def __post_init__(self) -> None:
        self.name: str = self.locked.ring
        self.lock: Lock = self.locked.lock
        self.project: Project = self.lock.project  # and then the nodes that engineers make

    @property
    def cost(self) -> float:
        """Of the whole chain, up to now."""
        return self.lock.cost + sum(self.costs.values())

    @property
    def hurried(self) -> bool:
        """Ended so that there is no final selection."""
        return any(request.haste != "orderly" for request in self.end_requests)

    @property
    def identity(self) -> str:
        """The same in every workspace. Two workspaces can make the same lock, but not at the same instant."""
        return key_of([self.locked.hash, self.locked.origin])


@dataclass
class State:
    """The rings, and what belongs to the workspace rather than to one history, so that no fork escapes it."""

    rings: dict[str, Ring] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)  # every finished task, by key
    spent: Counter[tuple[str, str]] = field(default_factory=Counter)  # by chain and node
    charges: dict[tuple[str, str, str], ev.QueryAdmitted] = field(default_factory=dict)  # by chain, node and id
    failed_pairs: dict[str, str] = field(default_factory=dict)  # -> the ring in which it failed
    dropped: set[str] = field(default_factory=set)  # trees that `gc` took, and that were not stored again
    elsewhere: dict[str, ev.Tally] = field(default_factory=dict)  # by identity

    @property
    def latest(self) -> Ring | None:
        return next(reversed(self.rings.values()), None)
