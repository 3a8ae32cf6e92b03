"""The quota: a node pays for each score that its own jobs ask for, over its whole chain."""

from jevctl.controller.core import events as ev
from jevctl.controller.core.policies.samples import scoring_of
from jevctl.controller.core.state import Query, Ring, State
from jevctl.controller.core.wants import Want, hopeless
from jevctl.errors import JevctlError, RefusedError, UsageError


def open_queries(ring: Ring) -> list[Query]:
    return [query for query in ring.queries.values() if query.answer is None]


def query_wants(ring: Ring) -> list[Want]:
    admitted = (query.admitted for query in open_queries(ring) if query.admitted)
    return [Want(each.node, each.view, "query", each.task) for each in admitted]


def next_query_event(state: State, ring: Ring) -> ev.Event | None:
    """One at a time, so that each of a burst of calls sees what those before it have spent."""
    for query in open_queries(ring):
        asked = query.asked
        try:
            if asked.job not in ring.running:
                raise JevctlError("the call was cancelled, as its job had ended")
            if query.admitted is None:
                return _admitted(state, ring, asked)
            answer = _answer(state, ring, query.admitted)
        except JevctlError as error:
            remaining = _remaining(state, ring, ring.jobs[asked.job].start.node)
            answer = ev.Answer(None, remaining, error.cause, error.exit_code)
        if answer:
            return ev.QueryAnswered(ring.name, asked.job, asked.token, answer)
    return None


def _admitted(state: State, ring: Ring, asked: ev.QueryAsked) -> ev.QueryAdmitted:
    project, start, chain = ring.project, ring.jobs[asked.job].start, ring.lock.chain
    if project.scorer is None:
        raise UsageError("this project has no [scoring]")
    searched = project.views_for["search"]
    view = asked.view or (start.view if start.view in searched else searched[0])
    predictions = asked.predictions
    # A repeated id stands for the first call's predictions, or it would buy new scores for nothing.
    if first := state.charges.get((chain, start.node, asked.id)) if asked.id is not None else None:
        view, predictions = first.view, first.task.predictions
    if first and first.task.key in state.outputs:
        task = first.task
    elif view not in searched:
        raise UsageError(f"{view} is not a search view; those are {', '.join(searched)}")
    elif not first and not _remaining(state, ring, start.node):
        raise RefusedError(f"{start.node} has spent its quota of {project.scorer.quota} scores")
    else:
        task = scoring_of(project, view, predictions, project.selection.screen_seed)
    return ev.QueryAdmitted(ring.name, asked.job, asked.token, chain, start.node, asked.id, view, task, first is None)


def _answer(state: State, ring: Ring, admitted: ev.QueryAdmitted) -> ev.Answer | None:
    work = ring.work[admitted.task.key]
    if work.output and work.output.measure:
        return ev.Answer(work.output.measure.score, _remaining(state, ring, admitted.node))
    if hopeless(ring, [Want(admitted.node, admitted.view, "query", admitted.task)]):
        # Not why: what a scorer says may hold the truth.
        raise JevctlError(f"the scoring failed, and was charged; `jevctl logs {admitted.node}` has its output")
    return None


def _remaining(state: State, ring: Ring, node: str) -> int:
    quota = ring.project.scorer.quota if ring.project.scorer else 0
    return max(0, quota - state.spent[ring.lock.chain, node])
