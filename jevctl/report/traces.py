"""What a job and its warden wrote down as it ran. Both are hints, so a line that makes no sense is passed over."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from jevctl.controller.core.state import Job, Ring
from jevctl.controller.core.tasks import Scoring
from jevctl.controller.logs import log_files
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.progress import encodable


class Reported(NamedTuple):
    step: float
    metric: str
    value: float | str


def reported_by(workspace: Workspace, ring: Ring, job: Job) -> Iterator[Reported]:
    """A line without a step has the last one given. Until one is given, each value of a metric counts as a step."""
    if isinstance(job.start.task, Scoring):  # what a scorer says of each item gives the truth away
        return
    # Secrets are only taken out when the job ends.
    withheld = job.end is None and ring.project.terms_of(job.start.node, job.start.task).secrets
    first, step, counts = job.start.resume.step if job.start.resume else 0, None, Counter[str]()
    for line in _objects(workspace, job, "progress.jsonl"):
        if _is_number(given := line.pop("step", None)) and abs(given) < 2**63:
            step = given
        line.pop("total", None)
        for metric, value in line.items():
            if _is_number(value) or (isinstance(value, str) and not withheld):
                counts[metric] += 1
                at = first + counts[metric] if step is None else step
                yield Reported(at, encodable(metric), encodable(value) if isinstance(value, str) else value)


def activity_of(workspace: Workspace, job: Job) -> Counter[str]:
    """How many of the job's samples found it computing, waiting, idle or unknown."""
    return sum((Counter(window.get("samples")) for window in _objects(workspace, job, "activity.jsonl")), Counter())


def _is_number(value: object) -> bool:
    return type(value) is float or (type(value) is int and abs(value) <= sys.float_info.max)


def _objects(workspace: Workspace, job: Job, name: str) -> Iterator[dict[str, Any]]:
    for file in log_files(workspace, job.start.ring, job.start.job, job.end, (name,)).values():
        with suppress(FileNotFoundError), file.open(encoding="utf-8-sig", errors="replace") as lines:
            for line in lines:
                with suppress(ValueError, RecursionError):
                    if isinstance(found := json.loads(line), dict):
                        yield found
