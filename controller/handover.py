"""What an engineer hands in: its node as it stands, for a try, and all that it has made when it ends."""

import os
from contextlib import suppress
from pathlib import Path

from jevctl.controller.core import events as ev
from jevctl.controller.core.lock import Project
from jevctl.controller.core.offspring import Handover
from jevctl.controller.core.tasks import Engineering
from jevctl.controller.proposals import InvalidNodeError, WorkingCopy, is_its_parent
from jevctl.controller.stage import Stage
from jevctl.ledger.intake import Intake, intake
from jevctl.ledger.objects import Store
from jevctl.ledger.trees import UnstorableError, prune
from jevctl.supervisor.output import scrub, spellings
from jevctl.supervisor.records import Exit

_UNSTORABLE = (UnstorableError, PermissionError, FileNotFoundError, NotADirectoryError, RecursionError)


class Reception:
    """For one engineer job."""

    def __init__(self, store: Store, project: Project, stage: Stage, start: ev.JobStarted) -> None:
        assert isinstance(start.task, Engineering)
        self._store, self._project, self._stage, self._start = store, project, stage, start
        self._parent = start.task.parent

    def refuse_secrets(self, folder: Path) -> None:
        """Of a folder that a running engineer has handed in, which no warden clears."""
        for name in self._project.terms_of(self._start.node, self._start.task).secrets:
            if name not in os.environ:  # as for the `seal` of a crashed ring
                raise InvalidNodeError(f"the controller lacks the secret {name}, and cannot check the folder for it")
            if scrub(folder, spellings(os.environ[name])):
                raise InvalidNodeError(f"the folder holds the secret {name}")

    def try_asked(self, folder: Path, token: str, view: str | None) -> ev.TryAsked:
        searched = self._project.views_for["search"]
        if view not in (None, *searched):
            raise InvalidNodeError(f"{view} is not a search view; those are {', '.join(searched)}")
        with intake(self._store) as batch:
            proposal = WorkingCopy(self._project, self._parent, folder, batch).proposal()
        return ev.TryAsked(self._start.ring, self._start.job, token, view or searched[0], proposal)

    def handover(self, batch: Intake, ending: Exit) -> tuple[Handover, str | None]:
        """What it left, and why that is no new node. Only what a warden has cleared of secrets is stored."""
        if ending.ended_s is None:
            return Handover(), None
        transcript, files, work = None, None, self._stage.work
        if (output := self._stage.offered_output).resolve() == output:
            with suppress(*_UNSTORABLE):
                prune(output)
                transcript = batch.take(output)
        try:
            copy = WorkingCopy(self._project, self._parent, work, batch)
            files = copy.files
            proposal = copy.proposal()
        except InvalidNodeError as error:
            with suppress(InvalidNodeError, *_UNSTORABLE):  # one bad link must not cost the rest
                if files is None and work.resolve() == work and prune(work):
                    files = WorkingCopy(self._project, self._parent, work, batch).files
            kept = "" if files else f"; its files are only in {work}"
            return Handover(transcript, files), f"left an invalid node: {error}{kept}"
        if is_its_parent(self._store, self._project, self._parent, proposal):
            return Handover(transcript, files), "changed nothing: code, commands and params are still its parent's"
        return Handover(transcript, files, proposal), None
