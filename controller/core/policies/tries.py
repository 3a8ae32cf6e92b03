"""`jevctl try`: an engineer's node is trained as it stands, by the very tasks that would screen it."""

from collections.abc import Callable, Iterator

from jevctl.controller.core import events as ev
from jevctl.controller.core.policies.samples import prediction_of, prediction_wanted
from jevctl.controller.core.policies.training import training_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Task, kind_of
from jevctl.controller.core.wants import FAULTY, Want, fate
from jevctl.job import UNFINISHED_EXIT_CODE


def open_tries(ring: Ring) -> list[ev.TryAsked]:
    return [each.asked for each in ring.tries.values() if each.answered is None]


def try_wants(ring: Ring) -> list[Want]:
    return [want for asked in open_tries(ring) for want in _wanted(ring, asked)]


def next_try_event(ring: Ring, may_start: Callable[[Want], bool]) -> ev.Event | None:
    waiting = open_tries(ring)
    latest = {asked.job: asked for asked in waiting}
    for asked in waiting:
        if asked.job not in ring.running or asked is not latest[asked.job]:
            why = "a later try took its place" if asked.job in ring.running else "its job had ended"
            return ev.TryAnswered(ring.name, asked.job, asked.token, f"the try was cancelled, as {why}", 1)
        if answered := _answer(ring, asked, may_start):
            return answered
    return next(_dismissals(ring), None)


def _wanted(ring: Ring, asked: ev.TryAsked) -> list[Want]:
    name = ring.jobs[asked.job].start.node
    return prediction_wanted(ring, name, asked.view, ring.project.selection.screen_seed, "try")


def _tasks(ring: Ring, name: str, view: str) -> list[Task]:
    tasks = training_of(ring, name, view), prediction_of(ring, name, view, ring.project.selection.screen_seed)
    return [task for task in tasks if task]


def _answer(ring: Ring, asked: ev.TryAsked, may_start: Callable[[Want], bool]) -> ev.TryAnswered | None:
    name, error, exit_code = ring.jobs[asked.job].start.node, None, 0
    for want in _wanted(ring, asked):
        became, work = fate(ring, want), ring.work[want.task.key]
        if became == "running" or (became == "open" and may_start(want)):
            return None
        end = work.jobs[-1].end if work.jobs and became != "open" else None
        error = f"its {kind_of(want.task)} job: {work.damage or (end and end.reason) or 'there is no time left'}"
        exit_code = 1 if became in FAULTY else UNFINISHED_EXIT_CODE
    works = {kind_of(task): ring.work[task.key] for task in _tasks(ring, name, asked.view)}
    trees = {_OUTPUTS[kind]: work.output.tree for kind, work in works.items() if work.output}
    ends = {kind: work.jobs[-1].end for kind, work in works.items() if work.jobs}
    trees |= {f"{kind}_logs": end.logs for kind, end in ends.items() if end and end.logs}
    prediction = prediction_of(ring, name, asked.view, ring.project.selection.screen_seed)
    return ev.TryAnswered(ring.name, asked.job, asked.token, error, exit_code, trees, prediction)


def _dismissals(ring: Ring) -> Iterator[ev.JobDismissed]:
    """A try whose node has been edited since, or given up, would hold its slot for nothing."""
    for number, job in ring.running.items():
        start, grown = job.start, ring.project.grown.get(job.start.node)
        if start.purpose == "try" and grown and not job.dismissed:
            current = start.task.key in [task.key for task in _tasks(ring, start.node, start.view)]
            if grown.phase == "retired" or not current:
                yield ev.JobDismissed(ring.name, number)


_OUTPUTS = {"train": "weights", "predict": "predictions"}
