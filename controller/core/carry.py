"""What a new ring takes from a snapshot. A checkpoint resumes only under its own training key."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from jevctl.controller.core.lock import Carried, Project
from jevctl.controller.core.tasks import Change, Output, Progress, Recipe, Training
from jevctl.controller.core.training import continuing, recipe_of
from jevctl.errors import UsageError

ACCEPTABLE = frozenset({"code", "command", "output", "params", "environment", "env"})
UNKNOWN = "not trained yet"


class Conflict(NamedTuple):
    """A checkpoint whose training key is no longer its node's."""

    node: str
    step: int
    old: Recipe
    new: Recipe

    @property
    def acceptable(self) -> bool:
        return ACCEPTABLE.issuperset(self.old.differences(self.new))


class Prospect(NamedTuple):
    """What one training will start from."""

    training: Training
    weights: Output | None


class Carry(NamedTuple):
    carried: dict[str, Carried]
    conflicts: list[Conflict]
    prospects: dict[tuple[str, str], Prospect]  # by node and view


def carry(
    ring: str,
    project: Project,
    inherited: Mapping[str, Carried],
    outputs: Mapping[str, Output],
    restarts: Mapping[str, int | None],
    accepts: Collection[str],
) -> Carry:
    result = Carry(_sent_back(inherited, restarts), [], {})
    for name in project.order:
        for view in project.train_inputs:
            needed = {each: result.prospects[each, view].weights for each in project.nodes[name].needs}
            recipe = recipe_of(project, name, view, {each: w.tree if w else UNKNOWN for each, w in needed.items()})
            carried = result.carried.get(name, Carried())
            training = continuing(recipe, carried, view)
            old = carried.progress.get(view)
            same = old is not None and old.training.key == training.key
            if old and not same and old.checkpoints and not old.weights:
                conflict = Conflict(name, old.checkpoints[-1].step, old.training.recipe, recipe)
                if name in accepts and conflict.acceptable:
                    change = Change(ring, conflict.step, conflict.old.differences(recipe), old.training.key)
                    training = Training(recipe, (*old.training.accepted, change))
                    moved = Progress(training, old.checkpoints)
                    result.carried[name] = replace(carried, progress={**carried.progress, view: moved})
                else:
                    result.conflicts.append(conflict)
            weights = (old.weights if old and same else None) or outputs.get(training.key)
            result.prospects[name, view] = Prospect(training, None if carried.restarted else weights)
    return result


def _sent_back(inherited: Mapping[str, Carried], restarts: Mapping[str, int | None]) -> dict[str, Carried]:
    carried = dict(inherited)
    for name, step in restarts.items():
        own = inherited.get(name, Carried()).progress.values()
        held = sorted({checkpoint.step for progress in own for checkpoint in progress.checkpoints})
        if step is not None and step not in held:
            raise UsageError(
                f"--restart {name}@{step}: the snapshot has no checkpoint of {name} at step {step}",
                f"It has steps {', '.join(map(str, held))}." if held else f"Use --restart {name}.",
            )
        keys = {progress.training.key for progress in own}
        # Nodes with the same key share one training, so they go back together.
        sharing = [other for other, had in inherited.items() if keys & {p.training.key for p in had.progress.values()}]
        for other in {name, *sharing}:
            progress = {} if step is None else {v: _up_to(p, step) for v, p in inherited[other].progress.items()}
            carried[other] = Carried(progress, restarted=True)
    return carried


def _up_to(progress: Progress, step: int) -> Progress:
    return Progress(progress.training, tuple(each for each in progress.checkpoints if each.step <= step))
