"""All that can happen. These names and fields are the ledger's format; `at_s` is seconds since the ring's start."""

from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from jevctl.controller.core.bound import Verdict
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.offspring import Handover, Proposal, Ruling, Spend
from jevctl.controller.core.tasks import Checkpoint, Measure, Output, Prediction, Scoring, Task
from jevctl.controller.core.timetable import Lane, Timetable
from jevctl.supervisor.records import Allocation, Origin, Usage

NodeState = Literal[
    "waiting", "running", "done", "carried_over", "failed", "stalled", "interrupted", "rejected", "duplicate"
]
Outcome = Literal["finished", "unfinished", "failed", "stalled", "void", "lost"]
Purpose = Literal[
    "train", "screen", "promotion", "guard", "result", "check", "query", "engineer", "try", "review", "probe"
]
StopCause = Literal["max_nodes", "max_cost", "target", "plateau", "failures", "no parent"]
Haste = Literal["orderly", "now", "abort"]


class Standing(Struct, frozen=True):
    state: NodeState
    reason: str | None = None
    score: float | None = None
    repeats: str | None = None  # the node whose predictions it has too


class _Event(Struct, frozen=True):
    ring: str


class RingLocked(_Event, frozen=True):
    hash: str
    lock: Lock  # abridged
    origin: Origin
    timetable: Timetable
    host: str
    jevctl: str
    allocation: Allocation | None = None  # that its controller ran in


class RingRecovered(_Event, frozen=True):
    at_s: float
    host: str


class EndRequested(_Event, frozen=True):
    at_s: float
    haste: Haste
    by: str  # the command or signal
    user: str


class JobStarted(_Event, frozen=True):
    at_s: float
    job: int
    node: str
    view: str
    purpose: Purpose
    lane: Lane
    task: Task
    resume: Checkpoint | None
    gpus: tuple[str, ...] = ()


class CheckpointStored(_Event, frozen=True):
    job: int
    checkpoint: Checkpoint
    save_s: float = 0.0


class CheckpointDropped(_Event, frozen=True):
    key: str
    checkpoint: Checkpoint


class JobEnded(_Event, frozen=True):
    at_s: float
    job: int
    outcome: Outcome
    reason: str | None = None
    output: str | None = None
    logs: str | None = None
    exit_code: int | None = None
    usage: Usage = Usage()
    progress: dict[str, Any] = {}
    measure: Measure | None = None
    out_of_time: bool = False  # it was asked to wrap up, or cut off
    torn_save_s: float = 0.0  # how long it had been saving a checkpoint that it never published
    spend: Spend = Spend()
    ruling: Ruling | None = None
    handover: Handover | None = None


class JobDismissed(_Event, frozen=True):
    """Nobody waits for its output any more."""

    job: int


class CostReported(_Event, frozen=True):
    job: int
    cost: float  # since it began


class TryAsked(_Event, frozen=True):
    job: int
    token: str
    view: str
    proposal: Proposal


class TryAnswered(_Event, frozen=True):
    job: int
    token: str
    error: str | None
    exit_code: int
    trees: dict[str, str] = {}  # those that the engineer is shown, by name
    prediction: Prediction | None = None


class SearchStopped(_Event, frozen=True):
    """No new node is begun."""

    at_s: float
    cause: StopCause
    reason: str


class OutputsReused(_Event, frozen=True):
    outputs: dict[str, Output]  # by key
    like: tuple[int, ...] = ()  # and all that the ring which it follows took in those of its events, from 0
    without: tuple[str, ...] = ()  # except these


class DamageFound(_Event, frozen=True):
    key: str
    reason: str


class SearchEnded(_Event, frozen=True):
    at_s: float


class SeedExposed(_Event, frozen=True):
    seed: int
    purpose: Purpose


class QueryAsked(_Event, frozen=True):
    job: int
    token: str  # the caller's own name for the call
    view: str | None
    id: str | None
    predictions: str


class QueryAdmitted(_Event, frozen=True):
    job: int
    token: str
    chain: str
    node: str
    id: str | None
    view: str
    task: Scoring
    charged: bool  # else it repeats an id


