"""What a new ring takes from a snapshot. A checkpoint resumes only under its own training key."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from jevctl.controller.core.lock import Carried, Project
from jevctl.controller.core.policies.training import continuing, train_recipe
from jevctl.controller.core.tasks import Change, Output, Progress, Recipe, Training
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
    step: int | None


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
    held = _by_key(result.carried)
    for name in (name for name in project.order if project.nodes[name].train):
        grown = project.grown.get(name)
        for view in project.view:
            needed = {each: result.prospects[each, view].weights for each in project.nodes[name].needs}
            recipe = train_recipe(project, name, view, {each: w.tree if w else UNKNOWN for each, w in needed.items()})
            carried = result.carried.get(name, Carried())
            training, old = continuing(recipe, carried), _earlier(project, carried, view)
            if old and old.training.key != training.key and old.checkpoints and not old.weights:
                conflict = Conflict(name, old.checkpoints[-1].step, old.training.recipe, recipe)
                if name in accepts and conflict.acceptable:
                    change = Change(ring, conflict.step, conflict.old.differences(recipe), old.training.key)
                    training = Training(recipe, (*old.training.accepted, change))
                    moved = {
                        slot: replace(old, training=training) for slot, had in carried.progress.items() if had == old
                    }
                    result.carried[name] = carried = replace(carried, progress=carried.progress | moved)
                    held = _by_key(result.carried)
                elif conflict not in result.conflicts and not (grown and grown.phase == "retired"):
                    result.conflicts.append(conflict)
            if name in restarts and restarts[name] is None and training.key in held:  # perhaps under another name
                result.carried.update(dict.fromkeys(held[training.key], Carried(restarted=True)))
                held = _by_key(result.carried)
            own = next(iter(held.get(training.key, {}).values()), None)
            weights = (own.weights if own else None) or outputs.get(training.key)
            step = own.checkpoints[-1].step if own and own.checkpoints else None
            result.prospects[name, view] = Prospect(training, None if carried.restarted else weights, step)
    return result


def _by_key(carried: Mapping[str, Carried]) -> dict[str, dict[str, Progress]]:
    """For each training key, the nodes that hold progress under it."""
    held: dict[str, dict[str, Progress]] = {}
    for name, had in carried.items():
        for progress in had.progress.values():
            held.setdefault(progress.training.key, {})[name] = progress
    return held


def _earlier(project: Project, carried: Carried, view: str) -> Progress | None:
    """The view's progress. The first search view also answers for one that is gone, as after a renaming."""
    gone = [had for slot, had in carried.progress.items() if slot not in project.view and "@" not in slot]
    return carried.progress.get(view) or (gone[0] if gone and view == project.views_for["search"][0] else None)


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
    return replace(
        progress, weights=None, checkpoints=tuple(each for each in progress.checkpoints if each.step <= step)
    )
