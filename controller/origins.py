"""Where a hash, a folder or a file came from: the jobs of the workspace that made those bytes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core.events import CheckpointStored, JobEnded, Purpose
from jevctl.controller.core.lock import DEFAULT_VIEW
from jevctl.controller.core.policies.training import trainings_of
from jevctl.controller.core.state import Job, Ring
from jevctl.controller.core.tasks import kind_of
from jevctl.controller.drift import some
from jevctl.controller.history import History, Replay, leading_to
from jevctl.controller.workspace import Workspace
from jevctl.errors import UsageError
from jevctl.ledger import trees
from jevctl.ledger.hashing import digest, digest_file
from jevctl.supervisor.progress import encodable

_HASH = re.compile("[0-9a-fA-F]{4,64}")
_OUTPUTS = {"train": "weights", "predict": "predictions"}
ASIDES = {"try": "an engineer's try", "check": "a check"}  # their recipe need not be their node's
_WHERE = "`jevctl lineage NODE` shows the hashes of a node's weights and checkpoints."


class Origin(Struct, frozen=True):
    tree: str
    what: str
    node: str
    ring: str
    view: str
    job: int
    purpose: Purpose
    step: int | None = None
    file: str | None = None  # where within the tree, if a single file was looked for


class Origins:
    """Of the whole workspace, or of one ring's history. What is found comes oldest first."""

    def __init__(self, workspace: Workspace, ring: str | None = None) -> None:
        history, replay = History(workspace), Replay(workspace)
        last = history.ring(ring).name
        events = replay.catch_up()
        self._store = workspace.store
        self._every = every = replay.state.rings
        self.rings = {each.name: each for each in leading_to(every[last], every.__getitem__)} if ring else every
        self._made: defaultdict[str, list[Origin]] = defaultdict(list)
        for event in (event for event in events if event.ring in self.rings):
            if isinstance(event, CheckpointStored):
                self._note(event.ring, event.job, event.checkpoint.hash, event.checkpoint.step)
            elif isinstance(event, JobEnded) and event.output:
                self._note(event.ring, event.job, event.output)

    def find(self, word: str, no_node: UsageError) -> list[Origin]:
        """For a word that was first tried as a node's name, in vain."""
        if "/" not in word and not (os.path.exists(word) or _HASH.fullmatch(word)):
            raise no_node
        try:
            found = self._of_path(word) if "/" in word or os.path.exists(word) else self._of_hash(word.lower())
        except UsageError as error:
            if "/" in word or not os.path.isdir(word):
                raise
            raise UsageError(f"{no_node.cause}, and {error.cause}", f"{no_node.hint}\n{error.hint}") from error
        return sorted(found, key=lambda origin: origin.step is not None)  # weights before a checkpoint that equals them

    def job_of(self, origin: Origin) -> Job:
        return self.rings[origin.ring].jobs[origin.job]

    def jobs_behind(self, ring: Ring, key: str) -> list[tuple[Ring, Job]]:
        """Those that brought a task to where it is in `ring`. Reused weights may be from any chain."""
        if (output := ring.work[key].output) and not ring.work[key].jobs:
            earlier = takewhile(lambda each: each.name != ring.name, self._every.values())
            ends = [(each, job.end) for each in earlier for job in each.work[key].jobs]
            ring = next((each for each, end in reversed(ends) if end and end.output == output.tree), ring)
        jobs: list[tuple[Ring, Job]] = []
        for each in leading_to(ring, self._every.__getitem__):
            for job in each.work[key].jobs:
                jobs = [*jobs, (each, job)] if job.start.resume else [(each, job)]
        return jobs

    def last_ring_with(self, origin: Origin) -> Ring:
        """The latest ring that goes back to the origin, and in which the node still stands on the same training."""
        key, heirs, last = self.job_of(origin).start.task.key, {origin.ring}, self.rings[origin.ring]
        for ring in self.rings.values():
            if ring.lock.follows in heirs and origin.node not in ring.lock.restarts:
                heirs.add(ring.name)
                trainings = trainings_of(ring, origin.node) if origin.node in ring.project.nodes else ()
                last = ring if any(training.key == key for _, training in trainings) else last
        return last

    def _note(self, ring: str, job: int, tree: str, step: int | None = None) -> None:
        start = self.rings[ring].jobs[job].start
        kind = kind_of(start.task)
        what = _OUTPUTS.get(kind, f"{kind} output") if step is None else "checkpoint"
        self._made[tree].append(Origin(tree, what, start.node, ring, start.view, job, start.purpose, step))

    def _of_hash(self, prefix: str) -> list[Origin]:
        found = [tree for tree in self._made if tree.startswith(prefix)]
        if len(found) > 1:
            raise UsageError(f"{len(found)} hashes begin with {prefix}", "Give more of the hash.")
        if origins := self._made[found[0]] if found else len(prefix) == 64 and self._of_file(prefix):
            return origins
        raise UsageError(f"no job of these rings made anything with the hash {prefix}", _WHERE)

    def _of_path(self, path: str) -> list[Origin]:
        if os.path.isdir(path):
            return self._of_folder(Path(path))
        if not os.path.isfile(path):
            raise UsageError(f"there is no folder or file {path}", "Check the path.")
        if found := self._of_file(digest_file(path)):
            return found
        raise UsageError(f"no job of these rings made the bytes of {path}", "It may have been changed since.")

    def _of_file(self, content: str) -> list[Origin]:
        return [
            replace(origin, file=encodable(entry.path))
            for tree, listing in self._listings()
            for entry in listing
            if entry.is_file and entry.content == content
            for origin in self._made[tree]
        ]

    def _of_folder(self, folder: Path) -> list[Origin]:
        own = listing_of(folder)
        if exact := self._made.get(digest(trees.encode(own))):
            return exact
        files, nearest, most = set(contents(own)), None, 0
        for tree, listing in self._listings():
            other = set(contents(listing))
            if other == files:
                return self._made[tree]
            if (shared := sum(entry.size for entry in other & files)) >= max(most, 1):
                nearest, most = (self._made[tree][0], listing), shared
        hint = "Nothing that they made shares a file with that folder."
        if nearest:
            origin, listing = nearest
            changed = some([encodable(path) for path in trees.changed_paths(contents(listing), contents(own))])
            hint = f"Nearest is {origin.tree[:12]}, {describe(origin)}. They differ in: {changed}."
        raise UsageError(f"no job of these rings made a folder like {folder}", hint)

    def _listings(self) -> Iterator[tuple[str, trees.Tree]]:
        """Superseded checkpoints, and what `gc` has dropped, are known by their hash alone."""
        for tree in self._made:
            if os.path.exists(self._store.path(tree)):
                yield tree, self._store.read_tree(tree)


def describe(origin: Origin) -> str:
    what = f"the {origin.what}" if origin.step is None else f"checkpoint {origin.step}"
    within = f"{origin.file} in " if origin.file else ""
    view = "" if origin.view == DEFAULT_VIEW else f" for {origin.view}"
    by = f" by {ASIDES[origin.purpose]}" if origin.purpose in ASIDES else ""
    return f"{within}{what} of {origin.node}{view}, made in {origin.ring}{by}"


def listing_of(folder: Path) -> trees.Tree:
    def hasher(path: str, _: os.stat_result) -> str:
        return digest_file(path)

    try:
        return trees.scan(folder, hasher)
    except trees.UnstorableError:  # a model cache holds links to its files
        return trees.scan(folder, hasher, follow_links=True)


def contents(listing: trees.Tree) -> trees.Tree:
    """Without modes and folders, which copying tends to change."""
    return [entry._replace(kind="file") if entry.is_file else entry for entry in listing if entry.kind != "dir"]
