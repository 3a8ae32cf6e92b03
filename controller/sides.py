"""What `diff` can be given: a ring, a node, or what a job made."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from jevctl.controller.core.policies.training import training_of
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Task
from jevctl.controller.history import History
from jevctl.controller.origins import Origins, describe, listing_of
from jevctl.controller.workspace import Workspace
from jevctl.errors import UsageError
from jevctl.ledger import trees
from jevctl.ledger.hashing import digest


@dataclass
class Side:
    label: str
    ring: Ring | None = None  # None for a folder that no job made
    node: str | None = None
    task: Task | None = None
    tree: str | None = None
    step: int | None = None  # of a checkpoint
    whole_node: bool = False

    @property
    def is_ring(self) -> bool:
        return self.ring is not None and self.node is None


class Sides:
    def __init__(self, workspace: Workspace, ring: str | None) -> None:
        self._ring, self._history, self.origins = ring, History(workspace), Origins(workspace, ring)
        self.listings: dict[str, trees.Tree] = {}  # of the folders that no job made

    def called(self, word: str) -> Side:
        """A ring's name comes first, then a node's, and then a path or a hash."""
        if re.fullmatch(r"r[1-9]\d*|last", word):
            ring = self._history.ring(word)
            return Side(ring.name, ring)
        node, _, ring_name = word.partition("@")
        try:
            return _of_node(self._history.last_with(node, ring_name or self._ring), node)
        except UsageError as no_node:
            return self._of_hash_or_path(word, no_node)

    def _of_hash_or_path(self, word: str, no_node: UsageError) -> Side:
        try:
            found = self.origins.find(word, no_node)
        except UsageError:
            if os.path.isdir(word):
                listing = listing_of(Path(word))
                self.listings[tree := digest(trees.encode(listing))] = listing
                return Side(f"{word}, which no job of these rings made", tree=tree)
            hashes = {
                name: (each.hash, self.origins.snapshots.get(name, "")) for name, each in self.origins.rings.items()
            }
            named = [name for name, own in hashes.items() if any(hash.startswith(word.lower()) for hash in own)]
            if len(named) != 1 or len(word) < 4:
                raise
            return Side(named[0], self._history.ring(named[0]))
        origin = replace(found[0], file=None)
        ring, task = self._history.ring(origin.ring), self.origins.job_of(origin).start.task
        return Side(describe(origin), ring, origin.node, task, origin.tree, origin.step)


def _of_node(ring: Ring, node: str) -> Side:
    training = training_of(ring, node, ring.project.views_for["search"][0])
    output = ring.work[training.key].output if training else None
    return Side(f"{node} in {ring.name}", ring, node, training, output.tree if output else None, whole_node=True)
