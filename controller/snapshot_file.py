"""Reading a snapshot file. All of it is checked before anything is made of it."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from jevctl.controller.core import events as ev
from jevctl.controller.core.abridging import changed
from jevctl.controller.core.fold import apply
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.policies.screening import assess
from jevctl.controller.core.renaming import Renaming
from jevctl.controller.core.snapshot import Snapshot, carried_by, whole_snapshot
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Review
from jevctl.controller.references import of_tallies
from jevctl.controller.transfer import OF_THE_WORKSPACE, Contents, named_by
from jevctl.errors import UsageError
from jevctl.ledger import trees
from jevctl.ledger.bundle import Bundle, BundleError


@cache  # it is checked before the workspace is touched, and wanted again for the lock
def file_called(name: str | None) -> "SnapshotFile | None":
    """None if `name` stands for a snapshot of the workspace's own."""
    if name is None or re.fullmatch(r"last|r\d+", name):
        return None
    if Path(name).is_file():
        return SnapshotFile(Path(name))
    if "/" in name or "." in name:
        raise UsageError(f"there is no file {Path(name).absolute()}", "`jevctl export --format snapshot` writes one.")
    return None


class Traveller(NamedTuple):
    """A ring of the file."""

    name: str
    identity: str
    locked_as: str
    reviews: list[Review]


class SnapshotFile:
    def __init__(self, file: Path) -> None:
        self.bundle = Bundle(file)
        try:
            self.contents = msgspec.json.decode(self.bundle.about, type=Contents)
            self.events = [(each.at, ev.decode(each.type, bytes(each.data).decode())) for each in self.contents.events]
            self.references = list(of_tallies(self.contents.tallies))
            self.history = [self._checked(ring) for ring in self._fold()]
            self._check_objects()
        except (ValueError, msgspec.DecodeError) as error:
            raise BundleError(file, str(error)) from error
        except (LookupError, AssertionError) as error:  # the core takes its events to be in order
            raise BundleError(file, f"its events do not fit together, or are of a newer jevctl ({error!r})") from error

    def _fold(self) -> Iterator[Ring]:
        """Each comes once its last event is applied, and is not kept."""
        state = State()
        for _, event in self.events:
            latest = state.latest
            if isinstance(event, ev.RingLocked):
                origin = (latest.name, latest.snapshot, latest.lock.chain) if latest else (None, None, event.ring)
                lock = event.lock
                fits = (lock.follows, lock.snapshot_in, lock.chain) == origin and event.ring not in state.abridged
                yield from filter(None, [latest])
            else:
                fits = bool(latest and latest.name == event.ring and not isinstance(event, OF_THE_WORKSPACE))
            if not fits:
                raise ValueError(f"an event of {event.ring!r} is out of place")
            apply(state, event)
        if state.latest is None or state.latest.snapshot != self.contents.snapshot:
            raise ValueError("its events do not lead to its snapshot")
        yield state.latest

    def _checked(self, ring: Ring) -> Traveller:
        if not ring.settled:
            raise ValueError("its events do not lead to its snapshot")
        self.references += named_by(ring)
        return Traveller(ring.name, ring.identity, self._check_documents(ring), _reviews_of(ring))

    def _check_objects(self) -> None:
        left_out, held = set(self.contents.left_out), self.bundle.places
        for hash, is_tree in {(each.hash, each.is_tree) for each in self.references if each.hash not in left_out}:
            self._require(hash)
            if is_tree:
                trees.require_contained(tree := trees.decode(self.bundle.read(hash)))
                if lacking := [entry.path for entry in tree if entry.is_file and entry.content not in held]:
                    raise ValueError(f"it lacks {lacking[0]!r} of tree {hash}")

    def _check_documents(self, ring: Ring) -> str:
        """Its events must say what its lock and its snapshot do. Returns the name that it was locked under."""
        for name in (
            *ring.locked.lock.project.nodes,
            *ring.jobs_by_node,
            *ring.project.view,
            *(result.node for result in ring.landed),
        ):
            if not re.fullmatch(r"\w[^/\0]*", name):
                raise ValueError(f"the name {name!r} would leave its folder")
        lock = msgspec.json.decode(self.bundle.read(self._require(ring.locked.hash)), type=Lock)
        stored = msgspec.json.decode(self.bundle.read(self._require(str(ring.snapshot))), type=Snapshot)
        snapshot = whole_snapshot(stored, ring)
        # Most are equal as they are, and taking out the names of rings is slow.
        doubtful = changed(carried_by(ring), snapshot.carried)
        recorded = lock, stored.lock, {name: snapshot.carried.get(name) for name in doubtful}
        told = ring.locked.lock, ring.locked.hash, doubtful
        if _nameless(recorded) != _nameless(told) or _scores(snapshot.nodes) != _scores(standings(ring)):
            raise ValueError(f"the events of {ring.name!r} do not agree with its lock and its snapshot")
        return lock.ring

    def _require(self, hash: str) -> str:
        if hash not in self.bundle.places:
            raise ValueError(f"it lacks object {hash!r}")
        return hash


def _reviews_of(ring: Ring) -> list[Review]:
    """All that the ring asked for. Its policies note each as they come to it."""
    if not ring.project.reviewer:
        return []
    assess(ring)
    return [task for notes in ring.notes.values() for task in notes.values() if isinstance(task, Review)]


def _scores(nodes: Mapping[str, ev.Standing]) -> list[object]:
    return [(each.score, each.repeats) for each in nodes.values()]


def _nameless(value: object) -> bytes:
    return canonical(Renaming(lambda _: "")(value))
