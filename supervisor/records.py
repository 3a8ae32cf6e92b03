"""What a controller and a warden tell each other. Times are seconds on a `Clock`."""

from msgspec import Struct


class Origin(Struct, frozen=True):
    """The instant at which a clock reads zero."""

    unix_s: float
    boot_id: str
    boot_s: float


class Deadlines(Struct, frozen=True):
    wrap_up_s: float
    term_s: float
    kill_s: float


class Spec(Struct, frozen=True):
    program: str
    arguments: tuple[str, ...]
    variables: dict[str, str]
    origin: Origin
    deadlines_file: str  # shared by many jobs, so that one write moves the deadlines of all


class Start(Struct, frozen=True):
    boot_id: str
    temporary_folder: str


class Exit(Struct, frozen=True):
    code: int | None  # negative for a signal; None if it never ran, or was lost
    wrapped_up: bool = False
    signalled: bool = False  # by its warden
    lost: bool = False  # with its warden or its host
    error: str | None = None  # why it could not be run
    cpu_s: float = 0.0
    ended_s: float | None = None
