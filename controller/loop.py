"""The loop around the pure core: record what was decided, act, and record what came of it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from jevctl.controller import manifests, sealing
from jevctl.controller.attend import Attendant, Site
from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import Effect, Reuse, Supervise, VerifyCheckpoints, WriteSnapshot
from jevctl.controller.core.plan import advance
from jevctl.controller.core.state import State, apply
from jevctl.controller.ending import EndRequests
from jevctl.controller.ownership import announce
from jevctl.controller.staging import lend_tools
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.ledger.trees import Hasher
from jevctl.ledger.writer import LedgerWriter
from jevctl.supervisor.clock import seconds_since
from jevctl.supervisor.executor import LocalExecutor
from jevctl.supervisor.folder import write_record
from jevctl.supervisor.records import Deadlines

_POLL_S = 0.05


class Loop:
    """Runs the latest ring to its seal, from wherever the ledger has it. Only this thread writes the ledger."""

    def __init__(
        self,
        workspace: Workspace,
        state: State,
        writer: LedgerWriter,
        executor: LocalExecutor,
        hasher: Hasher,
        requests: EndRequests,
    ) -> None:
        assert state.latest
        self._workspace, self._state, self._ring = workspace, state, state.latest
        self._writer, self._requests = writer, requests
        self._site = Site(workspace, executor, hasher, self._record)
        self._inbox: SimpleQueue[tuple[ev.Event, threading.Event] | Exception] = SimpleQueue()
        self._begun: set[Effect] = set()
        self._workers: list[threading.Thread] = []
        self._deadlines: Deadlines | None = None

    def run(self) -> None:
        ring = self._ring
        announce(self._workspace, ring.locked.origin.unix_s + ring.timetable.stop_s)
        lend_tools(self._workspace, ring.name)
        self._step(self._new_requests())
        while not ring.settled:
            arrived = self._receive()
            if events := [event for event, _ in arrived] + self._new_requests():
                self._step(events)
            for _, durable in arrived:
                durable.set()
        manifests.write_stop_manifest(self._workspace, ring, self._writer.head)
        for worker in self._workers:
            worker.join()

    def _step(self, events: list[ev.Event]) -> None:
        for event in events:
            apply(self._state, event)
        decided, effects = advance(self._state, self._now())
        self._writer.append(map(ev.encode, events + decided))
        if (deadlines := self._ring.timetable.search_deadlines()) != self._deadlines:
            write_record(self._workspace.deadlines_file(self._ring.name), deadlines)
            self._deadlines = deadlines
        for effect in effects:
            if effect not in self._begun:
                self._begun.add(effect)
                self._in_background(self._work_for(effect))
        for event in decided:
            if isinstance(event, ev.CheckpointDropped):
                self._in_background(partial(self._release, event.checkpoint.hash))

    def _receive(self) -> list[tuple[ev.Event, threading.Event]]:
        arrived: list[tuple[ev.Event, threading.Event]] = []
        with suppress(Empty):
            while True:
                message = self._inbox.get(block=not arrived, timeout=_POLL_S)
                if isinstance(message, Exception):
                    raise message
                arrived.append(message)
        return arrived

    def _new_requests(self) -> list[ev.Event]:
        ring = self._ring
        heard = {(request.haste, request.by) for request in ring.end_requests}
        fresh = [each for each in self._requests.of(ring.name) if each[:2] not in heard and not ring.settled]
        return [ev.EndRequested(ring.name, self._now(), *request) for request in fresh]

    def _now(self) -> float:
        return round(seconds_since(self._ring.locked.origin), 6)

    def _work_for(self, effect: Effect) -> Callable[[], None]:
        match effect:
            case Supervise():
                return Attendant(self._site, self._ring, self._ring.jobs[effect.job].start).attend
            case Reuse():
                return partial(self._reuse, effect)
            case VerifyCheckpoints():
                return self._verify_checkpoints
            case WriteSnapshot():
                return lambda: self._record(sealing.write_snapshot(self._workspace.store, self._ring))

    def _in_background(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._inbox.put(error)

        self._workers = [worker for worker in self._workers if worker.is_alive()]
        self._workers.append(threading.Thread(target=guarded, daemon=True))
        self._workers[-1].start()

    # The rest runs on workers.

    def _record(self, event: ev.Event) -> None:
        self._inbox.put((event, durable := threading.Event()))
        durable.wait()

    def _reuse(self, effect: Reuse) -> None:
        try:
            self._workspace.store.check_tree(effect.output.tree)
        except IntegrityError as error:
            self._record(ev.DamageFound(self._ring.name, effect.key, f"its weights: {error.cause}"))
        else:
            self._record(ev.OutputReused(self._ring.name, effect.key, effect.output))

    def _verify_checkpoints(self) -> None:
        for event in sealing.damaged_checkpoints(self._workspace.store, self._ring):
            self._record(event)
        self._record(ev.CheckpointsVerified(self._ring.name))

    def _release(self, tree: str) -> None:
        with suppress(IntegrityError):  # without its listing, its files stay behind
            self._workspace.store.release(tree)