class Answer(Struct, frozen=True, omit_defaults=True):
    score: float | None = None
    remaining: int | None = None
    error: str | None = None
    exit_code: int = 0
    folders: dict[str, str] = {}


class QueryAnswered(_Event, frozen=True):
    job: int
    token: str
    answer: Answer


class Part(Struct, frozen=True):
    what: str
    jobs: int
    seconds: float
    unmeasured: int = 0  # jobs of which nothing is known yet


class Reserve(Struct, frozen=True):
    parts: tuple[Part, ...]
    total_s: float
    priced: str | None  # the candidate whose final selection would take longest
    fits: bool
    after_choice_s: float  # what is needed once the candidate is chosen


class ReserveEstimated(_Event, frozen=True):
    at_s: float
    reserve: Reserve
    timetable: Timetable


class ChoiceDue(_Event, frozen=True):
    """A node is complete, so the samples that others still lack may no longer take the guard's time."""

    by_s: float


class CandidateChosen(_Event, frozen=True):
    node: str


class GuardBegun(_Event, frozen=True):
    pair: str
    number: int  # of the guards that this truth has faced in the workspace


class GuardSkipped(_Event, frozen=True):
    failed_in: str  # the ring in which this pair failed


class GuardJudged(_Event, frozen=True):
    verdict: Verdict


class ResultLanded(_Event, frozen=True):
    at_s: float
    node: str
    predictions: str


class SelectionEnded(_Event, frozen=True):
    at_s: float
    distrusted: tuple[str, ...] = ()  # keys of scorings that no later ring may reuse


class CheckpointsVerified(_Event, frozen=True):
    pass


class SnapshotWritten(_Event, frozen=True):
    snapshot: str


class RingSettled(_Event, frozen=True):
    """Only what differs from the ring that it follows."""

    at_s: float
    nodes: dict[str, Standing]
    visits: dict[str, int]  # none of them virtual any more
    reuses: int  # how many such events the ring has, since later rings read them apart from the chain


class Collected(_Event, frozen=True):
    """What `gc` dropped, after `ring` was sealed."""

    trees: tuple[str, ...]  # checkpoints and weights that earlier events name
    objects: tuple[str, ...]
    folders: tuple[str, ...]
    bytes: int


class RingImported(_Event, frozen=True):
    """The ring ran in another workspace."""

    locked_as: str  # its name in its lock and its snapshot


class Tally(Struct, frozen=True):
    """What a ring that stayed in another workspace has used up."""

    ring: str
    identity: str
    seeds: tuple[int, ...]
    searched: tuple[str, ...]
    truths: tuple[str, ...]  # that its guard faced
    failed_pair: str | None
    chain: str | None
    queries: tuple[QueryAdmitted, ...]
    cost: float
    nodes: tuple[str, ...] = ()


class SnapshotImported(_Event, frozen=True):
    """What a snapshot file brought besides its rings, after `ring` was sealed."""

    snapshot: str
    tallies: tuple[Tally, ...]
    left_out: tuple[str, ...]  # trees that its events name, but that are not here
    restored: tuple[str, ...]  # trees that `gc` had dropped


Event = (
    RingLocked
    | RingRecovered
    | EndRequested
    | JobStarted
    | CheckpointStored
    | CheckpointDropped
    | JobEnded
    | JobDismissed
    | CostReported
    | TryAsked
    | TryAnswered
    | SearchStopped
    | OutputsReused
    | DamageFound
    | SearchEnded
    | SeedExposed
    | QueryAsked
    | QueryAdmitted
    | QueryAnswered
    | ReserveEstimated
    | ChoiceDue
    | CandidateChosen
    | GuardBegun
    | GuardSkipped
    | GuardJudged
    | ResultLanded
    | SelectionEnded
    | CheckpointsVerified
    | SnapshotWritten
    | RingSettled
    | Collected
    | RingImported
    | SnapshotImported
)


def type_name(kind: type) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in kind.__name__)[1:]


_DECODERS = {type_name(kind): msgspec.json.Decoder(kind) for kind in get_args(Event)}


def encode(event: Event) -> tuple[str, str]:
    return type_name(type(event)), canonical(event).decode()


def decode(type: str, data: str) -> Event:
    event: Event = _DECODERS[type].decode(data)
    return event
