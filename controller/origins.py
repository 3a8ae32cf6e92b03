"""Where a hash, a folder or a file came from: the jobs of the workspace that made those bytes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.abridging import leading_to
from jevctl.controller.core.lock import DEFAULT_VIEW
from jevctl.controller.core.policies.training import trainings_of
from jevctl.controller.core.state import Job, Ring
from jevctl.controller.core.tasks import kind_of
from jevctl.controller.history import History
from jevctl.controller.workspace import Workspace
from jevctl.errors import UsageError, some
from jevctl.ledger import trees
from jevctl.ledger.chain import GENESIS, checked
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
    purpose: ev.Purpose
    step: int | None = None
    file: str | None = None  # where within the tree, if a single file was looked for


class _Lock(Struct):
    follows: str | None = None
    restarts: dict[str, int | None] = {}


class Opening(Struct):
    """A `RingLocked`, without the bulk of its lock."""

    ring: str
    hash: str
    host: str
    lock: _Lock


class Origins:
    """Of the whole workspace, or of one ring's history. What is found comes oldest first."""

    def __init__(self, workspace: Workspace, ring: str | None = None) -> None:
        self._store, self._history = workspace.store, History(workspace)
        last = self._history.name(ring)
        self._every: dict[str, Opening] = {}
        self._jobs: dict[tuple[str, int], Job] = {}
        self.snapshots: dict[str, str] = {}
        made: list[tuple[str, int, str, int | None]] = []
        for event in _events(workspace):
            match event:
                case Opening():
                    self._every[event.ring] = event
                case ev.JobStarted():
                    self._jobs[event.ring, event.job] = Job(event)
                case ev.CheckpointStored():
                    made.append((event.ring, event.job, event.checkpoint.hash, event.checkpoint.step))
                case ev.JobEnded():
                    self._jobs[event.ring, event.job].end = event
                    made += [(event.ring, event.job, event.output, None)] if event.output else []
                case ev.SnapshotWritten():
                    self.snapshots[event.ring] = event.snapshot
        self.rings = {name: self._every[name] for name in self._leading_to(last)} if ring else self._every
        self._made: defaultdict[str, list[Origin]] = defaultdict(list)
        for each in (each for each in made if each[0] in self.rings):
            self._note(*each)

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
        return self._jobs[origin.ring, origin.job]

    def jobs_behind(self, ring: Ring, key: str) -> list[tuple[Opening, Job]]:
        """Those that brought a task to where it is in `ring`. Reused weights may be from any chain."""
        name, own = ring.name, [job for job in self._jobs.values() if job.start.task.key == key]
        if (output := ring.work[key].output) and not ring.work[key].jobs:
            earlier = set(takewhile(lambda each: each != ring.name, self._every))
            ends = (job.end for job in reversed(own) if job.end and job.start.ring in earlier)
            name = next((end.ring for end in ends if end.output == output.tree), name)
        history, jobs = self._leading_to(name), list[Job]()
        for job in (job for job in own if job.start.ring in history):
            jobs = [*jobs, job] if job.start.resume else [job]
        return [(self._every[job.start.ring], job) for job in jobs]

    def last_ring_with(self, origin: Origin) -> str:
        """The latest ring that goes back to the origin, and in which the node still stands on the same training."""
        key, heirs = self.job_of(origin).start.task.key, [origin.ring]
        for name, opening in self.rings.items():
            heirs += [name] * (opening.lock.follows in heirs and origin.node not in opening.lock.restarts)
        for ring in map(self._history.ring, reversed(heirs[1:])):
            trainings = trainings_of(ring, origin.node) if origin.node in ring.project.nodes else ()
            if any(training.key == key for _, training in trainings):
                return ring.name
        return origin.ring

    def _leading_to(self, ring: str) -> list[str]:
        return leading_to(ring, {name: each.lock.follows for name, each in self._every.items()})

    def _note(self, ring: str, job: int, tree: str, step: int | None) -> None:
        start = self._jobs[ring, job].start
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


def _events(workspace: Workspace) -> Iterator[object]:
    """The chain is checked whole, but only what tells of jobs is decoded."""
    kinds = {ev.type_name(kind): kind for kind in (ev.JobStarted, ev.CheckpointStored, ev.JobEnded, ev.SnapshotWritten)}
    shapes = kinds | {ev.type_name(ev.RingLocked): Opening}
    decoders = {name: msgspec.json.Decoder(shape) for name, shape in shapes.items()}
    records = checked(workspace.ledger.records(), GENESIS)
    return (decoders[record.type].decode(record.data) for record in records if record.type in decoders)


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
