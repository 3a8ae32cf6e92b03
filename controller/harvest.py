"""Taking what a job hands over into the store: checkpoints and calls while it runs, and its output when it ends."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from jevctl.controller.core import events as ev
from jevctl.controller.core.offspring import Ruling
from jevctl.controller.core.tasks import Checkpoint, Measure, Review, Scoring
from jevctl.controller.handover import Reception
from jevctl.controller.patience import patiently
from jevctl.controller.proposals import InvalidNodeError
from jevctl.controller.rulings import parse_ruling
from jevctl.controller.scores import MOST_BYTES, SCORE_FILE, parse_score
from jevctl.controller.stage import Stage
from jevctl.job import PIN_FILE, REVIEW_FILE, UNFINISHED_EXIT_CODE
from jevctl.ledger.intake import Intake, intake, may_have_writers
from jevctl.ledger.objects import Store
from jevctl.ledger.trees import UnstorableError
from jevctl.supervisor.folder import list_folder, read_record, remove_folder
from jevctl.supervisor.progress import encodable
from jevctl.supervisor.records import Exit

T = TypeVar("T")

_QUIET_S = 0.3


class VerdictError(Exception):
    """Decides a job's outcome, whatever its exit code."""

    def __init__(self, outcome: ev.Outcome, reason: str) -> None:
        self.outcome, self.reason = outcome, encodable(reason)


class _Call(msgspec.Struct):
    view: str | None = None
    id: str | None = None


