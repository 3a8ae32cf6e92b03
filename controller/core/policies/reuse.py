"""Outputs of earlier rings that this one can take instead of running their tasks."""

from collections.abc import Iterable, Iterator

from jevctl.controller.core.policies.screening import Board, to_face_the_guard
from jevctl.controller.core.policies.training import training_of, trainings_of
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Output


class Inheritance:
    """What a ring's snapshot holds, and which of its nodes must do without."""

    def __init__(self, ring: Ring) -> None:
        self._ring, project, carried = ring, ring.project, ring.lock.carried
        progress = (each for had in carried.values() for each in had.progress.values())
        self.weights = {each.training.key: each.weights for each in progress if each.weights}
        restarted = [name for name, had in carried.items() if had.restarted and name in project.nodes]
        # Any other node has had all of its keys from the start.
        self._changing = dict.fromkeys(name for name in restarted if project.nodes[name].needs or name in project.grown)
        self._fresh = self._keys(name for name in restarted if name not in self._changing)
        views = [view.name for view in project.views if view.role != "search" and self.weights]
        self._unclaimed = [(name, view) for view in views for name in project.order if project.nodes[name].train]

    def is_restarted(self, key: str) -> bool:
        return key in self._fresh or key in self._keys(self._changing)

    def own_weights(self, state: State) -> list[str]:
        """A node keeps its weights for guard and final views too, which is how an earlier win is told to stand."""
        ring, keys, unclaimed = self._ring, [], []
        for name, view in self._unclaimed:
            if (training := training_of(ring, name, view)) is None:
                unclaimed.append((name, view))
            elif (
                (key := training.key) in self.weights and not ring.work[key].output and earlier_output(state, ring, key)
            ):
                unclaimed.append((name, view))
                keys.append(key)
        self._unclaimed = unclaimed
        return keys

    def _keys(self, names: Iterable[str]) -> set[str]:
        return {training.key for name in names for _, training in trainings_of(self._ring, name)}


def earlier_output(state: State, ring: Ring, key: str) -> Output | None:
    """An output of the same key: from the snapshot, or else from anywhere in the workspace."""
    inheritance = ring.kept(Inheritance)
    found = inheritance.weights.get(key) or state.outputs.get(key)
    return None if found is None or ring.work[key].damage or inheritance.is_restarted(key) else found


def earlier_outputs(state: State, ring: Ring, keys: Iterable[str]) -> dict[str, Output]:
    return {key: output for key in keys if (output := earlier_output(state, ring, key))}


def last_reviews(state: State, ring: Ring, board: Board) -> Iterator[str]:
    """A node that was turned away before an earlier guard stays rejected, long before the next one."""
    for entry in board.values() if ring.project.reviewer else ():
        for want in to_face_the_guard(ring, entry).wants if entry.complete else ():
            if earlier_output(state, ring, want.task.key):
                yield want.task.key
