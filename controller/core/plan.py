"""What to do next: events to record, or else effects to have under way."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain

from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Dismiss, Effect, Pause, Reuse, Supervise, VerifyCheckpoints, WriteSnapshot
from jevctl.controller.core.fold import apply
from jevctl.controller.core.policies.engineers import search_of
from jevctl.controller.core.policies.parents import visits
from jevctl.controller.core.policies.quota import next_query_event, query_wants
from jevctl.controller.core.policies.screening import Board, assess, search_wants, suspect_scores, to_face_the_guard
from jevctl.controller.core.policies.selection import agenda_of
from jevctl.controller.core.policies.training import earlier_output, inherited_weights, training_of
from jevctl.controller.core.policies.tries import next_try_event, try_wants
from jevctl.controller.core.reserve import reestimate
from jevctl.controller.core.schedule import Gpus, schedule
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Engineering, Prediction, Scoring, Training
from jevctl.controller.core.timetable import Lane
from jevctl.controller.core.wants import Want, fate

Plan = tuple[list[ev.Event], list[Effect]]


def advance(state: State, now_s: float, underway: Collection[Effect]) -> Plan:
    """Apply the plan's own decisions until it has none. They must be durable before any of the effects begins."""
    decided: list[ev.Event] = []
    while True:
        decisions, effects = plan(state, now_s, underway)
        if not decisions:
            return decided, effects
        for event in decisions:
            apply(state, event)
        decided += decisions


def plan(state: State, now_s: float, underway: Collection[Effect]) -> Plan:
    """A phase ends only with no effect `underway`, so that none reports to the next."""
    ring = state.latest
    if ring is None or ring.settled:
        return [], []
    if ring.selection_ended:
        return _seal(ring, now_s)
    may_start = partial(_may_start, ring, now_s=now_s)
    if event := _overspent(ring, now_s) or next_query_event(state, ring) or next_try_event(ring, may_start):
        return [event], []
    if dropped := list(_superseded(ring)):
        return [*dropped], []
    board = assess(ring)
    effects: list[Effect] = [Supervise(job) for job in ring.running]
    effects += [Dismiss(number) for number, job in ring.running.items() if job.dismissed]
    wants: list[Want] = []
    if not ring.hurried:
        agenda = agenda_of(ring, board, now_s)
        if decisions := agenda.decisions(state, ring):
            return decisions, []
        wants, effects = agenda.wants, effects + agenda.effects
    to_run: dict[str, Want] = {}

    def admit(wanted: Iterable[Want]) -> None:
        for want in wanted:
            if want.task.key in to_run or fate(ring, want) != "open":
                continue
            if earlier_output(state, ring, want.task.key):
                effects.append(Reuse(want.task.key))
            elif may_start(want):
                to_run[want.task.key] = want

    admit(chain(query_wants(ring), try_wants(ring), wants, () if ring.search_over else search_wants(ring, board)))
    effects += [*_own_weights(state, ring), *_last_reviews(state, ring, board)]
    # Not while earlier outputs are still coming in, or the cutoff would move for work that is done already, and the
    # search would go by half of the scores.
    if not any(isinstance(each, Reuse) for each in effects):
        if estimate := reestimate(state, ring, board, now_s):
            return [estimate], []
        search = search_of(state, ring, board, now_s)
        if search.stop:
            return [ev.SearchStopped(ring.name, now_s, *search.stop)], []
        admit(search.wants)
        effects += [] if search.pause_until_s is None else [Pause(search.pause_until_s)]
    if starts := list(_starts(ring, schedule(ring, to_run.values()), now_s)):
        return starts, []
    if effects or underway:
        return [], effects
    if not ring.search_over:
        return [ev.SearchEnded(ring.name, now_s)], []
    distrusted = sorted({sample.scoring.key for sample in suspect_scores(ring, board)})
    return [ev.SelectionEnded(ring.name, now_s, tuple(distrusted))], []


def _overspent(ring: Ring, now_s: float) -> ev.SearchStopped | None:
    most = ring.project.budget.max_cost
    if most is None or ring.cost < most or (ring.stopped and ring.stopped.cause == "max_cost"):
        return None
    return ev.SearchStopped(ring.name, now_s, "max_cost", f"jobs have reported {ring.cost:g}, and max_cost is {most:g}")


def _lane(ring: Ring, want: Want) -> Lane:
    if want.optional:
        return "choice"
    if ring.search_over:
        return "final" if isinstance(want.task, Training) else "last"
    # A result is begun early, but belongs to final selection: cutting it off would only mean making it again.
    return "last" if want.purpose == "result" and isinstance(want.task, Prediction) else "search"


def _may_start(ring: Ring, want: Want, now_s: float) -> bool:
    deadlines = ring.timetable.deadlines(_lane(ring, want), ring.project.budget.node_tail_s)
    if isinstance(want.task, Training | Engineering):
        return now_s < deadlines.wrap_up_s
    return now_s < deadlines.term_s and (want.purpose == "query" or not ring.hurried)


def _starts(ring: Ring, wants: Iterator[tuple[Want, Gpus]], now_s: float) -> Iterator[ev.Event]:
    exposed = set(ring.exposed)
    for number, (want, gpus) in enumerate(wants, start=len(ring.jobs) + 1):
        node, view, purpose, task, _ = want
        if isinstance(task, Prediction | Scoring) and task.recipe.seed not in exposed:
            exposed.add(task.recipe.seed)
            yield ev.SeedExposed(ring.name, task.recipe.seed, purpose)
        resume = ring.work[task.key].checkpoint
        yield ev.JobStarted(ring.name, now_s, number, node, view, purpose, _lane(ring, want), task, resume, gpus)


def _own_weights(state: State, ring: Ring) -> Iterator[Reuse]:
    """A node keeps its weights for guard and final views too, which is how an earlier win is told to stand."""
    project, inherited = ring.project, inherited_weights(ring)
    for view in (view.name for view in project.views if view.role != "search" and inherited):
        for training in filter(None, (training_of(ring, name, view) for name in project.order)):
            key = training.key
            if key in inherited and not ring.work[key].output and earlier_output(state, ring, key):
                yield Reuse(key)


def _last_reviews(state: State, ring: Ring, board: Board) -> Iterator[Reuse]:
    """A node that was turned away before an earlier guard stays rejected, long before the next one."""
    for entry in board.values() if ring.project.reviewer else ():
        for want in to_face_the_guard(ring, entry).wants if entry.complete else ():
            if earlier_output(state, ring, want.task.key):
                yield Reuse(want.task.key)


def _superseded(ring: Ring) -> Iterator[ev.CheckpointDropped]:
    for key, work in ring.work.items():
        if work.stored:
            kept = list(work.kept(ring.project.nodes[work.jobs[-1].start.node].keep_checkpoints))
            for checkpoint in reversed(work.stored):
                if checkpoint in kept:
                    kept.remove(checkpoint)
                else:
                    yield ev.CheckpointDropped(ring.name, key, checkpoint)


def _seal(ring: Ring, now_s: float) -> Plan:
    """Each step is told from the ledger, so a seal can be taken up after a crash at any of them."""
    if not ring.checkpoints_verified:
        return [], [VerifyCheckpoints()]
    if ring.snapshot is None:
        return [], [WriteSnapshot()]
    return [ev.RingSettled(ring.name, now_s, standings(ring), dict(visits(ring, assess(ring))))], []
