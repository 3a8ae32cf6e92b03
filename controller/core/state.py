"""The state of a workspace: a fold over its events. A ring's own state needs only that ring's events."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.bound import Verdict
from jevctl.controller.core.growth import with_grown
from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import Lock, Project
from jevctl.controller.core.offspring import Grown, Handover, Stint
from jevctl.controller.core.tasks import Checkpoint, Engineering, Maker, Output, Training
from jevctl.controller.core.timetable import HURRIED_TAIL_S, Timetable
from jevctl.job import HOPELESS_EXIT_CODE


@dataclass
class Job:
    start: ev.JobStarted
    end: ev.JobEnded | None = None
    dismissed: bool = False


@dataclass
class Work:
    """What a ring has of one task."""

    inherited: tuple[Checkpoint, ...] = ()
    stored: list[Checkpoint] = field(default_factory=list)  # in this ring, oldest first
    jobs: list[Job] = field(default_factory=list)
    output: Output | None = None
    damage: str | None = None
    seconds: float = 0.0  # over all rings
    save_s: float = 0.0

    def kept(self, count: int) -> tuple[Checkpoint, ...]:
        """The `count` highest checkpoints and the pinned ones, by rising step."""
        by_step = {checkpoint.step: checkpoint for checkpoint in (*self.inherited, *self.stored)}
        highest = sorted(by_step)[-count:]
        return tuple(by_step[step] for step in sorted(by_step) if step in highest or by_step[step].pinned)

    @property
    def checkpoint(self) -> Checkpoint | None:
        return kept[-1] if (kept := self.kept(1)) else None


@dataclass
class Query:
    asked: ev.QueryAsked
    admitted: ev.QueryAdmitted | None = None
    answer: ev.Answer | None = None


@dataclass
class Try:
    asked: ev.TryAsked
    answered: ev.TryAnswered | None = None


@dataclass
class Ring:
    locked: ev.RingLocked
    timetable: Timetable
    work: defaultdict[str, Work] = field(default_factory=lambda: defaultdict(Work))
    jobs: dict[int, Job] = field(default_factory=dict)
    running: dict[int, Job] = field(default_factory=dict)
    queries: dict[tuple[int, str], Query] = field(default_factory=dict)
    tries: dict[tuple[int, str], Try] = field(default_factory=dict)
    admitted: set[str] = field(default_factory=set)  # the nodes that count against `max_nodes`
    costs: dict[int, float] = field(default_factory=dict)  # by job
    # Of engineers, and of reviews, since one last did well.
    failures: dict[ev.Purpose, list[ev.JobEnded]] = field(default_factory=dict)
    stopped: ev.SearchStopped | None = None
    exposed: dict[int, ev.Purpose] = field(default_factory=dict)
    reserve: ev.Reserve | None = None
    recoveries: list[ev.RingRecovered] = field(default_factory=list)
    end_requests: list[ev.EndRequested] = field(default_factory=list)
    search_over: bool = False
    candidate: str | None = None
    guard: ev.GuardBegun | ev.GuardSkipped | None = None
    verdict: Verdict | None = None
    landed: list[ev.ResultLanded] = field(default_factory=list)  # the last one stands
    selection_ended: ev.SelectionEnded | None = None
    checkpoints_verified: bool = False
    snapshot: str | None = None
    settled: ev.RingSettled | None = None
    locked_as: str | None = None  # if it was imported
    tallies: list[ev.Tally] = field(default_factory=list)  # that were imported after its seal
    memo: dict[object, Any] = field(default_factory=dict, compare=False)  # of what later events cannot change

    def __post_init__(self) -> None:
        self.name: str = self.locked.ring
        self.lock: Lock = self.locked.lock
        self.project: Project = self.lock.project  # and then the nodes that engineers make

    @property
    def cost(self) -> float:
        """Of the whole chain, up to now."""
        return self.lock.cost + sum(self.costs.values())

    @property
    def hurried(self) -> bool:
        """Ended so that there is no final selection."""
        return any(request.haste != "orderly" for request in self.end_requests)

    @property
    def identity(self) -> str:
        """The same in every workspace. Two workspaces can make the same lock, but not at the same instant."""
        return key_of([self.locked.hash, self.locked.origin])


@dataclass
class State:
    """The rings, and what belongs to the workspace rather than to one history, so that no fork escapes it."""

    rings: dict[str, Ring] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)  # every finished task, by key
    spent: Counter[tuple[str, str]] = field(default_factory=Counter)  # by chain and node
    charges: dict[tuple[str, str, str], ev.QueryAdmitted] = field(default_factory=dict)  # by chain, node and id
    failed_pairs: dict[str, str] = field(default_factory=dict)  # -> the ring in which it failed
    dropped: set[str] = field(default_factory=set)  # trees that `gc` took, and that were not stored again
    elsewhere: dict[str, ev.Tally] = field(default_factory=dict)  # by identity

    @property
    def latest(self) -> Ring | None:
        return next(reversed(self.rings.values()), None)


def apply(state: State, event: ev.Event) -> State:
    """Updates `state` in place, since a copy for each event would make a replay quadratic."""
    if isinstance(event, ev.RingLocked):
        state.rings[event.ring] = _opened(event)
        project = event.lock.project
        state.dropped -= {view.truth.tree for view in project.views if view.truth}
        state.dropped -= {tree for node in project.nodes.values() for tree in (node.code, *node.assets.values())}
        state.dropped -= {project.scorer.code} if project.scorer else set()
        state.dropped -= {agent.code for agent in project.agents}
        return state
    ring = state.rings[event.ring]
    match event:
        case ev.JobStarted():
            ring.jobs[event.job] = ring.running[event.job] = job = Job(event)
            ring.work[event.task.key].jobs.append(job)
            if isinstance(event.task, Training | Engineering):
                ring.admitted.add(event.node)
            if isinstance(event.task, Engineering) and event.node not in ring.project.grown:
                _grow(ring, event.node, Grown(event.task.parent))
        case ev.JobEnded():
            _end_job(state, ring, event)
        case ev.JobDismissed():
            ring.jobs[event.job].dismissed = True
        case ev.CostReported():
            _charge(ring, event.job, event.cost)
        case ev.TryAsked() if (event.job, event.token) not in ring.tries:  # a recovered controller may report it again
            ring.tries[event.job, event.token] = Try(event)
            name = ring.jobs[event.job].start.node
            _grow(ring, name, replace(ring.project.grown[name], proposal=event.proposal))
        case ev.TryAnswered():
            ring.tries[event.job, event.token].answered = event
        case ev.SearchStopped():
            ring.stopped = event
            if event.cause == "max_cost":
                ring.timetable = ring.timetable.search_by(event.at_s, event.at_s + ring.project.budget.node_tail_s)
        case ev.CheckpointStored():
            work = ring.work[ring.jobs[event.job].start.task.key]
            work.stored.append(event.checkpoint)
            work.save_s = max(work.save_s, event.save_s)
        case ev.CheckpointDropped():
            ring.work[event.key].stored.remove(event.checkpoint)
        case ev.OutputReused():
            ring.work[event.key].output = event.output
            if event.output.ruling:  # after an import, the ring that ran the review may be elsewhere
                state.outputs.setdefault(event.key, event.output)
        case ev.DamageFound():
            ring.work[event.key].damage, ring.work[event.key].output = event.reason, None
            ring.memo.clear()
        case ev.SeedExposed():
            ring.exposed[event.seed] = event.purpose
        case ev.QueryAsked():  # a recovered controller may report a call again
            ring.queries.setdefault((event.job, event.token), Query(event))
            state.dropped.discard(event.predictions)
        case ev.QueryAdmitted():
            ring.queries[event.job, event.token].admitted = event
            _spend(state, event)
        case ev.QueryAnswered():
            ring.queries[event.job, event.token].answer = event.answer
        case ev.ReserveEstimated():
            ring.reserve, ring.timetable = event.reserve, event.timetable
        case ev.EndRequested():
            tail_s = ring.project.budget.node_tail_s
            grace_s = {"orderly": tail_s, "now": min(tail_s, HURRIED_TAIL_S), "abort": 0.0}[event.haste]
            ring.timetable = ring.timetable.search_by(event.at_s, event.at_s + grace_s)
            if event.haste != "orderly":
                ring.timetable = ring.timetable.final_by(event.at_s, event.at_s + grace_s)
            ring.end_requests.append(event)
        case ev.RingRecovered():
            ring.recoveries.append(event)
        case ev.SearchEnded():
            ring.timetable = ring.timetable.search_by(event.at_s, event.at_s)
            ring.search_over = True
        case ev.ChoiceDue():
            ring.timetable = ring.timetable.choice_by(event.by_s)
        case ev.CandidateChosen():
            ring.candidate = event.node
        case ev.GuardBegun() | ev.GuardSkipped():
            ring.guard = event
        case ev.GuardJudged():
            ring.verdict = event.verdict
            if isinstance(ring.guard, ev.GuardBegun) and not event.verdict.passed:
                state.failed_pairs[ring.guard.pair] = ring.name
        case ev.ResultLanded():
            ring.landed.append(event)
        case ev.SelectionEnded():
            ring.selection_ended = event
            for key in event.distrusted:
                state.outputs.pop(key, None)
        case ev.CheckpointsVerified():
            ring.checkpoints_verified = True
        case ev.SnapshotWritten():
            ring.snapshot = event.snapshot
        case ev.RingSettled():
            ring.settled = event
            state.dropped -= {checkpoint.hash for work in ring.work.values() for checkpoint in work.stored}
        case ev.Collected():
            _drop(state, event.trees)
        case ev.RingImported():
            ring.locked_as = event.locked_as
            _forget_tally(state, ring.identity)  # its own events count from here on
        case ev.SnapshotImported():
            state.dropped -= set(event.restored)
            _drop(state, event.left_out)
            ring.tallies += event.tallies
            for tally in event.tallies:
                _count_tally(state, tally)
    return state


def _spend(state: State, query: ev.QueryAdmitted) -> None:
    state.spent[query.chain, query.node] += query.charged
    if query.id is not None:
        state.charges[query.chain, query.node, query.id] = query


def _drop(state: State, trees: tuple[str, ...]) -> None:
    state.dropped.update(trees)
    state.outputs = {key: output for key, output in state.outputs.items() if output.tree not in state.dropped}


def _count_tally(state: State, tally: ev.Tally) -> None:
    _forget_tally(state, tally.identity)
    state.elsewhere[tally.identity] = tally
    for query in tally.queries:
        _spend(state, query)
    if tally.failed_pair:
        state.failed_pairs.setdefault(tally.failed_pair, tally.ring)


def _forget_tally(state: State, identity: str) -> None:
    if tally := state.elsewhere.pop(identity, None):
        state.spent.subtract((query.chain, query.node) for query in tally.queries if query.charged)


def _opened(event: ev.RingLocked) -> Ring:
    ring = Ring(event, event.timetable)
    for carried in event.lock.carried.values():
        for progress in carried.progress.values():
            work = ring.work[progress.training.key]
            work.inherited = tuple(dict.fromkeys((*work.inherited, *progress.checkpoints)))
            work.seconds, work.save_s = progress.seconds, progress.save_s
    return ring


def _end_job(state: State, ring: Ring, event: ev.JobEnded) -> None:
    job = ring.running.pop(event.job)
    job.end, key = event, job.start.task.key
    work = ring.work[key]
    work.seconds = round((work.seconds if job.start.resume else 0) + event.at_s - job.start.at_s, 3)
    work.save_s = max(work.save_s, 2 * event.torn_save_s)  # how much more it needed is unknown
    _charge(ring, event.job, event.spend.cost)
    if job.start.purpose in ("engineer", "review"):
        _count_failure(ring, job.start, event)
    if isinstance(job.start.task, Engineering):
        _end_stint(ring, job.start.node, event)
    elif event.output:
        maker = Maker(ring.name, job.start.node)
        work.output = state.outputs[key] = Output(event.output, maker, work.seconds, event.measure, event.ruling)
        work.damage = None
        state.dropped.discard(event.output)


def _charge(ring: Ring, job: int, cost: float) -> None:
    """A job cannot take back what it has reported."""
    if cost > ring.costs.get(job, 0.0):
        ring.costs[job] = cost


def _count_failure(ring: Ring, start: ev.JobStarted, end: ev.JobEnded) -> None:
    streak = ring.failures.setdefault(start.purpose, [])
    if end.ruling or (end.outcome in ("finished", "unfinished") and end.handover and end.handover.proposal):
        streak.clear()
    elif end.outcome != "lost" and not (end.outcome == "unfinished" and end.out_of_time):
        # Those that ran side by side met the same trouble, and count once.
        streak += [end] * (not streak or start.at_s >= streak[-1].at_s or end.exit_code == HOPELESS_EXIT_CODE)


def _end_stint(ring: Ring, name: str, end: ev.JobEnded) -> None:
    project, handover = ring.project, end.handover or Handover()
    assert project.engineer and project.engineer.agent.prompt
    grown = project.grown[name]
    answers = (query.answer for (job, _), query in ring.queries.items() if job == end.job and query.answer)
    stint = Stint(
        ring.name,
        project.goal,
        project.engineer.agent.prompt,
        end.outcome,
        end.reason,
        handover,
        end.logs,
        replace(end.spend, cost=ring.costs.get(end.job, 0.0)),
        tries=sum(job == end.job for job, _ in ring.tries),
        scores=tuple(answer.score for answer in answers if answer.score is not None),
    )
    # Work from an earlier ring outlives two bad starts, as by a rate limit, and any number with a bad key.
    was_carried = any(each.outcome == "unfinished" for each in grown.stints[-2:])
    if end.outcome in ("failed", "stalled") and not was_carried and end.exit_code != HOPELESS_EXIT_CODE:
        grown = replace(grown, phase="retired")
    elif handover.proposal and end.outcome in ("finished", "unfinished"):
        grown = replace(grown, phase="finished" if end.outcome == "finished" else "trial", proposal=handover.proposal)
    _grow(ring, name, replace(grown, stints=(*grown.stints, stint)))


def _grow(ring: Ring, name: str, grown: Grown) -> None:
    ring.project = with_grown(ring.project, {name: grown})
    ring.memo = {key: value for key, value in ring.memo.items() if not (isinstance(key, tuple) and key[1] == name)}
