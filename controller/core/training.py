"""The training policy: which trainings a ring wants, and what each may start from."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from jevctl.controller.core.lock import Carried, Project
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Output, Recipe, Training


class Want(NamedTuple):
    node: str
    view: str
    task: Training


def recipe_of(project: Project, name: str, view: str, needs: Mapping[str, str]) -> Recipe:
    node, inputs = project.nodes[name], project.train_inputs[view]
    return Recipe(
        code=node.code,
        command=node.train.words,
        output=node.output,
        params=node.params,
        ablate=node.ablate,
        train_seed=node.train_seed,
        inputs=inputs.tree if inputs else None,
        assets=node.assets,
        needs=dict(needs),
        environment=node.train.environment,
        env=node.env,
    )


def continuing(recipe: Recipe, carried: Carried | None, view: str) -> Training:
    """The node's own training, with the changes accepted so far, if its recipe still holds; else a clean one."""
    progress = carried.progress.get(view) if carried else None
    return progress.training if progress and not progress.training.recipe.differences(recipe) else Training(recipe)


def training_of(ring: Ring, name: str, view: str) -> Training | None:
    """None while the weights of a needed node are unknown, since they are part of the key."""
    if (name, view) not in ring.trainings:
        needs = {}
        for needed in ring.project.nodes[name].needs:
            if (weights := weights_of(ring, needed, view)) is None:
                return None
            needs[needed] = weights.tree
        recipe = recipe_of(ring.project, name, view, needs)
        ring.trainings[name, view] = continuing(recipe, ring.lock.carried.get(name), view)
    return ring.trainings[name, view]


def weights_of(ring: Ring, name: str, view: str) -> Output | None:
    training = training_of(ring, name, view)
    return ring.work[training.key].output if training else None


def wanted(ring: Ring) -> Iterable[Want]:
    """Each key once, for the first node that wants it."""
    wants: dict[str, Want] = {}
    for name in ring.project.order:
        for view in ring.project.train_inputs:
            if (training := training_of(ring, name, view)) and training.key not in wants:
                wants[training.key] = Want(name, view, training)
    return wants.values()


def earlier_weights(state: State, ring: Ring, want: Want) -> Output | None:
    """Finished weights of the same key: the node's own from the snapshot, or else any in the workspace."""
    key = want.task.key
    own = ring.lock.carried.get(want.node, Carried()).progress.get(want.view)
    found = own.weights if own and own.weights and own.training.key == key else state.outputs.get(key)
    return None if found is None or key in _restarted_keys(ring) else found


def _restarted_keys(ring: Ring) -> set[str]:
    restarted = [name for name, carried in ring.lock.carried.items() if carried.restarted]
    trainings = (
        training_of(ring, name, view)
        for name in restarted
        if name in ring.project.nodes
        for view in ring.project.train_inputs
    )
    return {training.key for training in trainings if training}
