"""What the core asks of the world. It asks again at every step until an event says that it is done."""

from msgspec import Struct


class Supervise(Struct, frozen=True):
    """See a started job to its end: launch it, or adopt it if it is running already."""

    job: int


class Dismiss(Struct, frozen=True):
    """Have a job's warden end it."""

    job: int


class Pause(Struct, frozen=True):
    """Let time pass, but never beyond wrap-up."""

    until_s: float


class Reuse(Struct, frozen=True):
    """Verify earlier outputs, so that this ring may use them."""

    keys: tuple[str, ...]


class Judge(Struct, frozen=True):
    """Read the items of the guard's scores, and work out its verdict."""


class Land(Struct, frozen=True):
    """Write a node's predictions out as the ring's result."""

    node: str
    key: str


class VerifyCheckpoints(Struct, frozen=True):
    pass


class WriteSnapshot(Struct, frozen=True):
    pass


Effect = Supervise | Dismiss | Pause | Reuse | Judge | Land | VerifyCheckpoints | WriteSnapshot
