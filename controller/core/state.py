"""The state of a workspace. A ring's own needs its events, and the abridged ones of the rings that it goes on from."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import proxy

from jevctl.controller.core import events as ev
from jevctl.controller.core.abridging import Abridged, Account, account_of
from jevctl.controller.core.bound import Verdict
from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import Lock, Pin, Project
from jevctl.controller.core.tasks import Checkpoint, Output, Training
from jevctl.controller.core.timetable import Timetable

_Kept = TypeVar("_Kept")


@dataclass(slots=True)
class Job:
    start: ev.JobStarted
    end: ev.JobEnded | None = None
    dismissed: bool = False

    @property
    def makes_weights(self) -> bool:
        return isinstance(self.start.task, Training) and self.start.purpose != "probe"


@dataclass(slots=True)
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
    account: Account
    earlier: Account  # of the ring that it follows
    abridged: list[Abridged]
    work: defaultdict[str, Work] = field(default_factory=lambda: defaultdict(Work))
    jobs: dict[int, Job] = field(default_factory=dict)
    jobs_by_node: dict[str, list[Job]] = field(default_factory=dict)
    running: dict[int, Job] = field(default_factory=dict)
    superseded: dict[str, list[Checkpoint]] = field(default_factory=dict)  # by key, until they are dropped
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
    news: list[str] = field(default_factory=list)  # each key whose work changed, and each node that grew, in turn
    # What policies have derived: of each node, what only its growth can change, and the rest by its kind.
    notes: defaultdict[str, dict[object, Any]] = field(default_factory=lambda: defaultdict(dict), compare=False)
    memo: dict[object, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        self.name: str = self.locked.ring
        assert self.account.lock
        self.lock: Lock = self.account.lock
        self.project: Project = self.lock.project  # and then the nodes that engineers make

    def kept(self, kind: Callable[["Ring"], _Kept]) -> _Kept:
        """The ring's one `kind`. It is made anew after an event that bears on every node."""
        if kind not in self.memo:
            self.memo[kind] = kind(proxy(self))  # no cycle, so that a ring is freed as soon as it is let go
        found: _Kept = self.memo[kind]
        return found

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


@dataclass(frozen=True)
class Summary:
    """All that later rings need to know of one, so that a workspace's rings need not fit in memory together."""

    tally: ev.Tally
    snapshot: str | None  # once it is settled
    follows: str | None
    guard_seeds: tuple[int, ...]
    pins: dict[str, Pin]
    last_grown: int
    seal_s: float | None  # unless a crash held it up


@dataclass
class State:
    """The latest ring, and what belongs to the workspace rather than to one history, so that no fork escapes it."""

    latest: Ring | None = None
    past: dict[str, Summary] = field(default_factory=dict)
    abridged: dict[str, list[Abridged]] = field(default_factory=dict)  # by ring, since any may be continued
    outputs: dict[str, Output] = field(default_factory=dict)  # every finished task, by key
    spent: Counter[tuple[str, str]] = field(default_factory=Counter)  # by chain and node
    charges: dict[tuple[str, str, str], ev.QueryAdmitted] = field(default_factory=dict)  # by chain, node and id
    failed_pairs: dict[str, str] = field(default_factory=dict)  # -> the ring in which it failed
    dropped: set[str] = field(default_factory=set)  # trees that `gc` took, and that were not stored again
    elsewhere: dict[str, ev.Tally] = field(default_factory=dict)  # by identity

    def account_of(self, ring: str | None) -> Account:
        return self.latest.account if self.latest and self.latest.name == ring else account_of(ring, self.abridged)

    @property
    def tallies(self) -> list[ev.Tally]:
        """Of all rings but the latest, here or elsewhere."""
        return [*(each.tally for each in self.past.values()), *self.elsewhere.values()]
