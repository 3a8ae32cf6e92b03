"""Everything behind a node's weights, ring by ring."""

from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core.events import NodeState, Outcome, Purpose
from jevctl.controller.core.growth import ancestors, proposal_of
from jevctl.controller.core.lock import Pin
from jevctl.controller.core.offspring import Spend
from jevctl.controller.core.policies.training import training_of, trainings_of, weights_of
from jevctl.controller.core.state import Job, Ring, Work
from jevctl.controller.core.tasks import Change, Checkpoint, Engineering, Maker, Review, kind_of
from jevctl.controller.history import History
from jevctl.controller.result import Guard, guard_of
from jevctl.controller.scorecard import Score, scores_of
from jevctl.controller.status import NodeStatus, moment, node_statuses
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.records import Usage


class JobRecord(Struct):
    job: int
    kind: str
    purpose: Purpose
    view: str
    seed: int
    started_at: str
    resumed_from: Checkpoint | None
    gpus: tuple[str, ...]
    seconds: float | None = None
    usage: Usage | None = None
    outcome: Outcome | None = None
    reason: str | None = None
    exit_code: int | None = None
    logs: str | None = None
    progress: dict[str, Any] = {}
    spend: Spend = Spend()


class EngineerRecord(Struct):
    job: int
    command: tuple[str, ...]
    prompt: str | None  # as the lock has it; the whole of what it was told is prompt.md in its `logs`
    network: bool
    secrets: tuple[str, ...]
    tries: int
    outcome: Outcome | None = None
    reason: str | None = None
    models: tuple[str, ...] = ()
    cost: float = 0.0
    logs: str | None = None
    transcript: str | None = None
    files: str | None = None


class ReviewRecord(Struct):
    occasion: str
    accept: bool
    reasons: tuple[str, ...]
    output: str
    models: tuple[str, ...]
    cost: float


class Ending(Struct):
    by: str
    user: str
    at: str


class Segment(Struct):
    ring: str
    lock: str
    snapshot_in: str | None
    snapshot_out: str | None
    started_at: str
    host: str
    state: NodeState
    reason: str | None
    key: str | None
    code: str
    command: tuple[str, ...]
    predict: tuple[str, ...]
    program: str
    environment: str
    env: dict[str, str]
    params: dict[str, Any]
    ablate: tuple[str, ...]
    train_seed: int
    inputs: str | None
    inputs_path: str | None
    assets: dict[str, str]
    pins: dict[str, Pin]
    needs: dict[str, str | None]
    resumed_from: str | None
    checkpoint: Checkpoint | None
    weights: dict[str, str]
    trained_by: Maker | None
    accepted_changes: tuple[Change, ...]
    restarted: bool
    jobs: list[JobRecord]
    ended_by: list[Ending]
    recovered_at: list[str]
    exposed_seeds: list[int]
    guard: Guard | None  # if the node was one of its two sides
    won: bool
    confined: bool
    network: bool
    granted: dict[str, tuple[str, ...]]
    secrets: tuple[str, ...]
    representative: str | None  # what stood for a parent that was a duplicate
    plan: str | None
    engineers: list[EngineerRecord]
    reviews: list[ReviewRecord]
    imported: str | None  # its name in the workspace that ran it


class Quota(Struct):
    limit: int | None
    spent: int


class Lineage(Struct):
    node: str
    parents: list[str]  # nearest first
    segments: list[Segment]
    quota: Quota
    scores: list[Score]
    exposed_seeds: list[int]  # in the rings that had the node


class Chapter(NamedTuple):
    """What one ring adds to a node's lineage."""

    segment: Segment
    scores: list[Score]
    parents: list[str]
    quota: int | None
    chain: str


def read_lineage(workspace: Workspace, node: str, ring: str | None = None) -> Lineage:
    history = History(workspace)
    rings = history.of_node(node, ring)
    chapters = [chapter_of(each, node, node_statuses(workspace, each, [node])[node]) for each in rings]
    return lineage_of(node, chapters, history.spent(chapters[-1].chain)[node])


def chapter_of(ring: Ring, node: str, status: NodeStatus) -> Chapter:
    project = ring.project
    quota, parents = project.scorer.quota if project.scorer else None, list(ancestors(project, node))
    return Chapter(_segment(ring, node, status), [*scores_of(ring, node)], parents, quota, ring.lock.chain)


def lineage_of(node: str, chapters: list[Chapter], spent: int) -> Lineage:
    """`chapters` are of one history, oldest first."""
    segments, last = [each.segment for each in chapters], chapters[-1]
    scores: dict[Score, Score] = {}
    for score in (score for each in chapters for score in each.scores):
        scores.setdefault(replace(score, ring="", metrics=None), score)  # a reused one stands where it first came
    exposed = list(dict.fromkeys(seed for segment in segments for seed in segment.exposed_seeds))
    return Lineage(node, last.parents, segments, Quota(last.quota, spent), list(scores.values()), exposed)


