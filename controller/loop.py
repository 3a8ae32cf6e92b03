"""The loop around the pure core: record what was decided, act, and record what came of it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import NamedTuple, get_args

from jevctl.controller import manifests
from jevctl.controller.attend import Site
from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Effect, Supervise
from jevctl.controller.core.fold import apply
from jevctl.controller.core.plan import advance
from jevctl.controller.core.state import State
from jevctl.controller.core.timetable import Lane, Timetable
from jevctl.controller.desk import show_try
from jevctl.controller.drift import Drift
from jevctl.controller.effects import Effects
from jevctl.controller.ending import EndRequests
from jevctl.controller.notify import Notifier
from jevctl.controller.ownership import announce
from jevctl.controller.patience import patiently
from jevctl.controller.stage import Stage
from jevctl.controller.staging import Stagehand
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.ledger.fingerprint import FileHashes
from jevctl.ledger.writer import LedgerWriter
from jevctl.supervisor.clock import seconds_since
from jevctl.supervisor.executor import Executor
from jevctl.supervisor.folder import write_record

_POLL_S = 0.15


class _Report(NamedTuple):
    event: ev.Event
    durable: threading.Event


class Loop:
    """Runs the latest ring to its seal, from wherever the ledger has it. Only this thread writes the ledger."""

    def __init__(
        self,
        workspace: Workspace,
        state: State,
        writer: LedgerWriter,
        executor: Executor,
        hashes: FileHashes,
        requests: EndRequests,
        notifier: Notifier,
    ) -> None:
        assert state.latest
        self._workspace, self._state, self._ring = workspace, state, state.latest
        self._writer, self._requests, self._notifier = writer, requests, notifier
        self._stagehand = Stagehand(workspace, self._ring, executor.cgroup_parent)
        site = Site(workspace, self._stagehand, executor, Drift(workspace.store, hashes), self._record)
        self._effects = Effects(site, state, self._ring)
        self._inbox: SimpleQueue[_Report | Effect | Exception] = SimpleQueue()  # an effect: it is over
        self._underway: set[Effect] = set()
        self._chores: list[threading.Thread] = []
        self._published: Timetable | None = None

    def run(self) -> None:
        ring = self._ring
        announce(self._workspace, ring.locked.origin.unix_s + ring.timetable.stop_s)
        self._stagehand.lend_tools()
        for (job, token), query in ring.queries.items():  # the last controller may have died before it passed them on
            if query.answer:
                self._deliver(ev.QueryAnswered(ring.name, job, token, query.answer))
        for answered in filter(None, (tried.answered for tried in ring.tries.values())):
            self._chore(partial(self._deliver_try, answered))
        self._step(self._new_requests())
        if ring.lock.guard_seeds:  # so that the verdict need not wait for it
            self._chore(partial(import_module, "scipy.special"))
        while not ring.settled:
            reports, stale = self._receive()
            if (events := [report.event for report in reports] + self._new_requests()) or stale:
                self._step(events)
            for report in reports:
                report.durable.set()
        manifests.write_stop_manifest(self._workspace, ring, self._writer.head)
        for chore in self._chores:
            chore.join()

    def _step(self, events: list[ev.Event]) -> None:
        for event in events:
            apply(self._state, event)
        decided, effects = advance(self._state, self._now(), self._underway)
        patiently(partial(self._writer.append, [ev.encode(event) for event in events + decided]))
        patiently(self._publish_deadlines)
        for event in events:
            self._notifier.of_event(self._ring, event)
        for effect in effects:
            if effect not in self._underway:
                self._underway.add(effect)
                self._start(self._effects.work_for(effect), effect)
        for event in decided:
            if isinstance(event, ev.CheckpointDropped):
                self._chore(partial(self._release, event.checkpoint.hash))
            elif isinstance(event, ev.QueryAnswered):
                self._deliver(event)
            elif isinstance(event, ev.TryAnswered):
                self._chore(partial(self._deliver_try, event))

    def _receive(self) -> tuple[list[_Report], bool]:
        """What the workers have reported, and whether the end of an effect calls for a new plan."""
        reports: list[_Report] = []
        stale = False
        with suppress(Empty):
            while True:
                message = self._inbox.get(block=not (reports or stale), timeout=_POLL_S)
                if isinstance(message, Exception):
                    raise message
                if isinstance(message, _Report):
                    reports.append(message)
                else:
                    self._underway.remove(message)
                    stale |= not (isinstance(message, Supervise) and self._underway)
        return reports, stale

    def _new_requests(self) -> list[ev.Event]:
        ring = self._ring
        heard = {(request.haste, request.by) for request in ring.end_requests}
        is_open = not ring.checkpoints_verified  # after that, the seal must say what the snapshot does
        fresh = [each for each in self._requests.received() if each[:2] not in heard and is_open]
        return [ev.EndRequested(ring.name, self._now(), *request) for request in fresh]

    def _publish_deadlines(self) -> None:
        ring = self._ring
        if ring.timetable != self._published:
            for lane in get_args(Lane):
                deadlines = ring.timetable.deadlines(lane, ring.project.budget.node_tail_s)
                write_record(self._workspace.deadlines_file(ring.name, lane), deadlines)
            self._published = ring.timetable

    def _deliver(self, answered: ev.QueryAnswered) -> None:
        if job := self._ring.running.get(answered.job):
            with suppress(FileNotFoundError):  # it is gone with its folder
                patiently(partial(Stage(self._workspace, job.start).answer, answered.token, answered.answer))

    def _now(self) -> float:
        return round(seconds_since(self._ring.locked.origin), 6)

    def _chore(self, work: Callable[[], object]) -> None:
        """Work that reports nothing, and that no phase waits for."""
        self._chores = [chore for chore in self._chores if chore.is_alive()] + [self._start(work, None)]

    def _start(self, work: Callable[[], object], effect: Effect | None) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._inbox.put(error)
            else:
                if effect:
                    self._inbox.put(effect)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    # The rest runs on workers.

    def _record(self, event: ev.Event) -> None:
        self._inbox.put(report := _Report(event, threading.Event()))
        report.durable.wait()

    def _deliver_try(self, answered: ev.TryAnswered) -> None:
        if job := self._ring.running.get(answered.job):
            with suppress(OSError):  # the job has ended meanwhile, and its folder is gone
                show_try(answered, Stage(self._workspace, job.start), self._stagehand.lend)

    def _release(self, tree: str) -> None:
        with suppress(IntegrityError):  # without its listing, its files stay behind
            self._workspace.store.release(tree)
