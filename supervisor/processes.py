"""Holding on to every process of a job, however it detaches."""

import ctypes
import os
import signal
import time
from contextlib import suppress

import psutil

from jevctl.supervisor.cgroup import Cgroup

MARK = "JEVCTL_JOB"  # a variable that a job's processes inherit

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None, use_errno=True).prctl
_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")


def adopt_orphans() -> None:
    """Orphaned descendants become children of this process rather than of init."""
    if _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def reap() -> tuple[dict[int, int], bool]:
    """The exit code of each child that has ended, and whether any child is left."""
    codes: dict[int, int] = {}
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return codes, False
    return codes, True


def descendants() -> list[int]:
    """By the kernel's lists of children where it has them, since psutil reads every process of the host."""
    if not _LISTS_CHILDREN:
        return [child.pid for child in psutil.Process().children(recursive=True)]
    found = _children(os.getpid())
    for pid in found:
        found += _children(pid)
    return list(dict.fromkeys(found))


def _children(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children", "rb", buffering=0) as file:
                found += map(int, file.read().split())
    return found


def exists(pid: int) -> bool:
    """Even if /proc hides it."""
    try:
        os.getpgid(pid)
    except ProcessLookupError:
        return False
    return True


def signal_descendants(number: int) -> None:
    """The kernel's lists can skip a child while another exits, and psutil misses one that /proc hides."""
    seen = psutil.Process().children(recursive=True)
    _signal(seen, number)
    for pid in set(_children(os.getpid())) - {process.pid for process in seen}:
        with suppress(OSError):
            os.kill(pid, number)


def kill(cgroup: Cgroup | None) -> None:
    if cgroup:
        cgroup.kill()  # at one stroke, so that no fork outruns it
    signal_descendants(signal.SIGKILL)


def kill_descendants(cgroup: Cgroup | None) -> None:
    while reap()[1]:
        kill(cgroup)
        time.sleep(0.002)


def kill_marked(mark: str) -> None:
    """For a job whose warden is gone: its processes can only be told by what they inherited."""
    while marked := [each for each in psutil.process_iter() if _mark_of(each) == mark]:
        with suppress(psutil.NoSuchProcess):
            _signal([child for each in marked for child in each.children(recursive=True)], signal.SIGKILL)
        _signal(marked, signal.SIGKILL)
        time.sleep(0.01)


def _mark_of(process: psutil.Process) -> str | None:
    try:
        return process.environ().get(MARK)
    except psutil.Error:
        return None


def _signal(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
