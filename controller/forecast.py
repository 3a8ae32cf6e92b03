"""What a drafted ring would have to do, found by running the core on it as far as earlier outputs go."""

from typing import NamedTuple

from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Reuse, Supervise
from jevctl.controller.core.fold import apply
from jevctl.controller.core.plan import advance
from jevctl.controller.core.policies.reuse import earlier_outputs
from jevctl.controller.core.state import State
from jevctl.controller.core.timetable import Timetable, first_timetable
from jevctl.controller.draft import Draft
from jevctl.supervisor.clock import origin_now


class Forecast(NamedTuple):
    timetable: Timetable
    reserve: ev.Reserve | None
    trainings: dict[str, tuple[int, str]]  # by node: how many, and when


def forecast(state: State, drafted: Draft) -> Forecast:
    """Leaves the ring in `state`, which must not be used further."""
    lock, origin = drafted.lock, origin_now()
    apply(state, ev.RingLocked(lock.ring, "", lock, origin, first_timetable(lock, origin.unix_s), "", ""))
    ring, never_over = state.latest, [Supervise(0)]
    assert ring
    while reuse := next((each for each in advance(state, 0.0, never_over)[1] if isinstance(each, Reuse)), None):
        apply(state, ev.OutputsReused(ring.name, earlier_outputs(state, ring, reuse.keys)))
    first_with_key: dict[str, str] = {}
    return Forecast(
        ring.timetable, ring.reserve, {name: _trainings(drafted, name, first_with_key) for name in lock.project.order}
    )


def _trainings(drafted: Draft, name: str, first_with_key: dict[str, str]) -> tuple[int, str]:
    project = drafted.lock.project
    node, count, notes, seen = project.nodes[name], 0, [], set()
    views = sorted(project.views, key=lambda view: view.role != "search") if node.train else []
    for view in (view for view in views if project.scorer or view.role == "search"):
        training, weights, step = drafted.prospects[name, view.name]
        if training.key in seen:
            continue
        seen.add(training.key)
        if weights:
            note = f"reuses the weights of {weights.maker.node} in {weights.maker.ring}"
        elif (twin := first_with_key.setdefault(training.key, name)) != name:
            note = f"shares the training of {twin}"
        else:
            count += 1
            note = _when(view.role, name == project.selection.baseline)
            note += f", after {', '.join(node.needs)}" * bool(node.needs) + f", resuming at step {step}" * (
                step is not None
            )
        notes.append(f"for {view.name} " * (len(project.views) > 1) + note)
    return count, "; ".join(notes) or "it only predicts"


def _when(role: str, is_baseline: bool) -> str:
    if role == "search":
        return "in the search"
    if is_baseline:
        return "in final selection" if role == "guard" else "first of all, so that its result lands"
    return "in final selection, " + ("if it faces the guard" if role == "guard" else "if it wins")
