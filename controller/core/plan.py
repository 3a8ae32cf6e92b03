"""What to do next: events to record, or else effects to have under way."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain

from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Dismiss, Effect, Pause, Reuse, Supervise, VerifyCheckpoints, WriteSnapshot
from jevctl.controller.core.fold import apply
from jevctl.controller.core.policies.backlog import Backlog
from jevctl.controller.core.policies.engineers import Search, search_of
from jevctl.controller.core.policies.parents import visits
from jevctl.controller.core.policies.quota import next_query_event, query_wants
from jevctl.controller.core.policies.reuse import Inheritance, earlier_output, last_reviews
from jevctl.controller.core.policies.screening import assess, suspect_scores
from jevctl.controller.core.policies.selection import agenda_of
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
    if ring.superseded:
        return [ev.CheckpointDropped(ring.name, key, each) for key, old in ring.superseded.items() for each in old], []
    board = assess(ring)
    effects: list[Effect] = [Supervise(job) for job in ring.running]
    effects += [Dismiss(number) for number, job in ring.running.items() if job.dismissed]
    first = [*query_wants(ring), *try_wants(ring)]
    if not ring.hurried:
        agenda = agenda_of(ring, board, now_s)
        if decisions := agenda.decisions(state, ring):
            return decisions, []
        first, effects = first + agenda.wants, effects + agenda.effects

    def is_reusable(want: Want) -> bool:
        return fate(ring, want) == "open" and earlier_output(state, ring, want.task.key) is not None

    backlog = None if ring.search_over else ring.kept(Backlog).catch_up()
    reusable = [
        want.task.key for want in (*filter(is_reusable, first), *(backlog.sift(is_reusable) if backlog else ()))
    ]
    reusable += [*ring.kept(Inheritance).own_weights(state), *last_reviews(state, ring, board)]
    search = Search()
    # Not while earlier outputs are still coming in, or the cutoff would move for work that is done already, and the
    # search would go by half of the scores.
    if not reusable:
        if estimate := reestimate(state, ring, board, now_s):
            return [estimate], []
        search = search_of(state, ring, board, now_s)
        if search.stop:
            return [ev.SearchStopped(ring.name, now_s, *search.stop)], []
        reusable = [want.task.key for want in filter(is_reusable, search.wants)]
        effects += [] if search.pause_until_s is None else [Pause(search.pause_until_s)]
    if reusable and not any(isinstance(each, Reuse) for each in underway):
        effects.append(Reuse(tuple(dict.fromkeys(reusable))))
    wanted = chain(first, backlog or (), search.wants)
    to_run = (want for want in wanted if fate(ring, want) == "open" and not is_reusable(want) and may_start(want))
    if starts := list(_starts(ring, schedule(ring, _once_each(to_run)), now_s)):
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


def _once_each(wants: Iterable[Want]) -> Iterator[Want]:
    keys = set()
    for want in wants:
        if want.task.key not in keys:
            keys.add(want.task.key)
            yield want


def _seal(ring: Ring, now_s: float) -> Plan:
    """Each step is told from the ledger, so a seal can be taken up after a crash at any of them."""
    if not ring.checkpoints_verified:
        return [], [VerifyCheckpoints()]
    if ring.snapshot is None:
        return [], [WriteSnapshot()]
    closing = standings(ring), dict(visits(ring, assess(ring))), len(ring.account.reuses)
    return [ring.earlier.abridged_settlement(ev.RingSettled(ring.name, now_s, *closing))], []
