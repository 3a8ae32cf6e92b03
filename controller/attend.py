"""Attending one job from its start event to its end event. Blocks, so each job has a thread."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from jevctl.controller.core import events as ev
from jevctl.controller.core.outcome import judge
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Training
from jevctl.controller.drift import data_drift, environment_drift
from jevctl.controller.harvest import Harvest, VerdictError
from jevctl.controller.progress import latest_progress
from jevctl.controller.staging import Stage, command_of, data_of, set_stage
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.ledger.intake import intake
from jevctl.ledger.trees import Hasher, UnstorableError
from jevctl.supervisor.clock import seconds_since
from jevctl.supervisor.executor import LocalExecutor, bury_if_lost, may_be_torn
from jevctl.supervisor.folder import remove_folder
from jevctl.supervisor.records import Exit

_POLL_S = 0.2


class Site(NamedTuple):
    """What every effect of a ring works with."""

    workspace: Workspace
    executor: LocalExecutor
    hasher: Hasher
    record: Callable[[ev.Event], None]  # returns once the event is durable


class Attendant:
    def __init__(self, site: Site, ring: Ring, start: ev.JobStarted) -> None:
        self._site, self._ring, self._start = site, ring, start
        self._store = site.workspace.store
        self._stage = Stage(site.workspace, start)
        self._harvest = Harvest(self._store, self._stage, start)
        self._trains = isinstance(start.task, Training)
        self._has_checkpoint = ring.work[start.task.key].checkpoint is not None
        self._ending, self._ended_at = Exit(None), time.monotonic()

    def attend(self) -> None:
        stage, output, measure, logs = self._stage, None, None, None
        try:
            self._run()
            outcome, reason = judge(self._ending, self._trains, stage.unfinished.exists(), self._has_checkpoint)
        except VerdictError as verdict:
            outcome, reason = verdict.outcome, verdict.reason
        progress = latest_progress(stage.progress)
        with intake(self._store) as batch:
            try:
                output, measure = self._harvest.output(batch) if outcome == "finished" else (None, None)
            except VerdictError as verdict:
                outcome, reason = verdict.outcome, verdict.reason
            with suppress(UnstorableError, FileNotFoundError):
                logs = batch.take(stage.logs)
        ending = self._ending
        # With the time that storing took, but without any for which no controller was there.
        stored_s = ending.ended_s and ending.ended_s + time.monotonic() - self._ended_at
        ended = ev.JobEnded(
            self._ring.name,
            round(stored_s or seconds_since(self._ring.locked.origin), 6),
            self._start.job,
            outcome,
            reason,
            output,
            logs,
            exit_code=ending.code,
            cpu_s=round(ending.cpu_s, 3),
            progress=progress,
            measure=measure,
            out_of_time=ending.wrapped_up or ending.signalled,
            torn_save_s=self._harvest.torn_save_s() if ending.signalled else 0.0,
        )
        self._site.record(ended)
        # What a job that went wrong has left may be all there is of hours of work.
        for spent in [stage.path] if outcome in ("finished", "unfinished") else [stage.given, stage.logs]:
            remove_folder(spent)

    def _run(self) -> None:
        stage, executor = self._stage, self._site.executor
        if not stage.path.exists():
            self._launch()
        elif may_be_torn(stage):
            raise VerdictError("lost", "its host went down")
        else:
            bury_if_lost(stage)
        try:
            if (ending := executor.wait(stage, _POLL_S)) is None:
                self._refuse_drift()  # now rather than after hours; a quick job is only checked at its end
            while ending is None:
                self._collect()
                ending = executor.wait(stage, _POLL_S)
        except VerdictError:
            stage.abort.touch()
            while executor.wait(stage, _POLL_S) is None:
                pass
            raise
        self._ending, self._ended_at = ending, time.monotonic()
        self._collect(ended=True)

    def _launch(self) -> None:
        try:
            set_stage(self._site.workspace, self._ring, self._start, self._stage)
        except IntegrityError as error:
            raise VerdictError("void", error.cause) from error
        self._site.executor.launch(self._stage)

    def _collect(self, ended: bool = False) -> None:
        published = self._harvest.checkpoints(self._ring.project.nodes[self._start.node].keep_checkpoints)
        if published or ended:
            self._refuse_drift()
        for folder in published:
            with self._harvest.checkpoint(folder) as stored:
                self._site.record(stored)
            self._has_checkpoint = True
        for asked in self._harvest.calls() if self._ring.project.scorer and not ended else ():
            self._site.record(asked)

    def _refuse_drift(self) -> None:
        project, store, hasher = self._ring.project, self._store, self._site.hasher
        try:
            drifts = [data_drift(folder, store, hasher) for folder in data_of(project, self._start).values()]
            drifts.append(environment_drift(project, command_of(project, self._start), store, hasher))
        except IntegrityError as error:
            drifts = [error.cause]
        if drift := next(filter(None, drifts), None):
            raise VerdictError("void", drift)
