"""A history as MLflow runs: one for each ring, and under it one for each node that worked or was scored in it."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from jevctl.controller.core.policies.training import training_of
from jevctl.controller.core.state import Job, Ring
from jevctl.controller.core.tasks import kind_of
from jevctl.controller.lineage import Segment, jobs_of
from jevctl.controller.scorecard import Score
from jevctl.controller.status import moment
from jevctl.ledger.hashing import digest
from jevctl.report.chronicle import Chronicle
from jevctl.report.traces import reported_by

_ENDINGS = {"done": "FINISHED", "duplicate": "FINISHED", "rejected": "FINISHED", "carried_over": "KILLED"}


class Point(NamedTuple):
    key: str
    value: float
    timestamp: int  # the same in every export, so that one which is there already can be told
    step: int


@dataclass
class Run:
    identity: str
    name: str
    started_ms: int
    ended_ms: int | None  # None while its ring is not sealed, and the run may still grow
    ending: str
    tags: dict[str, str]
    params: dict[str, str] = field(default_factory=dict)
    points: Iterator[Point] = field(default_factory=lambda: iter(()))
    parent: str | None = None  # by its identity


def runs_of(chronicle: Chronicle) -> Iterator[Run]:
    for ring in chronicle.rings:
        yield (parent := _ring_run(chronicle, ring))
        for name in chronicle.statuses[ring.name].nodes:
            lineage = chronicle.lineages[name]
            segment = next(each for each in lineage.segments if each.ring == ring.name)
            scores = [score for score in lineage.scores if score.ring == ring.name]
            if (segment.jobs or scores) and not _may_change(ring, name):
                yield _node_run(chronicle, ring, name, segment, scores, parent)


def _may_change(ring: Ring, name: str) -> bool:
    """A run's params cannot, so a node's run waits until its engineer is done."""
    return not ring.settled and name in ring.project.grown and ring.project.grown[name].phase == "open"


def _ring_run(chronicle: Chronicle, ring: Ring) -> Run:
    status = chronicle.statuses[ring.name]
    result = status.result
    guard = result.guard if result else None
    tags: dict[str, object] = {"ring": ring.name, "lock": status.lock, "snapshot": status.snapshot}
    tags |= {"follows": ring.lock.follows, "result": result.reason if result else status.no_result}
    tags |= {"winner": result and result.winner, "evidence": guard and guard.covers}
    bounds = {"guard/lcb": guard.lcb, "guard/items/lcb": guard.items.lcb if guard.items else None} if guard else {}
    started_ms = _ms(status.started_at)
    ended_ms = _ms(moment(ring, ring.settled.at_s)) if ring.settled and status.snapshot else None
    points = (Point(key, value, started_ms, 0) for key, value in bounds.items() if value is not None)
    identity = f"{status.lock} at {status.started_at}"  # two workspaces can lock the same thing
    return Run(identity, ring.name, started_ms, ended_ms, "FINISHED", _tags(tags), points=points)


def _node_run(chronicle: Chronicle, ring: Ring, name: str, segment: Segment, scores: list[Score], parent: Run) -> Run:
    node, jobs = chronicle.statuses[ring.name].nodes[name], jobs_of(ring, name)
    tags: dict[str, object] = {"ring": ring.name, "node": name, "lock": segment.lock, "snapshot": segment.snapshot_out}
    tags |= {"state": node.state, "reason": node.reason or "", "parent": ring.project.nodes[name].parent}
    tags |= {"weights": node.weights, "resumed_from": segment.resumed_from, "key": segment.key}
    tags |= {"code": segment.code, "inputs": segment.inputs, "environment": segment.environment}
    tags |= {"train": shlex.join(segment.command), "predict": shlex.join(segment.predict), "won": segment.won}
    params = {"jevctl.train_seed": segment.train_seed, "jevctl.ablate": list(segment.ablate), **segment.params}
    started_ms = _ms(segment.jobs[0].started_at) if jobs else parent.started_ms
    ends = [_ms(moment(ring, job.end.at_s)) for job in jobs if job.end]
    ended_ms = parent.ended_ms and max(ends, default=started_ms)

    def points() -> Iterator[Point]:
        for job in jobs:
            at_ms, prefix = _ms(moment(ring, job.start.at_s)), _prefix(ring, name, job)
            for step, metric, value in reported_by(chronicle.workspace, ring, job):
                if not isinstance(value, str):
                    yield Point(_key(prefix + metric), value, at_ms, int(step))
        if not ended_ms:  # until the seal the mean may change, and samples come in any order
            return
        counts = Counter[str]()
        for score in scores:
            group = f"{score.purpose}/{score.view}"
            for metric, value in {"score": score.value, **(score.metrics or {})}.items():
                yield Point(_key(f"{group}/{metric}"), value, ended_ms, counts[group])
            counts[group] += 1
        if node.score is not None:
            yield Point("search/score", node.score, ended_ms, 0)

    words = {_key(key): _text(value) for key, value in params.items()}
    what = (f"{name} in {parent.identity}", f"{name}@{ring.name}", started_ms, ended_ms)
    return Run(*what, _ENDINGS.get(node.state, "FAILED"), _tags(tags), words, points(), parent.identity)


def _prefix(ring: Ring, name: str, job: Job) -> str:
    """The main training's metrics keep their own names, and no other job's are mixed into them."""
    main = training_of(ring, name, ring.project.views_for["search"][0])
    return "" if main and main.key == job.start.task.key else f"{kind_of(job.start.task)} job {job.start.job}/"


def _key(name: str) -> str:
    """MLflow takes few characters in a name, and only a path that is already normal."""
    if re.fullmatch(r"(\w[\w.: -]*/)*\w[\w.: -]*", name) and len(name) <= 250:
        return name
    plain = re.sub(r"[^\w-]", "_", name)[:240]
    return f"{plain}.{digest(name.encode())[:6]}"  # the hash keeps pass@1 apart from pass#1


def _tags(facts: Mapping[str, object]) -> dict[str, str]:
    return {f"jevctl.{name}": _text(value) for name, value in facts.items() if value is not None}


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.replace("\0", "\\x00")[:6000]


def _ms(moment: str) -> int:
    return round(datetime.fromisoformat(moment).timestamp() * 1000)
