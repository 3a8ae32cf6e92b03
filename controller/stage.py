"""A job's folder as the controller uses it, and what its start event stands for."""

from pathlib import Path

from jevctl.controller.core.events import Answer, JobStarted
from jevctl.controller.core.lock import Command, DataFolder, Project
from jevctl.controller.core.tasks import Prediction, Scoring, Training
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.folder import JobFolder, write_record


class Stage(JobFolder):
    def __init__(self, workspace: Workspace, start: JobStarted) -> None:
        super().__init__(workspace.job_folder(start.ring, start.job))
        self._task = start.task
        self.home = self.own / "home"
        self.answers = self.given / "answers"
        self.taken = self.path / "taken"  # on their way into the store
        self.unfinished = self.own / "unfinished"
        self.offered_output = self.own / "output"

    def output(self) -> Path:
        """A node's own `output` folder is meant for its training; its predictions may go to either."""
        own = self._task.recipe.output
        return (
            self.work / own
            if own and (isinstance(self._task, Training) or not any(self.offered_output.glob("*")))
            else self.offered_output
        )

    def answer(self, token: str, answer: Answer) -> None:
        write_record(self.answers / token, answer)
        (self.awaited / token).unlink(missing_ok=True)


def command_of(project: Project, start: JobStarted) -> Command:
    node = project.nodes[start.node]
    command = {Training: node.train, Prediction: node.predict, Scoring: project.scorer and project.scorer.command}
    found = command[type(start.task)]
    assert found
    return found


def data_of(project: Project, start: JobStarted) -> dict[str, DataFolder]:
    """The folders that the job reads in place, by their variable."""
    view, task = project.view[start.view], start.task
    inputs = view.train_inputs if isinstance(task, Training) else view.inputs
    folders = {"INPUTS": inputs, "TRUTH": view.truth if isinstance(task, Scoring) else None}
    return {name: folder for name, folder in folders.items() if folder}
