"""How each event changes the state. Nothing else does."""

from collections import Counter

from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.abridging import Abridged, Account
from jevctl.controller.core.offspring import Grown
from jevctl.controller.core.state import Job, Query, Ring, State, Try
from jevctl.controller.core.stints import count_failure, end_stint, grow
from jevctl.controller.core.tallies import summary_of
from jevctl.controller.core.tasks import Engineering, Maker, Output, Training
from jevctl.controller.core.timetable import HURRIED_TAIL_S

_BEARING_ON_ALL = {ev.DamageFound, ev.EndRequested, ev.SearchEnded, ev.SelectionEnded}


def apply(state: State, event: ev.Event) -> State:
    """Updates `state` in place, since a copy for each event would make a replay quadratic."""
    if isinstance(event, ev.RingLocked):
        _lock(state, event)
        return state
    ring = state.latest
    assert ring and ring.name == event.ring
    match event:
        case ev.JobStarted():
            ring.jobs[event.job] = ring.running[event.job] = job = Job(event)
            ring.work[event.task.key].jobs.append(job)
            ring.jobs_by_node.setdefault(event.node, []).append(job)
            ring.news.append(event.task.key)
            if isinstance(event.task, (Training, Engineering)):
                ring.admitted.add(event.node)
            if isinstance(event.task, Engineering) and event.node not in ring.project.grown:
                grow(ring, event.node, Grown(event.task.parent))
        case ev.JobEnded():
            _end_job(state, ring, event)
        case ev.JobDismissed():
            ring.jobs[event.job].dismissed = True
        case ev.CostReported():
            _charge(ring, event.job, event.cost)
        case ev.TryAsked() if (event.job, event.token) not in ring.tries:  # a recovered controller may report it again
            ring.tries[event.job, event.token] = Try(event)
            name = ring.jobs[event.job].start.node
            grow(ring, name, replace(ring.project.grown[name], proposal=event.proposal))
        case ev.TryAnswered():
            ring.tries[event.job, event.token].answered = event
        case ev.SearchStopped():
            ring.stopped = event
            if event.cause == "max_cost":
                ring.timetable = ring.timetable.search_by(event.at_s, event.at_s + ring.project.budget.node_tail_s)
        case ev.CheckpointStored():
            work = ring.work[key := ring.jobs[event.job].start.task.key]
            work.stored.append(event.checkpoint)
            work.save_s = max(work.save_s, event.save_s)
            _supersede(ring, key)
        case ev.CheckpointDropped():
            ring.work[event.key].stored.remove(event.checkpoint)
            _supersede(ring, event.key)
        case ev.OutputsReused():
            _tell(ring, event)
            for key, output in (outputs := ring.account.reuses[-1]).items():
                ring.work[key].output = output
                if output.ruling:  # after an import, the ring that ran the review may be elsewhere
                    state.outputs.setdefault(key, output)
            ring.news += outputs
        case ev.DamageFound():
            ring.work[event.key].damage, ring.work[event.key].output = event.reason, None
            ring.notes.clear()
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
            _tell(ring, event)
            ring.settled = event
            state.dropped -= {each.hash for job in ring.jobs.values() for each in ring.work[job.start.task.key].stored}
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
    if type(event) in _BEARING_ON_ALL:
        ring.memo.clear()
    return state


def _lock(state: State, event: ev.RingLocked) -> None:
    if state.latest:
        state.past[state.latest.name] = summary_of(state.latest)
    state.latest = ring = _opened(event, state.account_of(event.lock.follows))
    state.abridged[ring.name], project = ring.abridged, ring.project
    if state.dropped:
        state.dropped -= {view.truth.tree for view in project.views if view.truth}
        state.dropped -= {tree for node in project.nodes.values() for tree in (node.code, *node.assets.values())}
        state.dropped -= {project.scorer.code} if project.scorer else set()
        state.dropped -= {agent.code for agent in project.agents}


def _supersede(ring: Ring, key: str) -> None:
    work = ring.work[key]
    kept = work.kept(ring.project.nodes[work.jobs[-1].start.node].keep_checkpoints)
    ring.superseded[key] = list((Counter(work.stored) - Counter(kept)).elements())
    if not ring.superseded[key]:
        del ring.superseded[key]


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


def _tell(ring: Ring, event: Abridged) -> None:
    ring.abridged.append(event)
    ring.account.take(event, ring.earlier)


def _opened(event: ev.RingLocked, earlier: Account) -> Ring:
    (account := Account()).take(event, earlier)
    ring = Ring(event, event.timetable, account, earlier, [event])
    for carried in ring.lock.carried.values():
        for progress in (each for each in carried.progress.values() if each.checkpoints or each.seconds or each.save_s):
            work = ring.work[progress.training.key]
            work.inherited = tuple(dict.fromkeys((*work.inherited, *progress.checkpoints)))
            work.seconds, work.save_s = progress.seconds, progress.save_s
    return ring


def _end_job(state: State, ring: Ring, event: ev.JobEnded) -> None:
    job = ring.running.pop(event.job)
    job.end, key = event, job.start.task.key
    ring.news.append(key)
    work = ring.work[key]
    work.seconds = round((work.seconds if job.start.resume else 0) + event.at_s - job.start.at_s, 3)
    work.save_s = max(work.save_s, 2 * event.torn_save_s)  # how much more it needed is unknown
    _charge(ring, event.job, event.spend.cost)
    if job.start.purpose in ("engineer", "review"):
        count_failure(ring, job.start, event)
    if isinstance(job.start.task, Engineering):
        end_stint(ring, job.start.node, event)
    elif event.output:
        maker = Maker(ring.name, job.start.node)
        work.output = Output(event.output, maker, work.seconds, event.measure, event.ruling, job.makes_weights)
        state.outputs[key] = work.output
        work.damage = None
        state.dropped.discard(event.output)


def _charge(ring: Ring, job: int, cost: float) -> None:
    """A job cannot take back what it has reported."""
    if cost > ring.costs.get(job, 0.0):
        ring.costs[job] = cost
