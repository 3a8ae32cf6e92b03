"""Writing a snapshot as one file: its history in full, and of other rings only what they used up."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tallies import summaries, tallies_beside
from jevctl.controller.core.tasks import Scoring
from jevctl.controller.history import History, Replay, history_of
from jevctl.controller.manifests import anchor_faults
from jevctl.controller.references import Reference, of_tallies, references
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError, UsageError
from jevctl.ledger.bundle import Hash, may_replace, write_bundle
from jevctl.ledger.chain import checked

OF_THE_WORKSPACE = (ev.Collected, ev.RingImported, ev.SnapshotImported)  # rather than of the ring that they follow
_OF_THE_WORKSPACE = set(map(ev.type_name, OF_THE_WORKSPACE))
_JOB_ENDED = ev.type_name(ev.JobEnded)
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


class _Cargo(NamedTuple):
    named: list[Reference]
    scorings: set[int]  # by job
    has_addresses: bool


def write_snapshot(workspace: Workspace, snapshot_name: str, file: Path, with_addresses: bool) -> Written:
    """`snapshot_name` is a hash, a prefix of one, a ring's name, or `last`. A ring may be running meanwhile."""
    if file.exists() and not may_replace(file):
        raise UsageError(f"{file} exists, and is no snapshot file", "Give --out a new file's name.")
    if file.resolve().is_relative_to(workspace.path):
        raise UsageError(f"{file} is within the workspace", "Write it somewhere else.")
    if fault := next(anchor_faults(workspace), None):
        raise IntegrityError(fault, "`jevctl verify` tells more.")
    replay = Replay(workspace)
    cargo = {ring.name: _cargo_of(ring) for ring in replay.rings()}
    history = history_of(state := replay.state, snapshot_name)
    last = summaries(state)[history[-1]]
    tallies = tallies_beside(state, history, last.tally.chain)
    named = {(each.hash, each.kind): each for each in chain(of_tallies(tallies), *(cargo[r].named for r in history))}
    addressed = [name for name in history if cargo[name].has_addresses]
    if addressed and not with_addresses:  # a lock travels whole, or its hash would not hold
        raise UsageError(
            f"the file would hold the [notify] address of {', '.join(addressed)}, which may be a credential",
            "Pass --with-addresses if it is none, or is revoked. `webhook_secret` keeps one out of a lock.",
        )
    taken = [each for each in named.values() if each.kind not in _HIDDEN and each.hash not in state.dropped]
    hashes = {each.hash for each in taken}
    for tree in {each.hash for each in taken if each.is_tree}:
        hashes |= {entry.content for entry in workspace.store.read_tree(tree) if entry.is_file}
    left_out = sorted({hash for hash, _ in named} - {each.hash for each in taken})
    spans = History(workspace)
    events = [each for name in history for each in _events(workspace, cargo[name].scorings, *spans.span(name))]
    contents = Contents(str(last.snapshot), events, tallies, left_out)
    write_bundle(file.resolve(), canonical(contents), workspace.store, hashes)
    return Written(contents.snapshot, history, len(hashes), file.stat().st_size, addressed)


def named_by(ring: Ring) -> Iterator[Reference]:
    return (each for each in references(ring) if each.kind != "imported")


def _cargo_of(ring: Ring) -> _Cargo:
    scorings = {number for number, job in ring.jobs.items() if isinstance(job.start.task, Scoring)}
    return _Cargo(list(named_by(ring)), scorings, bool(ring.project.notify.addresses))


def _events(workspace: Workspace, scorings: set[int], first: int, end: int) -> Iterator[Entry]:
    for record in checked(workspace.ledger.records(first - 1, end), None):
        data = record.data.encode()
        if record.type == _JOB_ENDED:
            ended = msgspec.json.decode(data, type=ev.JobEnded)
            # What a scorer prints or reports may hold the truth.
            if ended.job in scorings:
                data = canonical(replace(ended, logs=None, progress={}))
        if record.type not in _OF_THE_WORKSPACE:
            yield Entry(record.at, record.type, msgspec.Raw(data))
