"""A job's folder as the controller uses it, and what its start event stands for."""

from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from jevctl.controller.core.events import Answer, JobStarted
from jevctl.controller.core.lock import Command, DataFolder, Project
from jevctl.controller.core.tasks import Engineering, Scoring, Training
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.folder import JobFolder, write_record


class Stage(JobFolder):
    def __init__(self, workspace: Workspace, start: JobStarted) -> None:
        super().__init__(workspace.job_folder(start.ring, start.job))
        self._task = start.task
        self.home = self.own / "home"
        self.answers = self.given / "answers"
        self.brief = self.given / "brief"
        self.tools = self.given / "tools"  # an engineer's own code
        self.taken = self.path / "taken"  # on their way into the store
        self.unfinished = self.own / "unfinished"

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
    if agent := project.agent_of(start.task):
        return agent.command
    if project.scorer and isinstance(start.task, Scoring):
        return project.scorer.command
    # By the task, since an engineer may have changed the node since. Its program is that of some written node.
    recipe, nodes = start.task.recipe, chain([project.nodes[start.node]], project.nodes.values())
    commands = (each for node in nodes for each in (node.train, node.predict) if each)
    same = next(
        each for each in commands if (each.words[0], each.environment) == (recipe.command[0], recipe.environment)
    )
    return replace(same, words=recipe.command)


def data_of(project: Project, start: JobStarted) -> dict[str, DataFolder]:
    """The folders that the job reads in place, by their variable."""
    view, task = project.view[start.view], start.task
    folders = {
        "INPUTS": view.train_inputs if isinstance(task, Training) else view.inputs,
        "TRAIN_INPUTS": view.train_inputs if isinstance(task, Engineering) else None,
        "TRUTH": view.truth if isinstance(task, Scoring) else None,
    }
    return {name: folder for name, folder in folders.items() if folder and start.purpose != "probe"}
