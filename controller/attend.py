"""Attending one job from its start event to its end event. Blocks, so each job has a thread."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jevctl.controller.core import events as ev
from jevctl.controller.core.outcome import judge
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Checkpoint
from jevctl.controller.drift import data_drift, environment_drift
from jevctl.controller.progress import encodable, latest_progress
from jevctl.controller.staging import Stage, set_stage
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.job import PIN_FILE
from jevctl.ledger.intake import Intake, intake
from jevctl.ledger.trees import Hasher, UnstorableError
from jevctl.supervisor.clock import seconds_since
from jevctl.supervisor.executor import LocalExecutor, bury_if_lost, may_be_torn
from jevctl.supervisor.records import Exit

_POLL_S = 0.2


class Site(NamedTuple):
    """What every effect of a ring works with."""

    workspace: Workspace
    executor: LocalExecutor
    hasher: Hasher
    record: Callable[[ev.Event], None]  # returns once the event is durable


class _VerdictError(Exception):
    """Decides a job's outcome, whatever its exit code."""

    def __init__(self, outcome: ev.Outcome, reason: str) -> None:
        self.outcome, self.reason = outcome, encodable(reason)


class Attendant:
    def __init__(self, site: Site, ring: Ring, start: ev.JobStarted) -> None:
        self._site, self._ring, self._start = site, ring, start
        self._store = site.workspace.store
        self._stage = Stage(site.workspace, start)
        self._has_checkpoint = ring.work[start.task.key].checkpoint is not None
        self._ending = Exit(None)

    def attend(self) -> None:
        stage, output, logs = self._stage, None, None
        try:
            self._run()
            outcome, reason = judge(self._ending, stage.unfinished.exists(), self._has_checkpoint)
        except _VerdictError as verdict:
            outcome, reason = verdict.outcome, verdict.reason
        progress = latest_progress(stage.progress)
        with intake(self._store) as batch:
            try:
                output = self._take_output(batch) if outcome == "finished" else None
            except _VerdictError as verdict:
                outcome, reason = verdict.outcome, verdict.reason
            with suppress(UnstorableError, FileNotFoundError):
                logs = batch.take(stage.logs)
        at_s = self._ending.ended_s or seconds_since(self._ring.locked.origin)
        code, cpu_s = self._ending.code, round(self._ending.cpu_s, 3)
        self._site.record(
            ev.JobEnded(self._ring.name, at_s, self._start.job, outcome, reason, output, logs, code, cpu_s, progress)
        )
        # What a job that went wrong has left may be all there is of hours of work.
        for spent in [stage.path] if outcome in ("finished", "unfinished") else [stage.given, stage.logs]:
            shutil.rmtree(spent, ignore_errors=True)

    def _run(self) -> None:
        stage = self._stage
        if not stage.path.exists():
            self._launch()
        elif may_be_torn(stage):
            raise _VerdictError("lost", "its host went down")
        else:
            bury_if_lost(stage)
        try:
            if (ending := self._site.executor.wait(stage, _POLL_S)) is None:
                self._refuse_drift()  # now rather than after hours; a quick job is only checked at its end
            while ending is None:
                self._take_checkpoints()
                ending = self._site.executor.wait(stage, _POLL_S)
        except _VerdictError:
            stage.abort.touch()
            while self._site.executor.wait(stage, _POLL_S) is None:
                pass
            raise
        self._ending = ending
        self._take_checkpoints()
        self._refuse_drift()

    def _launch(self) -> None:
        try:
            set_stage(self._site.workspace, self._ring, self._start, self._stage)
        except IntegrityError as error:
            raise _VerdictError("void", error.cause) from error
        self._site.executor.launch(self._stage)

    def _take_checkpoints(self) -> None:
        stage = self._stage
        for name in _steps(stage.taken):  # left by a controller that died
            self._take_checkpoint(stage.taken / name)
        for name in _steps(stage.checkpoints):
            stage.taken.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # the job took it back
                (stage.checkpoints / name).rename(stage.taken / name)
                self._take_checkpoint(stage.taken / name)

    def _take_checkpoint(self, folder: Path) -> None:
        self._refuse_drift()
        with intake(self._store) as batch:
            tree = _take(batch, folder, f"checkpoint {folder.name}")
        checkpoint = Checkpoint(int(folder.name), tree, (folder / PIN_FILE).exists())
        self._site.record(ev.CheckpointStored(self._ring.name, self._start.job, checkpoint))
        self._has_checkpoint = True
        # Renamed first: a half-deleted folder must never be found again under the name of a step.
        shutil.rmtree(folder.rename(folder.with_name(f"spent-{os.urandom(4).hex()}")), ignore_errors=True)

    def _take_output(self, batch: Intake) -> str:
        folder, own = self._stage.output, self._start.task.recipe.output
        if not folder.is_dir() or not any(names for _, _, names in os.walk(folder)):
            fix = "" if own else " (to take a folder of the script's own, set `output`)"
            raise _VerdictError("failed", f"exited 0, but left no file in {own or 'JEVCTL_OUTPUT'}{fix}")
        return _take(batch, folder, "its output")

    def _refuse_drift(self) -> None:
        project, hasher = self._ring.project, self._site.hasher
        inputs = project.train_inputs[self._start.view]
        try:
            drift = data_drift(inputs, self._store, hasher) if inputs else None
            drift = drift or environment_drift(project, project.nodes[self._start.node].train, self._store, hasher)
        except IntegrityError as error:
            drift = error.cause
        if drift:
            raise _VerdictError("void", drift)


def _take(batch: Intake, folder: Path, what: str) -> str:
    if folder.resolve() != folder or not folder.is_dir():
        raise _VerdictError("failed", f"{what} is a file or a link, and must be a folder")
    try:
        return batch.take(folder)
    except (UnstorableError, PermissionError, FileNotFoundError) as error:
        raise _VerdictError("failed", f"{what} cannot be stored: {error}") from error


def _steps(folder: Path) -> list[str]:
    try:
        return sorted((name for name in os.listdir(folder) if name.isascii() and name.isdigit()), key=int)
    except OSError:
        return []
