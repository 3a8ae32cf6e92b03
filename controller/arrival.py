"""Taking a snapshot file into a workspace. Its rings become the workspace's next ones, unless it has them already."""

import copy
import shutil
from functools import partial

import msgspec

from jevctl.controller import manifests
from jevctl.controller.core import events as ev
from jevctl.controller.core.fold import apply
from jevctl.controller.core.renaming import Renaming
from jevctl.controller.core.state import State
from jevctl.controller.core.tallies import joined, summaries
from jevctl.controller.history import Replay
from jevctl.controller.references import references
from jevctl.controller.snapshot_file import SnapshotFile
from jevctl.controller.workspace import Workspace
from jevctl.ledger.bundle import Overlay
from jevctl.ledger.intake import intake
from jevctl.ledger.restore import restore

Entries = list[tuple[str | None, ev.Event]]  # each with its time, if that is not now


class Arrival:
    """Brings `state` to what it will be, so that a lock can be drafted, or refused, before anything is written."""

    def __init__(self, file: SnapshotFile, workspace: Workspace, state: State) -> None:
        self._file, self._workspace, self._state = file, workspace, state
        self.workspace = copy.copy(workspace)
        self.workspace.store = Overlay(workspace.store, file.bundle)
        here = {each.tally.identity: name for name, each in summaries(state).items()}
        new = [ring for ring in file.history if ring.identity not in here]
        self.added = {ring.name: f"r{number}" for number, ring in enumerate(new, start=len(here) + 1)}
        names = {ring.name: here.get(ring.identity) or self.added[ring.name] for ring in file.history}
        for tally in file.contents.tallies:
            names[tally.ring] = here.get(tally.identity) or f"{tally.ring.partition('@')[0]}@{tally.identity[:8]}"
        self._rename = Renaming(lambda name: names.get(name, name))
        for review in (review for ring in file.history for review in ring.reviews):
            self._rename(review)  # one that a fork ran is in the events by its key alone
        self.ring = names[file.history[-1].name]

        held = {each.hash for ring in Replay(workspace).rings() for each in references(ring)} - state.dropped
        self.entries = self._rings()
        for _, event in self.entries:
            apply(state, event)
        if closing := self._closing(held, set(here)):
            self.entries.append((None, closing))
            apply(state, closing)

    def store_objects(self) -> None:
        for name in self.added.values():
            manifests.require_no_folder(self._workspace, name)
        bundle = self._file.bundle
        with intake(self._workspace.store) as batch:
            for hash in bundle.places:
                batch.add_verified(hash, partial(bundle.check, hash))

    def _rings(self) -> Entries:
        entries: Entries = []
        locked_as = {ring.name: ring.locked_as for ring in self._file.history}
        for at, event in self._file.events:
            renamed = self._rename(event)
            if event.ring in self.added:
                entries.append((at, renamed))
                if isinstance(event, ev.RingLocked):
                    entries.append((None, ev.RingImported(renamed.ring, locked_as[event.ring])))
        return entries

    def _closing(self, held: set[str], here: set[str]) -> ev.SnapshotImported | None:
        state, contents = self._state, self._file.contents
        assert state.latest
        told = (joined(state.elsewhere.get(each.identity), self._rename(each)) for each in contents.tallies)
        tallies = tuple(t for t in told if t.identity not in here and t != state.elsewhere.get(t.identity))
        left_out = set(contents.left_out) - held - state.dropped
        restored = ({each.hash for each in self._file.references} - set(contents.left_out)) & state.dropped
        if not (self.added or tallies or left_out or restored):
            return None
        changes = tallies, tuple(sorted(left_out)), tuple(sorted(restored))
        return ev.SnapshotImported(state.latest.name, contents.snapshot, *changes)


def seal_imported(workspace: Workspace, state: State) -> None:
    """Gives imported rings their results and stop manifests: the latest's last, so that `recover` can finish."""
    settled = workspace.ledger.of_type(ev.type_name(ev.RingSettled))
    heads = {msgspec.json.decode(record.data, type=ev.RingSettled).ring: record.head for record in settled}
    for ring in Replay(workspace).rings():
        if ring.locked_as and not workspace.stop_manifest(ring.name).exists():
            for result in (result for result in ring.landed if result.predictions not in state.dropped):
                shutil.rmtree(folder := workspace.result_folder(ring.name, result.node), ignore_errors=True)
                restore(workspace.store, result.predictions, folder)
            manifests.write_stop_manifest(workspace, ring, heads[ring.name])
