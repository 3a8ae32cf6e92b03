"""Laying out what a job sees: its folders and its variables."""

import os
from pathlib import Path

import jevctl
from jevctl.controller.core.events import Answer, JobStarted
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Command, DataFolder, Project
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Prediction, Scoring, Training
from jevctl.controller.programs import own_program
from jevctl.controller.progress import PROGRESS_FILE
from jevctl.controller.workspace import Workspace
from jevctl.ledger.restore import restore
from jevctl.supervisor.folder import JobFolder, write_record
from jevctl.supervisor.records import Spec


class Stage(JobFolder):
    def __init__(self, workspace: Workspace, start: JobStarted) -> None:
        super().__init__(workspace.job_folder(start.ring, start.job))
        self._task = start.task
        self.home = self.path / "home"
        self.given = self.path / "given"
        self.checkpoints = self.path / "checkpoints"
        self.queries = self.path / "queries"
        self.answers = self.given / "answers"
        self.taken = self.path / "taken"  # on their way into the store
        self.unfinished = self.path / "unfinished"
        self.progress = self.logs / PROGRESS_FILE
        self.offered_output = self.path / "output"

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


def lend_tools(workspace: Workspace, ring: str) -> None:
    """Let any job run `jevctl`, and any interpreter import `jevctl.job`."""
    (_tools(workspace, ring) / "empty").mkdir(0o555, parents=True, exist_ok=True)
    for folder, target in (("bin", own_program()), ("python", jevctl.__path__[0])):
        link = _tools(workspace, ring) / folder / "jevctl"
        link.parent.mkdir(parents=True, exist_ok=True)
        if not link.exists():
            link.unlink(missing_ok=True)
            link.symlink_to(target)


def set_stage(workspace: Workspace, ring: Ring, start: JobStarted, stage: Stage) -> None:
    task, recipe, project = start.task, start.task.recipe, ring.project
    protocol: dict[str, object] = {"NODE": start.node, "SEED": recipe.seed, "PROGRESS": stage.progress}
    protocol |= {name: folder.path for name, folder in data_of(project, start).items()}
    folders = {"OUTPUT": stage.offered_output}
    lent: dict[str, str | None] = {}
    match task:
        case Training():
            folders["CHECKPOINTS"] = stage.checkpoints
            folders |= {"QUERIES": stage.queries, "ANSWERS": stage.answers} if project.scorer else {}
            protocol |= {"WRAP_UP": stage.wrap_up, "UNFINISHED": stage.unfinished}
            lent["RESUME"] = start.resume.hash if start.resume else None
        case Prediction():
            lent["WEIGHTS"] = task.weights
        case Scoring():
            lent["PREDICTIONS"] = task.predictions
    for folder in (stage.path, stage.home, stage.given, stage.logs, *folders.values()):
        folder.mkdir(parents=True)
    restore(workspace.store, recipe.code, stage.work)
    if recipe.output and project.nodes[start.node].output_exists:
        (stage.work / recipe.output).mkdir(parents=True, exist_ok=True)
    for name, tree in lent.items():
        if tree:
            protocol[name] = place = stage.given / name.lower()
            restore(workspace.store, tree, place, read_only=True)
    if not isinstance(task, Scoring):
        protocol |= {"PARAMS": stage.given / "params.json", "ABLATE": ",".join(recipe.ablate)}
        (stage.given / "params.json").write_bytes(canonical(recipe.params))
        for kind, trees in (("needs", recipe.needs), ("assets", recipe.assets)):
            protocol[kind.upper()] = stage.given / kind if trees else _tools(workspace, ring.name) / "empty"
            for name, tree in trees.items():
                restore(workspace.store, tree, stage.given / kind / name, read_only=True)
    command = command_of(project, start)
    variables = _variables(project, command, recipe.env, stage.home, _tools(workspace, ring.name))
    variables |= {f"JEVCTL_{name}": str(value) for name, value in (protocol | folders).items()}
    deadlines = str(workspace.deadlines_file(ring.name, start.lane))
    write_record(stage.spec, Spec(command.program, command.words[1:], variables, ring.locked.origin, deadlines))


def _variables(project: Project, command: Command, env: dict[str, str], home: Path, tools: Path) -> dict[str, str]:
    # Unbuffered, or a job that is cut off would lose the end of its output.
    variables = project.variables | {"HOME": str(home), "PYTHONUNBUFFERED": "1"} | env
    beside = os.path.dirname(command.program) if command.shimmed else None  # as the shim would have done
    variables["PATH"] = _search_path(beside, variables["PATH"], tools / "bin")
    variables["PYTHONPATH"] = _search_path(variables.get("PYTHONPATH"), tools / "python")
    return variables


def _search_path(*parts: str | Path | None) -> str:
    return os.pathsep.join(str(part) for part in parts if part)


def _tools(workspace: Workspace, ring: str) -> Path:
    return workspace.ring_folder(ring) / "tools"
