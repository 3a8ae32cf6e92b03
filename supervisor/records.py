"""What a controller and a warden tell each other. Times are seconds since an `Origin`."""

from typing import Literal

from msgspec import Struct

Activity = Literal["computing", "waiting", "idle", "unknown"]


class Origin(Struct, frozen=True):
    """The instant at which a clock reads zero."""

    unix_s: float
    boot_id: str
    boot_s: float


class Deadlines(Struct, frozen=True):
    wrap_up_s: float
    term_s: float
    kill_s: float


PAST = Deadlines(0, 0, 0)


class HealthRule(Struct, frozen=True):
    idle_after_s: float = 1800.0
    stuck_after_s: float | None = None  # busy, with no further step
    unknown_after_s: float = 6 * 3600.0  # of failed telemetry, with no activity measured


class Confinement(Struct, frozen=True):
    read: tuple[str, ...]
    write: tuple[str, ...]
    network: bool
    namespaces: bool  # the host lets a job have a /dev/shm and a network of its own


class Spec(Struct, frozen=True):
    program: str
    arguments: tuple[str, ...]
    variables: dict[str, str]
    origin: Origin
    deadlines_file: str  # shared by many jobs, so that one write moves the deadlines of all
    health: HealthRule = HealthRule()
    secrets: tuple[str, ...] = ()  # by name: the values come from the warden's own environment, never from a file
    gpus: tuple[str, ...] = ()
    memory_bytes: int | None = None
    cgroup_parent: str | None = None
    temporary_parent: str | None = None
    confinement: Confinement | None = None
    has_transcript: bool = False  # its growth is progress, and what the job leaves is cleared of secrets
    sbatch: tuple[str, ...] = ()  # the options of its own allocation, if it has one


class Allocation(Struct, frozen=True):
    """A Slurm job."""

    cluster: str
    user: int
    id: str


class Start(Struct, frozen=True):
    boot_id: str
    temporary_folder: str
    cgroup: str | None = None


class Reading(Struct, frozen=True):
    """What a job is doing, and on what evidence."""

    activity: Activity
    evidence: str
    idle_s: float = 0.0
    stuck: bool = False  # it has reported steps, and has been busy for a long time with no further one


class Usage(Struct, frozen=True):
    cpu_s: float = 0.0
    io_bytes: int | None = None
    gpu_s: float | None = None
    peak_memory_bytes: int | None = None
    measured_by: str | None = None  # cgroup or process tree
    was_stuck: bool = False


class Exit(Struct, frozen=True):
    code: int | None  # negative for a signal; None if it never ran, or was lost
    wrapped_up: bool = False
    signalled: bool = False  # by its warden, at a deadline
    lost: str | None = None  # how the host lost it
    error: str | None = None  # why it could not be run, or the limit that it broke
    stalled: str | None = None  # why the health rule ended it
    usage: Usage = Usage()
    ended_s: float | None = None
    unstarted: str | None = None  # why it had not begun by its deadline
