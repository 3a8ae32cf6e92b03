"""Measuring a job's own processes: by its cgroup as far as that goes, and else by the warden's tree."""

import os
import resource
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from jevctl.supervisor.cgroup import Cgroup
from jevctl.supervisor.folder import JobFolder
from jevctl.supervisor.gpu import GpuMeter
from jevctl.supervisor.health import Sample
from jevctl.supervisor.network import NetworkMeter
from jevctl.supervisor.processes import descendants, exists
from jevctl.supervisor.progress import latest_progress
from jevctl.supervisor.records import Spec, Usage


class Sampler:
    def __init__(self, folder: JobFolder, spec: Spec, cgroup: Cgroup | None, at_s: float) -> None:
        self._folder, self._spec, self._cgroup = folder, spec, cgroup
        self._gpu, self._network = GpuMeter(spec.gpus), NetworkMeter()
        self._sampled_s, self._gpu_s, self._peak_bytes = at_s, 0.0, 0
        self._step: float | None = None
        self.memory_bytes = 0

    def sample(self, at_s: float, logged_bytes: int) -> Sample:
        pids, waits = set(self._pids()), Counter[str]()
        cpu_s, io_bytes, resident, hidden = _reaped_cpu_s(), _reaped_io_bytes(), 0, False
        for pid in pids:
            try:
                with (process := psutil.Process(pid)).oneshot():
                    cpu_s += sum(process.cpu_times()[:4])  # with the children that it has reaped
                    resident += process.memory_info().rss
                    waits[_wait_reason(process)] += 1
            except (psutil.Error, OSError):
                hidden |= exists(pid)
            if io_bytes is not None:
                with suppress(OSError):
                    io_bytes += _io_bytes(f"/proc/{pid}/io")
        self.memory_bytes, self._peak_bytes = resident, max(resident, self._peak_bytes)
        share = self._gpu.share(pids)
        self._gpu_s += (share or 0) * (at_s - self._sampled_s)
        self._sampled_s = at_s
        if isinstance(step := latest_progress(self._folder.progress).get("step"), int | float):
            self._step = step  # kept, since later lines without one push it out of sight
        by_cgroup = self._cgroup_cpu_s()
        return Sample(
            at_s,
            cpu_s=by_cgroup if by_cgroup is not None else cpu_s if waits else None,
            io_bytes=self._cgroup_io_bytes() if io_bytes is None else io_bytes - logged_bytes,
            gpu_share=share,
            # Only of use beside a step or a transcript, and not free to read.
            received=self._network.received(pids) if self._step is not None or self._spec.has_transcript else 0,
            step=self._step,
            awaits_score=self._folder.awaits_score(),
            runnable="running" in waits,
            wait_reason=", ".join(reason for reason, _ in waits.most_common(2)),
            transcript_bytes=logged_bytes + _size(self._folder.offered_output) if self._spec.has_transcript else 0,
            partial=hidden and by_cgroup is None,
        )

    def surroundings(self) -> dict[str, Any]:
        """What goes into a window's summary beside the samples. Rising memory is recorded, and is no verdict."""
        limit, cgroup = self._spec.memory_bytes, self._cgroup
        return {
            "memory_bytes": self.memory_bytes,
            "headroom_bytes": limit - self.memory_bytes if limit else psutil.virtual_memory().available,
            "pressure": cgroup.pressure() if cgroup else None,
            "oom_kills": cgroup.counter("memory.events", "oom_kill") if cgroup else None,
        }

    def usage(self, logged_bytes: int, was_stuck: bool) -> Usage:
        """Once every process has been reaped."""
        cpu_s, io_bytes = self._cgroup_cpu_s(), _reaped_io_bytes()
        peak = self._cgroup and self._cgroup.read("memory.peak")
        return Usage(
            round(_reaped_cpu_s() if cpu_s is None else cpu_s, 3),
            self._cgroup_io_bytes() if io_bytes is None else max(0, io_bytes - logged_bytes),
            round(self._gpu_s, 1) if self._spec.gpus else None,
            int(peak) if peak else max(self._peak_bytes, 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss),
            "process tree" if cpu_s is None else "cgroup",
            was_stuck,
        )

    def _pids(self) -> list[int]:
        return self._cgroup.pids() if self._cgroup else descendants()

    def _cgroup_cpu_s(self) -> float | None:
        used = self._cgroup.counter("cpu.stat", "usage_usec") if self._cgroup else None
        return None if used is None else used / 1e6

    def _cgroup_io_bytes(self) -> int | None:
        """Second best: it sees only what reaches a local disk, and cannot tell logs from work."""
        return self._cgroup.io_bytes() if self._cgroup else None


def _size(folder: Path) -> int:
    total = 0
    with suppress(OSError):
        for parent, _, names in os.walk(folder):
            total += sum(os.lstat(f"{parent}/{name}").st_size for name in names)
    return total


def _reaped_cpu_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _reaped_io_bytes() -> int | None:
    """A child's counters roll into whoever reaps it: into the warden's process, but not into its thread."""
    try:
        whole, own = (_io_bytes(path) for path in ("/proc/self/io", f"/proc/self/task/{os.getpid()}/io"))
    except OSError:
        return None
    return max(0, whole - own)


def _io_bytes(path: str) -> int:
    with open(path) as file:
        return sum(int(line.split()[1]) for line in file if line.startswith(("rchar", "wchar", "read_bytes")))


def _wait_reason(process: psutil.Process) -> str:
    status = str(process.status())
    with suppress(OSError), open(f"/proc/{process.pid}/wchan") as file:
        if status in ("sleeping", "disk-sleep") and (channel := file.read()) not in ("", "0"):
            return f"{status} in {channel}"
    return status
