"""What the jobs used, and what their wardens found them doing."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from jevctl.controller.core.events import JobEnded
from jevctl.controller.core.tasks import kind_of
from jevctl.report.chronicle import Chronicle
from jevctl.report.traces import activity_of


@dataclass
class Effort:
    jobs: int = 0
    seconds: float = 0.0
    cpu_s: float = 0.0
    gpu_s: float = 0.0
    io_bytes: int = 0
    peak_memory_bytes: int = 0
    samples: Counter[str] = field(default_factory=Counter)

    def add(self, seconds: float, end: JobEnded, samples: Counter[str]) -> None:
        self.jobs += 1
        self.seconds += seconds
        self.cpu_s += end.usage.cpu_s
        self.gpu_s += end.usage.gpu_s or 0
        self.io_bytes += end.usage.io_bytes or 0
        self.peak_memory_bytes = max(self.peak_memory_bytes, end.usage.peak_memory_bytes or 0)
        self.samples += samples


@dataclass
class Efforts:
    """Of the jobs that have ended."""

    total: Effort = field(default_factory=Effort)
    by_kind: dict[str, Effort] = field(default_factory=lambda: defaultdict(Effort))
    by_node: dict[str, Effort] = field(default_factory=lambda: defaultdict(Effort))


def efforts_of(chronicle: Chronicle) -> Efforts:
    found = Efforts()
    for job in (job for ring in chronicle.rings for job in ring.jobs.values()):
        if job.end:
            samples = activity_of(chronicle.workspace, job)
            for effort in found.total, found.by_kind[kind_of(job.start.task)], found.by_node[job.start.node]:
                effort.add(job.end.at_s - job.start.at_s, job.end, samples)
    return found
