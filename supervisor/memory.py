"""Holding a job to its memory limit by polling, where no cgroup can."""

import os
import time
from contextlib import suppress

from jevctl.supervisor.processes import descendants

_SHORTEST_POLL_S, _LONGEST_POLL_S = 0.2, 1.0
_FILL_BYTES_S = 1 << 30  # about as fast as a process can touch new pages
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class MemoryPoll:
    def __init__(self, most_bytes: int, now_s: float) -> None:
        self._most_bytes = most_bytes
        self._held: dict[int, int] = {}  # by process, at the last look
        self.due_s = now_s + _SHORTEST_POLL_S
        self.exceeded = False

    def look(self, now_s: float) -> None:
        began_s, pids = time.process_time(), descendants()
        # Resident sizes count shared pages again for each process, so they only say when to look closer.
        headroom = self._most_bytes - sum(map(_resident_bytes, pids))
        before, self._held = self._held, {pid: _own_bytes(pid) for pid in pids if headroom < 0}
        # One look can count a page twice: as its sharers exit, or in a child between vfork and exec.
        self.exceeded |= sum(min(held, before.get(pid, 0)) for pid, held in self._held.items()) > self._most_bytes
        pause_s = max(_SHORTEST_POLL_S, min(_LONGEST_POLL_S, headroom / _FILL_BYTES_S))
        if sum(self._held.values()) <= self._most_bytes:  # a close look walks page tables, which can take long
            pause_s = max(pause_s, 20 * (time.process_time() - began_s))
        self.due_s = now_s + pause_s


def _resident_bytes(pid: int) -> int:
    with suppress(OSError, IndexError), open(f"/proc/{pid}/statm", "rb", buffering=0) as file:
        return int(file.read(256).split()[1]) * _PAGE_BYTES
    return 0


def _own_bytes(pid: int) -> int:
    """Its share of each page, but not of mapped files, which the kernel can drop. Before Linux 5.3, of those too."""
    with suppress(OSError, KeyError), open(f"/proc/{pid}/smaps_rollup") as rollup:
        kib = {line.split(":")[0]: int(line.split()[1]) for line in rollup if line.startswith("Pss")}
        return 1024 * (kib["Pss_Anon"] + kib["Pss_Shmem"] if "Pss_Anon" in kib else kib["Pss"])
    return 0
