"""Carrying out what the core asks for. The state is read here on the loop's thread; the work runs on another."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from jevctl.controller.attend import Attendant, Site
from jevctl.controller.briefs.brief import Briefing
from jevctl.controller.briefs.engineer import engineer_briefing
from jevctl.controller.briefs.review import review_briefing
from jevctl.controller.core import events as ev
from jevctl.controller.core.actions import (
    Dismiss,
    Effect,
    Judge,
    Land,
    Pause,
    Reuse,
    Supervise,
    VerifyCheckpoints,
    WriteSnapshot,
)
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.policies.guard import Duel, duel_of, verdict_of
from jevctl.controller.core.policies.reuse import earlier_outputs
from jevctl.controller.core.snapshot import abridged_snapshot
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tasks import Checkpoint, Engineering, Output, Review
from jevctl.controller.patience import patiently
from jevctl.controller.scores import SCORE_FILE, parse_score
from jevctl.controller.stage import Stage
from jevctl.errors import IntegrityError
from jevctl.ledger.durable import sync_all
from jevctl.ledger.intake import intake
from jevctl.ledger.restore import restore
from jevctl.supervisor.clock import seconds_since

_LOOK_S = 0.2


class Effects:
    def __init__(self, site: Site, state: State, ring: Ring) -> None:
        self._site, self._state, self._ring = site, state, ring
        self._store = site.workspace.store

    def work_for(self, effect: Effect) -> Callable[[], None]:
        ring = self._ring
        match effect:
            case Supervise():
                start = ring.jobs[effect.job].start
                return Attendant(self._site, ring, start, self._briefing(start)).attend
            case Dismiss():
                return partial(_dismiss, Stage(self._site.workspace, ring.jobs[effect.job].start))
            case Pause():
                return partial(self._pause, effect.until_s, len(ring.jobs), len(ring.running))
            case Reuse():
                events = self._reuse(earlier_outputs(self._state, ring, effect.keys))
            case Judge():
                events = self._judge(duel_of(ring))
            case Land():
                output = ring.work[effect.key].output
                assert output
                events = self._land(effect, output.tree)
            case VerifyCheckpoints():
                unfinished = ((key, work) for key, work in ring.work.items() if not work.output)
                events = self._verify(
                    [(key, each) for key, work in unfinished for each in (*work.inherited, *work.stored)]
                )
            case WriteSnapshot():
                events = self._write_snapshot(canonical(abridged_snapshot(ring)))
        return partial(self._record, events)

    def _briefing(self, start: ev.JobStarted) -> Briefing | None:
        folder = str(Stage(self._site.workspace, start).brief)
        if isinstance(start.task, Engineering):
            return engineer_briefing(self._state, self._ring, start.node, folder)
        return review_briefing(start.task, folder) if isinstance(start.task, Review) else None

    def _pause(self, until_s: float, jobs: int, running: int) -> None:
        """Any job's start or end may do away with the reason for it. If not, the core asks again."""
        ring = self._ring
        while (len(ring.jobs), len(ring.running)) == (jobs, running):
            if (left_s := min(until_s, ring.timetable.wrap_up_s) - seconds_since(ring.locked.origin)) < 0:
                return
            time.sleep(min(_LOOK_S, left_s))

    def _record(self, events: Iterator[ev.Event]) -> None:
        for event in events:
            self._site.record(event)

    def _reuse(self, outputs: dict[str, Output]) -> Iterator[ev.Event]:
        whole = {}
        for key, output in outputs.items():
            try:
                self._store.check_tree(output.tree)
                whole[key] = output
            except IntegrityError as error:
                yield ev.DamageFound(self._ring.name, key, f"its earlier output: {error.cause}")
        yield self._ring.earlier.abridged_reuse(self._ring.name, whole)

    def _judge(self, duel: Duel) -> Iterator[ev.Event]:
        items = {}
        for sample in (sample for sample in (*duel.candidate, *duel.baseline) if sample.measure.items):
            try:
                (file,) = [entry for entry in self._store.read_tree(sample.output.tree) if entry.path == SCORE_FILE]
                items[sample.scoring.key] = parse_score(self._store.read(file.content))[1]
            except IntegrityError as error:
                yield ev.DamageFound(self._ring.name, sample.scoring.key, error.cause)
                return
        yield ev.GuardJudged(self._ring.name, verdict_of(self._ring, duel, lambda sample: items[sample.scoring.key]))

    def _land(self, effect: Land, tree: str) -> Iterator[ev.Event]:
        ring = self._ring
        folder = self._site.workspace.result_folder(ring.name, effect.node)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            patiently(partial(restore, self._store, tree, folder))
        except IntegrityError as error:
            yield ev.DamageFound(ring.name, effect.key, error.cause)
            return
        written = [path for path in folder.rglob("*") if not path.is_symlink()]
        sync_all([str(path) for path in (*written, folder, *folder.parents[:3])])
        yield ev.ResultLanded(ring.name, round(seconds_since(ring.locked.origin), 6), effect.node, tree)

    def _verify(self, checkpoints: list[tuple[str, Checkpoint]]) -> Iterator[ev.Event]:
        for key, checkpoint in checkpoints:
            try:
                self._store.check_tree(checkpoint.hash)
            except IntegrityError as error:
                yield ev.DamageFound(self._ring.name, key, f"checkpoint {checkpoint.step}: {error.cause}")
        yield ev.CheckpointsVerified(self._ring.name)

    def _write_snapshot(self, document: bytes) -> Iterator[ev.Event]:
        def store() -> str:
            with intake(self._store) as batch:
                return batch.add_bytes(document)

        yield ev.SnapshotWritten(self._ring.name, patiently(store))


def _dismiss(stage: Stage) -> None:
    """The core asks again for as long as the job runs, so one that has no folder yet is not missed."""
    with suppress(OSError):
        if stage.spec.exists():
            stage.abort.touch()
    time.sleep(_LOOK_S)
