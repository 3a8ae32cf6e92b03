"""Attending one job from its start event to its end event. Blocks, so each job has a thread."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jevctl.controller.briefs.brief import Briefing
from jevctl.controller.core import events as ev
from jevctl.controller.core.offspring import Handover, Ruling
from jevctl.controller.core.outcome import judge
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Engineering, Measure, Training
from jevctl.controller.denials import explain_denial
from jevctl.controller.drift import Drift
from jevctl.controller.handover import Reception
from jevctl.controller.harvest import Harvest, VerdictError
from jevctl.controller.patience import is_full, offering_room, patiently
from jevctl.controller.spending import SpendMeter
from jevctl.controller.stage import Stage, command_of, data_of
from jevctl.controller.staging import Stagehand
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.ledger.intake import Intake, intake
from jevctl.ledger.trees import UnstorableError, encode
from jevctl.supervisor.clock import seconds_since
from jevctl.supervisor.executor import Executor
from jevctl.supervisor.folder import list_folder, read_record, remove_folder
from jevctl.supervisor.progress import encodable, latest_progress, tail
from jevctl.supervisor.records import Exit, Spec

_SOON_S = 0.2


class Site(NamedTuple):
    """What every effect of a ring works with."""

    workspace: Workspace
    stagehand: Stagehand
    executor: Executor
    drift: Drift
    record: Callable[[ev.Event], None]  # returns once the event is durable


class _Leavings(NamedTuple):
    output: str | None = None
    measure: Measure | None = None
    ruling: Ruling | None = None
    handover: Handover | None = None


class Attendant:
    def __init__(self, site: Site, ring: Ring, start: ev.JobStarted, briefing: Briefing | None) -> None:
        self._site, self._ring, self._start, self._briefing = site, ring, start, briefing
        self._store = site.workspace.store
        self._stage = Stage(site.workspace, start)
        self._harvest = Harvest(self._store, self._stage, start)
        engineers = isinstance(start.task, Engineering)
        self._reception = Reception(self._store, ring.project, self._stage, start) if engineers else None
        self._meter, self._reported_cost = SpendMeter(self._stage.progress), ring.costs.get(start.job, 0.0)
        self._has_checkpoint = ring.work[start.task.key].checkpoint is not None
        self._ending, self._ended_at = Exit(None), time.monotonic()
        self._outcome: ev.Outcome = "finished"
        self._reason: str | None = None
        self._was_full = False

    def attend(self) -> None:
        with offering_room(self._make_room):
            self._attend()

    def _attend(self) -> None:
        stage = self._stage
        try:
            self._run()
            resumable = isinstance(self._start.task, Training | Engineering)
            has_saved = self._has_checkpoint or bool(self._reception)  # an engineer's files are its checkpoint
            self._outcome, self._reason = judge(self._ending, resumable, stage.unfinished.exists(), has_saved)
        except VerdictError as verdict:
            self._outcome, self._reason = verdict.outcome, verdict.reason
        if self._outcome != "finished":
            self._look_into_it()
        progress, ending = latest_progress(stage.progress), self._ending
        spend = SpendMeter(stage.progress).read()  # anew, now that its warden has taken the secrets out
        (output, measure, ruling, handover), logs = patiently(self._store_what_it_left)
        # With the time that storing took, but without any for which no controller was there.
        stored_s = ending.ended_s and ending.ended_s + time.monotonic() - self._ended_at
        ended = ev.JobEnded(
            self._ring.name,
            round(stored_s or seconds_since(self._ring.locked.origin), 6),
            self._start.job,
            self._outcome,
            self._reason and encodable(self._reason),
            output,
            logs,
            exit_code=ending.code,
            usage=ending.usage,
            progress=progress,
            measure=measure,
            out_of_time=ending.wrapped_up or ending.signalled,
            torn_save_s=self._harvest.torn_save_s() if ending.signalled else 0.0,
            spend=spend,
            ruling=ruling,
            handover=handover,
        )
        self._site.record(ended)
        # What a job that went wrong has left may be all there is of hours of work.
        is_stored = self._outcome in ("finished", "unfinished") and (
            not handover or handover.files or not ending.ended_s
        )
        for spent in [stage.path] if is_stored else [stage.given, stage.logs]:
            remove_folder(spent)
        if self._briefing:  # where an agent keeps its login
            remove_folder(stage.home)

    def _run(self) -> None:
        stage = self._stage
        if not stage.path.exists():
            self._launch()
        elif not patiently(lambda: self._site.executor.adopt(stage)):
            raise VerdictError("lost", "its host went down")
        try:
            if (ending := self._wait(_SOON_S)) is None:
                self._refuse_drift()  # now rather than after hours; a quick job is only checked at its end
            while ending is None:
                self._collect(None)
                ending = self._wait(_SOON_S if self._harvest.unsettled else None)
        except VerdictError:
            patiently(stage.abort.touch)
            while (ending := self._wait(None)) is None:
                pass
            self._ending = Exit(ending.code, usage=ending.usage, ended_s=ending.ended_s)
            raise
        finally:
            self._ended_at = time.monotonic()
        self._ending = ending
        self._collect(ending)

    def _wait(self, timeout_s: float | None) -> Exit | None:
        return patiently(lambda: self._site.executor.wait(self._stage, timeout_s))

    def _launch(self) -> None:
        try:
            patiently(lambda: self._site.stagehand.set_stage(self._start, self._stage, self._briefing))
        except IntegrityError as error:
            raise VerdictError("void", error.cause) from error
        patiently(lambda: self._site.executor.launch(self._stage))

    def _collect(self, ending: Exit | None) -> None:
        project = self._ring.project
        if ending and ending.code != 0 and is_full(self._site.workspace.path):
            self._make_room()
        published = self._harvest.checkpoints(project.nodes[self._start.node].keep_checkpoints, ending)
        if published or ending:
            self._refuse_drift()
        for folder in published:
            with self._harvest.checkpoint(folder) as stored:
                self._site.record(stored)
            self._has_checkpoint = True
        for asked in self._harvest.calls(self._reception) if project.scorer and not ending else ():
            self._site.record(asked)
        if project.budget.max_cost and not ending and (cost := self._meter.read().cost) > self._reported_cost:
            self._site.record(ev.CostReported(self._ring.name, self._start.job, cost))
            self._reported_cost = cost

    def _refuse_drift(self) -> None:
        project, looks = self._ring.project, self._site.drift
        command = command_of(project, self._start)
        try:
            drifts = [looks.of_data(folder) for folder in data_of(project, self._start).values()]
            drifts.append(looks.of_environment(command, project.runtimes[command.runtime]))
        except IntegrityError as error:
            drifts = [error.cause]
        if drift := next(filter(None, drifts), None):
            raise VerdictError("void", drift)

    def _make_room(self) -> None:
        """The other jobs, and the ledger, need the space more than an ended job's leavings do."""
        stage = self._stage
        if (ending := read_record(stage.exit, Exit)) is None:
            return
        self._was_full = True
        drafts = [name for name in list_folder(stage.checkpoints) if name.endswith(".tmp")]
        for folder in (stage.work, stage.home, stage.offered_output, *(stage.checkpoints / name for name in drafts)):
            if ending.code != 0 or not stage.output().is_relative_to(folder):
                remove_folder(folder)

    def _look_into_it(self) -> None:
        stage, spec = self._stage, read_record(self._stage.spec, Spec)
        if spec and spec.secrets and self._ending.ended_s is None:  # no warden lived to take them out of it
            stage.progress.unlink(missing_ok=True)
        if self._was_full:
            self._reason = f"{self._reason}; the disk was full, so its working copy was not kept"
        elif self._outcome == "failed" and spec and spec.confinement:
            secret = self._site.stagehand.grants.secret
            denial = explain_denial(tail(stage.logs / "stderr"), spec.confinement, secret, str(stage.path))
            self._reason = "; ".join(filter(None, [self._reason, denial]))
        if self._outcome == "failed" and self._briefing and self._ending.code:  # such as a bad key
            said = next(filter(None, (_last_words(stage.logs / name) for name in ("stderr", "stdout"))), None)
            self._reason = f"{self._reason}; it said: {said}" if said else self._reason

    def _store_what_it_left(self) -> tuple[_Leavings, str | None]:
        leavings, logs = _Leavings(), None
        self._stage.reading.unlink(missing_ok=True)
        with intake(self._store) as batch:
            try:
                leavings = self._take(batch)
            except VerdictError as verdict:
                self._outcome, self._reason = verdict.outcome, verdict.reason
            # A probe that cannot do without its inputs has shown just what it was run for.
            if self._start.purpose == "probe" and self._outcome == "failed" and not self._ending.error:
                self._outcome, self._reason = "finished", "it needs its inputs"
                leavings = _Leavings(batch.add_bytes(encode([])))
            with suppress(UnstorableError, FileNotFoundError, PermissionError):
                logs = batch.take(self._stage.logs)
        return leavings, logs

    def _take(self, batch: Intake) -> _Leavings:
        if self._reception is None:
            return _Leavings(*self._harvest.output(batch)) if self._outcome == "finished" else _Leavings()
        handover, fault = self._reception.handover(batch, self._ending)
        if fault and self._outcome == "finished":
            self._outcome, self._reason = "failed", fault
        elif fault and self._outcome == "unfinished" and fault not in str(self._reason):
            self._reason = f"{self._reason}, and {fault}"
        return _Leavings(handover=handover)


def _last_words(log: Path) -> str:
    return " / ".join(filter(None, map(str.strip, tail(log)[-2:])))[-400:]
