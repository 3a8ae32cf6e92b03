"""Writing a snapshot as one file: its history in full, and of other rings only what they used up."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tallies import tallies_beside
from jevctl.controller.core.tasks import Scoring
from jevctl.controller.history import Replay, leading_to, ring_of_snapshot
from jevctl.controller.manifests import anchor_faults
from jevctl.controller.references import Reference, of_tallies, references
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError, UsageError
from jevctl.ledger.bundle import Hash, may_replace, write_bundle
from jevctl.ledger.chain import checked

OF_THE_WORKSPACE = (ev.Collected, ev.RingImported, ev.SnapshotImported)  # rather than of the ring that they follow
_HIDDEN = ("truth", "scoring")  # per-item scores beside their predictions would give the truth away


class Entry(Struct):
    at: str
    type: str
    data: msgspec.Raw


class Contents(Struct):
    """What a snapshot file holds besides objects."""

    snapshot: Hash
    events: list[Entry]
    tallies: list[ev.Tally]
    left_out: list[Hash]


class Written(Struct):
    snapshot: str
    rings: list[str]
    objects: int
    bytes: int
    with_addresses: list[str]  # the rings whose locks hold an address to notify


def write_snapshot(workspace: Workspace, snapshot_name: str, file: Path) -> Written:
    """`snapshot_name` is a hash, a prefix of one, a ring's name, or `last`. A ring may be running meanwhile."""
    if file.exists() and not may_replace(file):
        raise UsageError(f"{file} exists, and is no snapshot file", "Give --out a new file's name.")
    if file.resolve().is_relative_to(workspace.path):
        raise UsageError(f"{file} is within the workspace", "Write it somewhere else.")
    if fault := next(anchor_faults(workspace), None):
        raise IntegrityError(fault, "`jevctl verify` tells more.")
    replay = Replay(workspace)
    replay.catch_up()
    state = replay.state
    history = leading_to(ring_of_snapshot(state, snapshot_name), state.rings.__getitem__)
    events = _events(workspace, {ring.name: ring for ring in history})
    tallies = tallies_beside(state, history)
    named = named_by(history, tallies)
    taken = [each for each in named if each.kind not in _HIDDEN and each.hash not in state.dropped]
    hashes = {each.hash for each in taken}
    for tree in {each.hash for each in taken if each.is_tree}:
        hashes |= {entry.content for entry in workspace.store.read_tree(tree) if entry.is_file}
    left_out = sorted({each.hash for each in named} - {each.hash for each in taken})
    contents = Contents(str(history[-1].snapshot), events, tallies, left_out)
    write_bundle(file.resolve(), canonical(contents), workspace.store, hashes)
    addressed = [ring.name for ring in history if ring.project.notify.addresses]
    return Written(contents.snapshot, [ring.name for ring in history], len(hashes), file.stat().st_size, addressed)


def named_by(history: list[Ring], tallies: Iterable[ev.Tally]) -> list[Reference]:
    own = [each for ring in history for each in references(ring) if each.kind != "imported"]
    return [*own, *of_tallies(tallies)]


def _events(workspace: Workspace, history: dict[str, Ring]) -> list[Entry]:
    entries = []
    for record in checked(workspace.ledger.records(), None):
        event = ev.decode(record.type, record.data)
        if event.ring in history and not isinstance(event, OF_THE_WORKSPACE):
            if isinstance(event, ev.JobEnded):
                job = history[event.ring].jobs[event.job]
                if isinstance(job.start.task, Scoring):  # what a scorer prints or reports may hold the truth
                    event = replace(event, logs=None, progress={})
            entries.append(Entry(record.at, record.type, msgspec.Raw(canonical(event))))
    return entries
