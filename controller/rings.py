"""Starting, continuing and recovering: one loop, over different ledgers."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from typing import Protocol

from msgspec.structs import replace

from jevctl import __version__
from jevctl.controller import manifests
from jevctl.controller.arrival import Arrival, seal_imported
from jevctl.controller.core import events as ev
from jevctl.controller.core.fold import apply
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.snapshot import advanced, has_work_left
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.timetable import first_timetable
from jevctl.controller.draft import Request, Source, draft, fits, sequel
from jevctl.controller.ending import EndRequests, current_user
from jevctl.controller.history import Replay
from jevctl.controller.loop import Loop
from jevctl.controller.notify import Notifier
from jevctl.controller.ownership import host_name, own, own_allocation, this_process
from jevctl.controller.retention import collect, plan_collection
from jevctl.controller.settings import with_own_hardware
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError, RefusedError, UsageError
from jevctl.ledger.fingerprint import FileHashes
from jevctl.ledger.intake import intake
from jevctl.ledger.writer import LedgerWriter
from jevctl.supervisor.cgroup import parent_for_jobs
from jevctl.supervisor.clock import origin_now, seconds_since
from jevctl.supervisor.executor import LocalExecutor
from jevctl.supervisor.progress import encodable
from jevctl.supervisor.slurm.executor import SlurmExecutor


class Audience(Protocol):
    def watching(self, ring: str) -> AbstractContextManager[None]:
        """Entered once the ring is in the ledger, and left once it is sealed."""

    def note(self, text: str) -> None: ...


class Controller:
    def __init__(self, workspace: Workspace, executor: LocalExecutor, audience: Audience, notifier: Notifier) -> None:
        self._workspace, self._executor, self._audience, self._notifier = workspace, executor, audience, notifier
        self._requests = EndRequests(workspace, this_process())
        self._replay = Replay(workspace)
        self._state = self._replay.catch_up()
        if fault := next(manifests.anchor_faults(workspace), None):
            raise IntegrityError(
                fault, "Restore ledger.db from a backup, and move away the folders of rings that it lacks."
            )

    def run(self, source: Source, request: Request) -> Ring:
        """Lock a ring and run it, and as many after it as were asked for. Returns the last."""
        require_sealed(self._workspace, self._state)
        lock, pack, *_, arrival = draft(source, self._state, request, download=True)
        if arrival:
            self._import(arrival)
        with intake(self._workspace.store) as batch:
            pack.store(batch)
        pack.hashes.save()
        ring = self._run_new(lock, pack.hashes)
        for _ in range(request.rings - 1):
            if why := self.why_not_go_on(ring, request.until_unix_s):
                self._audience.note(f"No ring follows {ring.name}: {why}.")
                break
            ring = self._run_new(sequel(self._workspace.store, self._state, ring), pack.hashes)
        return ring

    def run_sequel(self, name: str, until_unix_s: float | None) -> Ring:
        """Go on from the latest ring, `name`, with its frozen project but this host's hardware."""
        require_sealed(self._workspace, self._state)
        if (ring := self._state.latest) is None or ring.name != name:
            raise RefusedError(f"another ring has been run since {name}", "To go on, use `jevctl continue`.")
        if not fits(ring.project, until_unix_s):
            raise RefusedError(f"no time is left for a ring after {name}", "To go on, use `jevctl continue`.")
        lock = sequel(self._workspace.store, self._state, ring)
        project = replace(lock.project, budget=with_own_hardware(lock.project.budget))
        lock = replace(lock, project=project, until_unix_s=until_unix_s)
        return self._run_new(lock, FileHashes(self._workspace.hash_cache))

    def take_over(self, abort: bool) -> Ring:
        """Bring the latest ring to its seal; with `abort`, stop its jobs first."""
        ring = self._state.latest
        assert ring
        if manifests.is_sealed(self._workspace, ring):
            self._audience.note(f"{ring.name} is sealed already.")
            return ring
        if ring.locked_as:
            seal_imported(self._workspace, self._state)
            return ring
        now_s = seconds_since(ring.locked.origin)
        project = ring.project
        terms = (each.terms for each in (*project.nodes.values(), project.scorer, *project.agents) if each)
        missing = sorted({name for each in terms for name in each.secrets if not os.environ.get(name)})
        starts_jobs = not abort and now_s < ring.timetable.stop_s and not ring.selection_ended
        if starts_jobs and ring.locked.allocation and not (ring.project.budget.slurm or own_allocation()):
            cause = f"{ring.name} ran in Slurm job {ring.locked.allocation.id}, and its jobs would now run on this host"
            raise RefusedError(cause, "Run `jevctl seal`, and then `jevctl continue --from last --sbatch OPTIONS`.")
        if missing and starts_jobs:
            raise UsageError(f"{ring.name} needs the secret {', '.join(missing)}", "Export it again, or `jevctl seal`.")
        events: list[ev.Event] = [ev.RingRecovered(ring.name, now_s, host_name())]
        if abort or now_s >= ring.timetable.stop_s:
            events.append(ev.EndRequested(ring.name, now_s, "abort", "seal" if abort else "recover", current_user()))
        self._requests.listen_for_signals()
        return self._run([] if ring.settled else events, FileHashes(self._workspace.hash_cache))

    def collect(self, keep_rings: int | None, weights: bool, dry_run: bool) -> ev.Collected:
        require_sealed(self._workspace, self._state)
        collected = plan_collection(self._workspace, self._state, keep_rings, weights)
        if not dry_run and (collected.trees or collected.objects or collected.folders):
            self._writer.append([ev.encode(collected)])
            collect(self._workspace, collected)
        return collected

    @cached_property
    def _writer(self) -> LedgerWriter:
        assert self._replay.head
        return LedgerWriter(self._workspace.ledger.path, self._replay.head)

    def _import(self, arrival: Arrival) -> None:
        arrival.store_objects()
        self._writer.append([ev.encode(event) for _, event in arrival.entries], [at for at, _ in arrival.entries])
        seal_imported(self._workspace, self._state)
        added = ", ".join(new if new == old else f"{old} as {new}" for old, new in arrival.added.items())
        self._audience.note(f"Imported {added}." if added else f"That snapshot is here already, as {arrival.ring}.")

    def _run_new(self, lock: Lock, hashes: FileHashes) -> Ring:
        lock = self._state.account_of(lock.follows).abridged_lock(lock)
        with intake(self._workspace.store) as batch:
            hash = batch.add_bytes(canonical(lock))
        manifests.require_no_folder(self._workspace, lock.ring)
        self._requests.listen_for_signals()
        self._writer.append([])  # may migrate, which must not count against the budget
        origin = origin_now()
        timetable = first_timetable(lock, origin.unix_s)
        locked = ev.RingLocked(lock.ring, hash, lock, origin, timetable, host_name(), __version__, own_allocation())
        return self._run([locked], hashes)

    def _run(self, opening: list[ev.Event], hashes: FileHashes) -> Ring:
        self._writer.append(map(ev.encode, opening))
        for event in opening:
            apply(self._state, event)
        ring = self._state.latest
        assert ring
        if opening and isinstance(opening[0], ev.RingLocked):
            self._notifier.send(ring, "locked", "locked", lock=ring.locked.hash)
        executor = SlurmExecutor() if ring.project.budget.slurm else self._executor
        try:
            with self._audience.watching(ring.name):
                Loop(self._workspace, self._state, self._writer, executor, hashes, self._requests, self._notifier).run()
        except Exception as error:
            self._notifier.send(ring, "crashed", f"its controller failed: {encodable(str(error))}")
            raise
        self._notifier.of_seal(ring)
        return ring

    def why_not_go_on(self, ring: Ring, until_unix_s: float | None, preempted: bool = False) -> str | None:
        if requests := [each for each in self._requests.received() if not (preempted and each.by == "SIGTERM")]:
            return f"it was ended by {requests[0].by}"
        if ring.stopped and ring.stopped.cause in ("max_cost", "failures"):
            return ring.stopped.reason
        if not has_work_left(ring):
            return "nothing is carried over" + (f", and {ring.stopped.reason}" if ring.stopped else "")
        if not advanced(ring) and not preempted:
            return "it advanced nothing, as no job finished or stored a later checkpoint"
        return None if fits(ring.project, until_unix_s) else "--until leaves no time for another"


def require_sealed(workspace: Workspace, state: State) -> None:
    if (latest := state.latest) and not manifests.is_sealed(workspace, latest):
        raise RefusedError(f"{latest.name} crashed and is not sealed", "Run `jevctl recover`, or `jevctl seal`.")


@contextmanager
def control(workspace: Workspace, audience: Audience) -> Iterator[Controller]:
    # The notifier outermost: its last message need not hold the workspace.
    with (
        closing(Notifier(audience.note)) as notifier,
        own(workspace),
        parent_for_jobs() as cgroup,
        closing(LocalExecutor(cgroup)) as executor,
    ):
        shutil.rmtree(workspace.store.scratch)  # what a crash left half written
        workspace.store.scratch.mkdir()
        yield Controller(workspace, executor, audience, notifier)
