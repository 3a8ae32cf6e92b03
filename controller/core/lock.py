"""The lock: all that a ring freezes before it begins. Its hash is `key_of(lock)`."""

from typing import Any

from msgspec import Struct

from jevctl.controller.core.tasks import Progress

DEFAULT_VIEW = "default"


class Budget(Struct, frozen=True):
    duration_s: float
    final_reserve_s: float
    node_tail_s: float
    slots: int
    max_nodes: int | None


class DataFolder(Struct, frozen=True):
    """Hashed in place: the store has its listing, but not its files."""

    path: str
    tree: str


class Runtime(Struct, frozen=True):
    """Where an environment lies on this host, so that it can be fingerprinted again."""

    executable: str | None = None
    python: str | None = None
    python_version: str | None = None
    package_folders: tuple[str, ...] = ()
    editable_sources: dict[str, str] = {}
    lock_files: dict[str, str] = {}


class Command(Struct, frozen=True):
    words: tuple[str, ...]
    program: str  # what the first word resolved to; relative if it is part of the code
    environment: str
    runtime: str
    shimmed: bool = False


class Node(Struct, frozen=True):
    code: str
    train: Command
    output: str | None = None
    params: dict[str, Any] = {}
    ablate: tuple[str, ...] = ()
    train_seed: int = 0
    assets: dict[str, str] = {}
    needs: tuple[str, ...] = ()
    env: dict[str, str] = {}
    parent: str | None = None
    keep_checkpoints: int = 2


class Pin(Struct, frozen=True):
    commit: str
    tree: str


class Project(Struct, frozen=True):
    """A project, frozen."""

    config: str
    budget: Budget
    order: tuple[str, ...]  # each node comes after those that it needs
    nodes: dict[str, Node]
    train_inputs: dict[str, DataFolder | None]  # by view
    runtimes: dict[str, Runtime] = {}  # by their own hash
    variables: dict[str, str] = {}
    pins: dict[str, Pin] = {}  # by hf:// address


class Carried(Struct, frozen=True):
    """What a node takes from one ring to the next."""

    progress: dict[str, Progress] = {}  # by view
    restarted: bool = False  # and not finished since: no earlier weights may stand in


class Lock(Struct, frozen=True):
    ring: str
    project: Project
    follows: str | None = None
    snapshot_in: str | None = None
    carried: dict[str, Carried] = {}
    restarts: dict[str, int | None] = {}  # node -> the step that a person sent it back to
    until_unix_s: float | None = None
