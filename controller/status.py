"""A ring and its nodes, as `status` reports them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct

from jevctl.controller.core.events import NodeState, Reserve, Standing
from jevctl.controller.core.policies.screening import Board, assess, best_first
from jevctl.controller.core.policies.training import training_of
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import Job, Ring, Work
from jevctl.controller.core.tasks import Checkpoint, kind_of
from jevctl.controller.history import History
from jevctl.controller.manifests import is_sealed
from jevctl.controller.ownership import has_controller
from jevctl.controller.result import Result, result_of, why_no_result
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.clock import seconds_since
from jevctl.supervisor.folder import JobFolder, read_record
from jevctl.supervisor.progress import latest_progress
from jevctl.supervisor.records import Activity, Reading

RingState = Literal["searching", "finalizing", "sealed", "crashed"]


class NodeStatus(Struct):
    state: NodeState
    reason: str | None
    progress: dict[str, Any]
    checkpoint: Checkpoint | None
    weights: str | None
    score: float | None = None
    parent: str | None = None
    representative: str | None = None  # what stands for a parent that is a duplicate


class JobStatus(Struct):
    job: int
    node: str
    kind: str
    view: str
    seconds: float
    gpus: tuple[str, ...]
    activity: Activity
    evidence: str
    idle_seconds: float
    stuck: bool


class Rank(Struct):
    node: str
    score: float
    samples: int
    stage: str


class Search(Struct):
    nodes: int  # that engineers have begun, in this history
    stopped: str | None
    shelved: list[str]


class Status(Struct):
    ring: str
    state: RingState
    lock: str
    snapshot: str | None
    started_at: str
    wrap_up_at: str
    cutoff_at: str
    stop_at: str
    wrapping_up: bool
    seconds_to_cutoff: float
    ended_by: str | None
    nodes: dict[str, NodeStatus]
    jobs: list[JobStatus]  # those that run
    confined: bool
    leaderboard: list[Rank]
    reserve: Reserve | None
    result: Result | None
    no_result: str | None  # why, once a scored ring has ended without one
    search: Search | None
    cost: float  # that the chain's jobs have reported


def moment(ring: Ring, at_s: float) -> str:
    return datetime.fromtimestamp(ring.locked.origin.unix_s + at_s, UTC).isoformat(timespec="milliseconds")


def read_status(workspace: Workspace, name: str | None = None) -> Status:
    ring = History(workspace).ring(name)
    if is_sealed(workspace, ring) or has_controller(workspace):
        return status_of(workspace, ring, controlled=True)
    # The controller may have sealed the ring, and left, since it was read.
    return status_of(workspace, History(workspace).ring(ring.name), controlled=False)


def state_of(workspace: Workspace, ring: Ring, controlled: bool) -> RingState:
    if is_sealed(workspace, ring):
        return "sealed"
    if not controlled:
        return "crashed"
    is_over = ring.search_over or seconds_since(ring.locked.origin) >= ring.timetable.cutoff_s
    return "finalizing" if is_over else "searching"


def status_of(workspace: Workspace, ring: Ring, controlled: bool, only: Iterable[str] | None = None) -> Status:
    """Of `only` some nodes, it has no leaderboard."""
    state, times, now_s = state_of(workspace, ring, controlled), ring.timetable, seconds_since(ring.locked.origin)
    is_search = ring.project.engineer or ring.project.grown or ring.stopped
    return Status(
        ring=ring.name,
        state=state,
        lock=ring.locked.hash,
        snapshot=ring.snapshot if state == "sealed" else None,
        started_at=moment(ring, 0),
        wrap_up_at=moment(ring, times.wrap_up_s),
        cutoff_at=moment(ring, times.cutoff_s),
        stop_at=moment(ring, times.stop_s),
        wrapping_up=state == "searching" and now_s >= times.wrap_up_s,
        seconds_to_cutoff=0.0 if ring.search_over else round(max(0.0, times.cutoff_s - now_s), 3),
        ended_by=ring.end_requests[0].by if ring.end_requests else None,
        nodes=node_statuses(workspace, ring, ring.project.order if only is None else only),
        jobs=[_running(workspace, job, now_s) for job in ring.running.values()],
        confined=ring.project.sandbox.confined,
        leaderboard=_leaderboard(ring, assess(ring)) if only is None else [],
        reserve=ring.reserve,
        result=result_of(workspace, ring),
        no_result=why_no_result(ring),
        search=Search(len(ring.project.grown), ring.stopped.reason if ring.stopped else None, ring.project.shelved)
        if is_search
        else None,
        cost=ring.cost,
    )


def node_statuses(workspace: Workspace, ring: Ring, names: Iterable[str]) -> dict[str, NodeStatus]:
    nodes, queued, standing = {}, _queued(workspace, ring), standings(ring)
    for name in names:
        own = Standing("waiting", queued[name]) if name in queued else standing[name]
        training = training_of(ring, name, ring.project.views_for["search"][0])
        work = ring.work[training.key] if training else Work()
        nodes[name] = NodeStatus(
            own.state,
            own.reason,
            _progress(workspace, ring, work),
            work.checkpoint,
            work.output.tree if work.output else None,
            standing[name].score,
            parent := ring.project.nodes[name].parent,
            standing[parent].repeats if parent in standing else None,
        )
    return nodes


def _queued(workspace: Workspace, ring: Ring) -> dict[str, str]:
    """The nodes whose jobs are all still in Slurm's queue, with what they wait for."""
    folders = [(job.start.node, _folder(workspace, job)) for job in ring.running.values() if ring.project.budget.slurm]
    begun = {node for node, folder in folders if folder.start.exists()}
    readings = {node: read_record(folder.reading, Reading) for node, folder in folders if node not in begun}
    return {node: reading.evidence for node, reading in readings.items() if reading}


def _leaderboard(ring: Ring, board: Board) -> list[Rank]:
    """Those that are ranked come first; a score from the screening seed alone ranks nothing."""
    selection, ranks = ring.project.selection, []
    for entry in sorted(best_first(ring, list(board.values())), key=lambda entry: not entry.complete):
        if entry.score is not None:
            stage = (
                "promoted"
                if entry.complete
                else "screened"
                if entry.stage in ("promoted", "held", "reviewing")
                else entry.stage
            )
            samples = len(selection.promotion_seeds) if entry.complete else 1
            ranks.append(
                Rank(entry.name, entry.score, samples, "baseline" if entry.name == selection.baseline else stage)
            )
    return ranks


def _progress(workspace: Workspace, ring: Ring, work: Work) -> dict[str, Any]:
    if not work.jobs:
        return {}
    job = work.jobs[-1]
    if job.end:
        return job.end.progress
    live, secrets = latest_progress(_folder(workspace, job).progress), ring.project.nodes[job.start.node].terms.secrets
    # Secrets are only taken out of it when the job ends.
    return {name: value for name, value in live.items() if not (secrets and isinstance(value, str))}


def _folder(workspace: Workspace, job: Job) -> JobFolder:
    return JobFolder(workspace.job_folder(job.start.ring, job.start.job))


def _running(workspace: Workspace, job: Job, now_s: float) -> JobStatus:
    start, reading = (
        job.start,
        read_record(_folder(workspace, job).reading, Reading) or Reading("unknown", "just begun"),
    )
    what = (start.job, start.node, kind_of(start.task), start.view, round(now_s - start.at_s, 1), start.gpus)
    return JobStatus(*what, reading.activity, reading.evidence, reading.idle_s, reading.stuck)