def jobs_of(ring: Ring, name: str) -> list[Job]:
    """A node's jobs, and those of another node with the same key, which worked for both."""
    shared = (job for _, training in trainings_of(ring, name) for job in ring.work[training.key].jobs)
    numbers = {job.start.job for job in (*ring.jobs_by_node.get(name, ()), *shared)}
    return [ring.jobs[number] for number in sorted(numbers)]


def _segment(ring: Ring, name: str, status: NodeStatus) -> Segment:
    project, node = ring.project, ring.project.nodes[name]
    view = project.views_for["search"][0]
    command, inputs = node.train or node.predict, project.view[view].train_inputs if node.train else None
    own = ring.jobs_by_node.get(name, [])
    training = training_of(ring, name, view)
    work = ring.work[training.key] if training else Work()
    resumed = work.jobs[0].start.resume if work.jobs else None
    return Segment(
        ring=ring.name,
        lock=ring.locked.hash,
        snapshot_in=ring.lock.snapshot_in,
        snapshot_out=ring.snapshot,
        started_at=moment(ring, 0),
        host=ring.locked.host,
        state=status.state,
        reason=status.reason,
        key=training.key if training else None,
        code=node.code,
        command=node.train.words if node.train else (),
        predict=node.predict.words if node.predict else (),
        program=command.program if command else "",
        environment=command.environment if command else "",
        env=node.env,
        params=node.params,
        ablate=node.train_ablate,
        train_seed=node.train_seed,
        inputs=inputs.tree if inputs else None,
        inputs_path=inputs.path if inputs else None,
        assets=node.assets,
        pins={address: pin for address, pin in project.pins.items() if pin.tree in node.assets.values()},
        needs={each: found.tree if (found := weights_of(ring, each, view)) else None for each in node.needs},
        resumed_from=resumed.hash if resumed else None,
        checkpoint=work.checkpoint,
        weights={each: found.tree for each in project.view if (found := weights_of(ring, name, each))},
        trained_by=work.output.maker if work.output else None,
        accepted_changes=training.accepted if training else (),
        restarted=name in ring.lock.restarts,
        jobs=[_job(ring, job) for job in jobs_of(ring, name)],
        ended_by=[Ending(each.by, each.user, moment(ring, each.at_s)) for each in ring.end_requests],
        recovered_at=[moment(ring, each.at_s) for each in ring.recoveries],
        exposed_seeds=list(ring.exposed),
        guard=guard_of(ring) if name in (ring.candidate, project.selection.baseline) else None,
        confined=project.sandbox.confined,
        network=project.sandbox.network,
        granted={"read": project.sandbox.read, "write": project.sandbox.write},
        secrets=node.terms.secrets,
        imported=ring.locked_as,
        won=bool(ring.landed and ring.landed[-1].node == name),
        representative=status.representative,
        plan=proposal_of(project, name).plan,
        engineers=[_engineer(ring, job) for job in own if isinstance(job.start.task, Engineering)],
        reviews=[
            ReviewRecord(
                task.occasion, end.ruling.accept, end.ruling.reasons, end.output, end.spend.models, end.spend.cost
            )
            for task, end in ((job.start.task, job.end) for job in own)
            if isinstance(task, Review) and end and end.ruling and end.output
        ],
    )


def _engineer(ring: Ring, job: Job) -> EngineerRecord:
    number, agent, end = job.start.job, ring.project.agent_of(job.start.task), job.end
    assert agent
    tries = sum(asker == number for asker, _ in ring.tries)
    begun = (number, agent.command.words, agent.prompt, agent.network, agent.terms.secrets, tries)
    if end is None:
        return EngineerRecord(*begun)
    left = (end.handover.transcript, end.handover.files) if end.handover else (None, None)
    return EngineerRecord(
        *begun, end.outcome, end.reason, end.spend.models, ring.costs.get(number, 0.0), end.logs, *left
    )


def _job(ring: Ring, job: Job) -> JobRecord:
    start, end = job.start, job.end
    begun = (
        start.job,
        kind_of(start.task),
        start.purpose,
        start.view,
        start.task.recipe.seed,
        moment(ring, start.at_s),
        start.resume,
        start.gpus,
    )
    if end is None:
        return JobRecord(*begun)
    seconds = round(end.at_s - start.at_s, 3)
    return JobRecord(
        *begun, seconds, end.usage, end.outcome, end.reason, end.exit_code, end.logs, end.progress, end.spend
    )
