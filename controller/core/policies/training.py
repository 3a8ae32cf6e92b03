"""Which trainings a node needs for a view, and what each may start from."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from jevctl.controller.core.events import Purpose
from jevctl.controller.core.lock import Carried, Command, DataFolder, Node, Project
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Output, Recipe, Training
from jevctl.controller.core.wants import Want


class Variant(NamedTuple):
    """How a check repeats all the trainings behind a node: with another train seed, or else from cold."""

    train_seed: int | None

    def slot(self, view: str) -> str:
        return f"{view}@{'cold' if self.train_seed is None else self.train_seed}"


def recipe_of(
    node: Node,
    command: Command,
    inputs: DataFolder | None,
    seed: int,
    ablate: tuple[str, ...],
    needs: Mapping[str, str],
) -> Recipe:
    tree = inputs.tree if inputs else None
    return Recipe(
        node.code,
        command.words,
        command.environment,
        node.env,
        tree,
        seed,
        node.output,
        node.params,
        ablate,
        node.assets,
        dict(needs),
    )


def train_recipe(project: Project, name: str, view: str, needs: Mapping[str, str]) -> Recipe:
    node = project.nodes[name]
    assert node.train
    return recipe_of(node, node.train, project.view[view].train_inputs, node.train_seed, node.train_ablate, needs)


def continuing(recipe: Recipe, carried: Carried | None) -> Training:
    """The node's own training, with the changes accepted so far, if its recipe still holds; else a clean one."""
    for progress in carried.progress.values() if carried else ():
        if progress.training.accepted and not progress.training.recipe.differences(recipe):
            return progress.training
    return Training(recipe)


def needed_weights(ring: Ring, name: str, view: str, variant: Variant | None) -> dict[str, str] | None:
    """None until all of them are known, since they are part of the key."""
    needs = {}
    for needed in ring.project.nodes[name].needs:
        if (weights := weights_of(ring, needed, view, variant)) is None:
            return None
        needs[needed] = weights.tree
    return needs


def training_of(ring: Ring, name: str, view: str, variant: Variant | None = None) -> Training | None:
    """None for a node that does not train, or while its key is unknown."""
    training: Training | None = ring.notes[name].get(note := ("training", view, variant))
    if (
        training is None
        and ring.project.nodes[name].train
        and (needs := needed_weights(ring, name, view, variant)) is not None
    ):
        recipe = train_recipe(ring.project, name, view, needs)
        if variant is None:
            training = continuing(recipe, ring.lock.carried.get(name))
        elif variant.train_seed is None:
            training = Training(recipe, cold=True)
        else:
            training = Training(replace(recipe, seed=variant.train_seed))
        ring.notes[name][note] = training
    return training


def weights_of(ring: Ring, name: str, view: str, variant: Variant | None = None) -> Output | None:
    training = training_of(ring, name, view, variant)
    return ring.work[training.key].output if training else None


def trainings_wanted(ring: Ring, name: str, view: str, purpose: Purpose, variant: Variant | None = None) -> list[Want]:
    """What stands between a node and its weights for a view. Empty once it has all that it needs."""
    if training := training_of(ring, name, view, variant):
        return [] if ring.work[training.key].output else [Want(name, view, purpose, training)]
    wants = (
        want
        for needed in ring.project.nodes[name].needs
        for want in trainings_wanted(ring, needed, view, purpose, variant)
    )
    return list({want.task.key: want for want in wants}.values())


def trainings_of(ring: Ring, name: str) -> Iterator[tuple[str, Training]]:
    """Each training of a node whose key is known, by its slot in a snapshot."""
    project = ring.project
    for view in project.view:
        if training := training_of(ring, name, view):
            yield view, training
    for check in project.selection.checks:
        for variant in variants(check.train_seeds):
            for view in project.views_for["search"]:
                if training := training_of(ring, name, view, variant):
                    yield variant.slot(view), training


def trainers_behind(project: Project, name: str) -> list[str]:
    """The node if it trains, after all that it needs."""
    node = project.nodes[name]
    needed = (each for need in node.needs for each in trainers_behind(project, need))
    return list(dict.fromkeys([*needed, *[name] * bool(node.train)]))


def variants(train_seeds: tuple[int, ...]) -> list[Variant]:
    return [Variant(seed) for seed in train_seeds] or [Variant(None)]
