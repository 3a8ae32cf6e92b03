"""One controller a workspace.

A file lock decides it on one host. Locks may not reach other hosts, so the controller also keeps a record of
itself, which is believed from afar until it has stopped touching the record, and its ring's stop has passed or its
Slurm allocation is over.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

import msgspec

from jevctl.controller.workspace import Workspace
from jevctl.errors import RefusedError
from jevctl.supervisor.clock import boot_id
from jevctl.supervisor.folder import list_folder, read_record, write_record
from jevctl.supervisor.records import Allocation

_BEAT_S = 5.0
_SILENT_S = 120.0
_ASK_SLURM_S = 30.0


class Owner(msgspec.Struct, frozen=True):
    host: str
    boot_id: str
    pid: int
    started: str | None  # tells the process from a later one with its pid
    stop_unix_s: float = 0.0
    allocation: Allocation | None = None

    @property
    def identity(self) -> str:
        return f"{self.boot_id}/{self.pid}/{self.started}"


def host_name() -> str:
    return os.uname().nodename


def has_controller(workspace: Workspace) -> bool:
    return _lock_is_held(workspace) or living_owner(workspace) is not None


def has_remote_controller(workspace: Workspace) -> bool:
    list_folder(workspace.path)  # or NFS would remember for a minute that there was no record
    return (owner := living_owner(workspace)) is not None and owner.boot_id != boot_id()


def require_vacant(workspace: Workspace) -> None:
    if has_controller(workspace):
        raise _occupied(workspace)


def announce(workspace: Workspace, stop_unix_s: float) -> None:
    write_record(workspace.owner_file, this_process(stop_unix_s))


@contextmanager
def own(workspace: Workspace) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and readers do without it

    workspace.create()
    lock = FileLock(workspace.lock_file, fallback_to_soft=False, preserve_lock_file=True)
    try:
        lock.acquire(timeout=0.5)  # a reader's probe holds it for an instant
    except Timeout:
        raise _occupied(workspace) from None
    try:
        _claim(workspace)
        done = threading.Event()
        threading.Thread(target=_beat, args=[workspace, done], daemon=True).start()
        try:
            yield
        finally:
            done.set()
            workspace.owner_file.unlink(missing_ok=True)
    finally:
        lock.release()


def _claim(workspace: Workspace) -> None:
    if workspace.owner_file.exists():
        if living_owner(workspace):
            raise _occupied(workspace)
        workspace.owner_file.unlink(missing_ok=True)
    try:
        with workspace.owner_file.open("xb") as file:
            file.write(msgspec.json.encode(this_process()))
    except FileExistsError:
        raise _occupied(workspace) from None


def _occupied(workspace: Workspace) -> RefusedError:
    hint = "Watch it with `jevctl status --watch`, or end its ring with `jevctl seal`."
    if (owner := living_owner(workspace)) and owner.boot_id != boot_id():
        hint += f" If {owner.host} is down for good, delete {workspace.owner_file} first."
        return RefusedError(f"a controller on {owner.host} has this workspace", hint)
    return RefusedError("a controller is already running in this workspace", hint)


def _beat(workspace: Workspace, done: threading.Event) -> None:
    while not done.wait(_BEAT_S):
        with suppress(OSError):
            os.utime(workspace.owner_file)
        list_folder(workspace.path)  # so that NFS shows what `seal` has left from another host


def living_owner(workspace: Workspace) -> Owner | None:
    owner = read_record(workspace.owner_file, Owner)
    if owner is None:
        return None
    if owner.boot_id == boot_id():
        return owner if _start_time(owner.pid) == owner.started else None
    if owner.host == host_name():  # before a reboot
        return None
    with suppress(FileNotFoundError):
        if time.time() < workspace.owner_file.stat().st_mtime + _SILENT_S:
            return owner
        if time.time() < owner.stop_unix_s + _SILENT_S:
            return None if owner.allocation and _is_over(owner.allocation, time.time() // _ASK_SLURM_S) else owner
    return None


@lru_cache(maxsize=1)
def _is_over(allocation: Allocation, _period: float) -> bool:
    from jevctl.supervisor.slurm.commands import is_over  # readers seldom get this far

    return is_over(allocation)


def own_allocation() -> Allocation | None:
    id = os.environ.get("SLURM_JOB_ID")
    return Allocation(os.environ.get("SLURM_CLUSTER_NAME", ""), os.getuid(), id) if id else None


def _lock_is_held(workspace: Workspace) -> bool:
    try:
        with workspace.lock_file.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def this_process(stop_unix_s: float = 0.0) -> Owner:
    return Owner(host_name(), boot_id(), os.getpid(), _start_time(os.getpid()), stop_unix_s, own_allocation())


def _start_time(pid: int) -> str | None:
    """None for a process that is gone, or a zombie."""
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
        return None if fields[0] == b"Z" else fields[19].decode()
    return None
