"""What the core asks of the world. It asks again at every step until an event says that it is done."""

from msgspec import Struct

from jevctl.controller.core.tasks import Output


class Supervise(Struct, frozen=True):
    """See a started job to its end: launch it, or adopt it if it is running already."""

    job: int


class Reuse(Struct, frozen=True):
    """Verify an earlier output, so that this ring may use it."""

    key: str
    output: Output


class VerifyCheckpoints(Struct, frozen=True):
    pass


class WriteSnapshot(Struct, frozen=True):
    pass


Effect = Supervise | Reuse | VerifyCheckpoints | WriteSnapshot