class Harvest:
    def __init__(self, store: Store, stage: Stage, start: ev.JobStarted) -> None:
        self._store, self._stage, self._start = store, stage, start
        self._saving_since: dict[str, float] = {}
        self._published_at: dict[str, float] = {}
        self._being_written: dict[str, float | None] = {}  # since when it has had no writer, if it has none
        self._looked_at = 0.0
        self.unsettled = False  # a checkpoint is published, and not yet taken

    def checkpoints(self, keep: int, ending: Exit | None) -> list[Path]:
        """The published checkpoints, moved out of the job's reach, less those that are superseded already."""
        names = list_folder(self._stage.checkpoints)
        steps, self._looked_at = list(filter(_is_step, names)), time.monotonic()
        for name in names:
            seen = self._published_at if name in steps else self._saving_since
            seen.setdefault(name.removesuffix(".tmp"), self._looked_at)
        if ending is None:
            ready = list(filter(self._has_settled, steps))
        else:
            ready = [step for step in steps if ending.code in (0, UNFINISHED_EXIT_CODE) or not self._may_be_torn(step)]
        self.unsettled = len(ready) < len(steps)
        claimed = list(self._claimed(self._stage.checkpoints, "checkpoint", ready))
        claimed.sort(key=lambda folder: int(folder.name.partition("-")[2]))
        superseded = [folder for folder in claimed[:-keep] if not (folder / PIN_FILE).exists()]
        for folder in superseded:
            _discard(folder)
        return [folder for folder in claimed if folder not in superseded]

    @contextmanager
    def checkpoint(self, folder: Path) -> Iterator[ev.CheckpointStored]:
        """The folder is deleted once the block, which records the event, has ended."""
        step = folder.name.partition("-")[2]
        tree = patiently(lambda: self._store_alone(folder, f"checkpoint {step}"))
        published_at = self._published_at.pop(step, self._looked_at)
        save_s = round(max(0.0, published_at - self._saving_since.pop(step, published_at)), 1)
        checkpoint = Checkpoint(int(step), tree, (folder / PIN_FILE).exists())
        yield ev.CheckpointStored(self._start.ring, self._start.job, checkpoint, save_s)
        _discard(folder)

    def torn_save_s(self) -> float:
        """How long the last save, which was never published, had taken."""
        folder = self._stage.checkpoints
        torn = [since for step, since in self._saving_since.items() if (folder / f"{step}.tmp").exists()]
        return round(self._looked_at - max(torn), 1) if torn else 0.0

    def calls(self, reception: Reception | None) -> Iterator[ev.QueryAsked | ev.TryAsked]:
        """Each call for a score or a try, with its folder stored. One that cannot be is refused here, for free."""
        tokens = sorted(name for name in list_folder(self._stage.queries) if name.isascii() and name.isalnum())
        for folder in self._claimed(self._stage.queries, "query", tokens):
            token = folder.name.partition("-")[2]
            try:
                asked = patiently(partial(self._asked, folder, token, reception))
                patiently(partial(self._stage.awaited.mkdir, exist_ok=True))
                if not (self._stage.answers / token).exists():
                    patiently((self._stage.awaited / token).touch)
                yield asked
            except VerdictError as refusal:
                patiently(partial(self._stage.answer, token, ev.Answer(error=refusal.reason, exit_code=2)))
            _discard(folder)

    def output(self, batch: Intake) -> tuple[str, Measure | None, Ruling | None]:
        folder, task = self._stage.output(), self._start.task
        own = folder != self._stage.offered_output
        if not _has_files(folder):
            fix = "" if own or isinstance(task, Scoring | Review) else " (to take a folder of its own, set `output`)"
            place = task.recipe.output if own else "JEVCTL_OUTPUT"
            raise VerdictError("failed", f"exited 0, but left no file in {place}{fix}")
        measure = _parsed(folder / SCORE_FILE, parse_score)[0] if isinstance(task, Scoring) else None
        ruling = _parsed(folder / REVIEW_FILE, parse_ruling) if isinstance(task, Review) else None
        return _take(batch, folder, "its output"), measure, ruling

    def _asked(self, folder: Path, token: str, reception: Reception | None) -> ev.QueryAsked | ev.TryAsked:
        file = folder / "call.json"
        call = (read_record(file, _Call) if file.is_file() and not file.is_symlink() else None) or _Call()
        if reception:
            try:
                reception.refuse_secrets(folder)
                if os.path.lexists(folder / "code"):
                    return reception.try_asked(folder / "code", token, call.view)
            except InvalidNodeError as error:
                raise VerdictError("failed", str(error)) from error
        if not _has_files(folder / "predictions"):
            raise VerdictError("failed", "the folder holds no file")
        predictions = self._store_alone(folder / "predictions", "the folder")
        return ev.QueryAsked(self._start.ring, self._start.job, token, call.view, call.id, predictions)

    def _has_settled(self, step: str) -> bool:
        """A job should be done with a checkpoint when it renames it. One that goes on writing is waited for."""
        paths = _paths(self._stage.checkpoints / step)
        with suppress(OSError):  # it is changing even now
            stats = [os.lstat(path) for path in paths]
            files = (path for path, info in zip(paths, stats, strict=True) if stat.S_ISREG(info.st_mode))
            # Some file systems grant no leases, and so seem to have writers for every file.
            if not may_have_writers(str(self._stage.spec)) and any(map(may_have_writers, files)):
                self._being_written[step] = None
            elif step in self._being_written:  # a kill closes files too, a moment before the job's end is known
                closed_at = self._being_written[step] = self._being_written[step] or self._looked_at
                if self._looked_at - closed_at > _QUIET_S:
                    del self._being_written[step]
            quiet = abs(time.time() - max(info.st_ctime for info in stats)) >= _QUIET_S
            return quiet and step not in self._being_written
        return False

    def _may_be_torn(self, step: str) -> bool:
        """Of a job that did not end by its own choice. Nobody may have been looking while it wrote."""
        with suppress(OSError):
            folder, *inside = map(os.lstat, _paths(self._stage.checkpoints / step))
            # The rename set the folder's ctime. A write sets both times; a new link or a copied date sets only one.
            if any(min(info.st_mtime_ns, info.st_ctime_ns) > folder.st_ctime_ns for info in inside):
                return True
        return step in self._being_written

    def _store_alone(self, folder: Path, what: str) -> str:
        with intake(self._store) as batch:
            return _take(batch, folder, what)

    def _claimed(self, offered: Path, kind: str, names: list[str]) -> Iterator[Path]:
        taken = self._stage.taken
        # First what a controller that died had claimed.
        yield from (taken / name for name in list_folder(taken) if name.startswith(f"{kind}-"))
        for name in names:
            place = taken / f"{kind}-{name}"
            if os.path.lexists(place):  # its turn comes once that one is stored
                continue
            patiently(partial(taken.mkdir, exist_ok=True))
            try:
                if (offered / name).is_dir() and not (offered / name).is_symlink():
                    (offered / name).chmod(0o755)  # moving a folder writes to it
                patiently(partial((offered / name).rename, place))
            except FileNotFoundError:  # the job took it back
                continue
            except PermissionError as error:
                raise VerdictError("failed", f"{kind} {name} cannot be taken: {error.strerror}") from error
            yield place


def _parsed(file: Path, parse: Callable[[bytes], T]) -> T:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > MOST_BYTES:
        raise VerdictError("failed", f"left no {file.name} of at most 64 MiB in JEVCTL_OUTPUT")
    try:
        return parse(file.read_bytes())
    except ValueError as error:
        raise VerdictError("failed", str(error)) from error


def _take(batch: Intake, folder: Path, what: str) -> str:
    if folder.resolve() != folder or not folder.is_dir():
        raise VerdictError("failed", f"{what} is a file or a link, and must be a folder")
    try:
        return batch.take(folder)
    except (UnstorableError, PermissionError, FileNotFoundError) as error:
        raise VerdictError("failed", f"{what} cannot be stored: {error}") from error


def _discard(folder: Path) -> None:
    # Renamed first: a half-deleted folder must never be found again under its name.
    remove_folder(patiently(partial(folder.rename, folder.with_name(f"spent-{os.urandom(4).hex()}"))))


def _paths(folder: Path) -> list[str]:
    """The folder, and then all that is in it."""
    inside = (f"{parent}/{name}" for parent, *kinds in os.walk(folder) for names in kinds for name in names)
    return [str(folder), *inside]


def _has_files(folder: Path) -> bool:
    return any(names for _, _, names in os.walk(folder))


def _is_step(name: str) -> bool:
    return name.isascii() and name.isdigit()
