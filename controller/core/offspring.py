"""What engineers hand in, and what is kept of the nodes that they made. Folders and texts are given by their hashes."""

from typing import Any, Literal

from msgspec import Struct


class Proposal(Struct, frozen=True):
    """All of a node that an engineer may change. The commands still have their `{param}`s."""

    code: str
    train: tuple[str, ...]
    predict: tuple[str, ...]
    params: dict[str, Any]
    plan: str | None = None


class Spend(Struct, frozen=True):
    """What a job reported of its model calls."""

    cost: float = 0.0
    models: tuple[str, ...] = ()


class Handover(Struct, frozen=True):
    transcript: str | None = None
    files: str | None = None  # the working copy, however broken
    proposal: Proposal | None = None  # if that is a valid node, and not its parent


class Stint(Struct, frozen=True):
    """One engineer job on a node."""

    ring: str
    goal: str
    prompt: str
    outcome: str
    reason: str | None
    handover: Handover
    logs: str | None
    spend: Spend
    tries: int
    scores: tuple[float, ...]


class Crash(Struct, frozen=True):
    key: str  # of the task
    reason: str


class Grown(Struct, frozen=True):
    """A node that the search made. Its parent is never rewritten.

    It is `open` while an engineer has yet to finish it, and on `trial` if what one left unfinished in this ring can
    run. It is `retired` once its engineer has failed for good.
    """

    parent: str
    phase: Literal["open", "trial", "finished", "retired"] = "open"
    proposal: Proposal | None = None  # the last that was tried or handed over
    stints: tuple[Stint, ...] = ()
    crash: Crash | None = None  # of its own code, in an earlier ring, with nothing to resume

    @property
    def is_candidate(self) -> bool:
        return self.phase in ("trial", "finished")


def number_of(name: str) -> int:
    """A grown node is called n1, n2, …, so a child's number is above its parent's."""
    return int(name.removeprefix("n"))


class Ruling(Struct, frozen=True):
    """What a review said."""

    accept: bool
    reasons: tuple[str, ...] = ()
