"""All that can happen. These names and fields are the ledger's format; `at_s` is seconds since the ring's start."""

from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.tasks import Checkpoint, Output, Training
from jevctl.controller.core.timetable import Timetable
from jevctl.supervisor.records import Origin

NodeState = Literal["waiting", "running", "done", "carried_over", "failed", "interrupted"]
Outcome = Literal["finished", "unfinished", "failed", "void", "lost"]
Haste = Literal["orderly", "now", "abort"]


class Standing(Struct, frozen=True):
    state: NodeState
    reason: str | None = None


class _Event(Struct, frozen=True):
    ring: str


class RingLocked(_Event, frozen=True):
    hash: str
    lock: Lock
    origin: Origin
    timetable: Timetable
    host: str
    jevctl: str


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
    task: Training
    resume: Checkpoint | None


class CheckpointStored(_Event, frozen=True):
    job: int
    checkpoint: Checkpoint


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
    cpu_s: float = 0.0
    progress: dict[str, Any] = {}


class OutputReused(_Event, frozen=True):
    key: str
    output: Output


class DamageFound(_Event, frozen=True):
    key: str
    reason: str


class SearchEnded(_Event, frozen=True):
    at_s: float


class CheckpointsVerified(_Event, frozen=True):
    pass


class SnapshotWritten(_Event, frozen=True):
    snapshot: str


class RingSettled(_Event, frozen=True):
    at_s: float
    nodes: dict[str, Standing]


Event = (
    RingLocked
    | RingRecovered
    | EndRequested
    | JobStarted
    | CheckpointStored
    | CheckpointDropped
    | JobEnded
    | OutputReused
    | DamageFound
    | SearchEnded
    | CheckpointsVerified
    | SnapshotWritten
    | RingSettled
)


def type_name(kind: type) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in kind.__name__)[1:]


_DECODERS = {type_name(kind): msgspec.json.Decoder(kind) for kind in get_args(Event)}


def encode(event: Event) -> tuple[str, str]:
    return type_name(type(event)), canonical(event).decode()


def decode(type: str, data: str) -> Event:
    event: Event = _DECODERS[type].decode(data)
    return event
