"""A warden's watch over its job's health and memory, and the record that it keeps of both."""

from collections import Counter
from contextlib import suppress

import msgspec

from jevctl.supervisor.cgroup import Cgroup
from jevctl.supervisor.folder import JobFolder, write_record
from jevctl.supervisor.health import Health, Sample, sampling_interval_s
from jevctl.supervisor.memory import MemoryPoll
from jevctl.supervisor.records import Spec
from jevctl.supervisor.sample import Sampler

_LONGEST_WINDOW_S = 300.0


class Vitals:
    def __init__(self, folder: JobFolder, spec: Spec, cgroup: Cgroup | None, now_s: float) -> None:
        self._folder, self._spec, self._cgroup = folder, spec, cgroup
        self.sampler = Sampler(folder, spec, cgroup, now_s)
        self.health = Health(spec.health, now_s)
        self.was_stuck = False
        limit = spec.memory_bytes
        self._memory = MemoryPoll(limit, now_s) if limit and not (cgroup and cgroup.limit_memory(limit)) else None
        self._host_kills = _host_oom_kills()
        self._interval_s = sampling_interval_s(spec.health)
        self._sample_due_s = now_s + min(self._interval_s, 1)
        self._window_from_s, self._window = now_s, Counter[str]()
        self._last: Sample | None = None

    @property
    def due_s(self) -> float:
        return min(self._sample_due_s, self._memory.due_s) if self._memory else self._sample_due_s

    @property
    def over_memory(self) -> bool:
        return bool(self._memory and self._memory.exceeded)

    def look(self, now_s: float, logged_bytes: int) -> None:
        if self._memory and now_s >= self._memory.due_s:
            self._memory.look(now_s)
        if now_s >= self._sample_due_s:
            self._sample_due_s = now_s + self._interval_s
            self._last = self.sampler.sample(now_s, logged_bytes)
            reading = self.health.observe(self._last)
            self.was_stuck |= reading.stuck
            self._window[reading.activity] += 1
            with suppress(OSError):
                write_record(self._folder.reading, reading)
            if now_s - self._window_from_s >= min(_LONGEST_WINDOW_S, self._spec.health.idle_after_s):
                self.close_window()

    def close_window(self) -> None:
        if self._last and self._window:
            summary = {"from_s": round(self._window_from_s, 1), "samples": self._window, **self.sampler.surroundings()}
            with suppress(OSError), self._folder.activity.open("ab") as file:
                file.write(msgspec.json.encode(summary | msgspec.structs.asdict(self._last)) + b"\n")
            self._window_from_s, self._window = self._last.at_s, Counter()

    def memory_fault(self, code: int) -> tuple[str | None, str | None]:
        """For a job that failed: whether it broke its own limit, or the host killed it for want of memory."""
        own = self._cgroup.counter("memory.events", "oom") if self._cgroup else None
        kills = self._cgroup.counter("memory.events", "oom_kill") if self._cgroup else None
        if self.over_memory or (own and kills):
            limit_mib = (self._spec.memory_bytes or 0) / 2**20
            return f"out of memory: it went over its own limit of {limit_mib:,.0f} MiB", None
        if kills or (kills is None and code in (-9, 137) and _host_oom_kills() > self._host_kills):
            return None, "the host ran out of memory and killed it"
        return None, None


def _host_oom_kills() -> int:
    with suppress(OSError, IndexError), open("/proc/vmstat") as file:
        return int(file.read().split("\noom_kill ")[1].split(None, 1)[0])
    return 0
