"""Laying out what a job sees: its folders and its variables."""

import os
from pathlib import Path

import jevctl
from jevctl.controller.core.events import JobStarted
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.state import Ring
from jevctl.controller.programs import own_program
from jevctl.controller.progress import PROGRESS_FILE
from jevctl.controller.workspace import Workspace
from jevctl.ledger.restore import restore
from jevctl.supervisor.folder import JobFolder, write_record
from jevctl.supervisor.records import Spec


class Stage(JobFolder):
    def __init__(self, workspace: Workspace, start: JobStarted) -> None:
        super().__init__(workspace.job_folder(start.ring, start.job))
        self.home = self.path / "home"
        self.given = self.path / "given"
        self.checkpoints = self.path / "checkpoints"
        self.taken = self.path / "taken"  # checkpoints on their way into the store
        self.unfinished = self.path / "unfinished"
        self.progress = self.logs / PROGRESS_FILE
        self.offered_output = self.path / "output"
        own_output = start.task.recipe.output
        self.output = self.work / own_output if own_output else self.offered_output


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
    recipe, store = start.task.recipe, workspace.store
    for folder in (stage.path, stage.home, stage.given, stage.checkpoints, stage.logs, stage.offered_output):
        folder.mkdir(parents=True)
    restore(store, recipe.code, stage.work)
    (stage.given / "params.json").write_bytes(canonical(recipe.params))
    for kind, lent in (("needs", recipe.needs), ("assets", recipe.assets)):
        for name, tree in lent.items():
            restore(store, tree, stage.given / kind / name, read_only=True)
    if start.resume:
        restore(store, start.resume.hash, stage.given / "resume", read_only=True)
    command = ring.project.nodes[start.node].train
    variables = _variables(workspace, ring, start, stage)
    deadlines = str(workspace.deadlines_file(ring.name))
    write_record(stage.spec, Spec(command.program, command.words[1:], variables, ring.locked.origin, deadlines))


def _variables(workspace: Workspace, ring: Ring, start: JobStarted, stage: Stage) -> dict[str, str]:
    recipe, inputs = start.task.recipe, ring.project.train_inputs[start.view]
    nothing = _tools(workspace, ring.name) / "empty"
    protocol = {
        "NODE": start.node,
        "OUTPUT": stage.offered_output,
        "INPUTS": inputs.path if inputs else None,
        "NEEDS": stage.given / "needs" if recipe.needs else nothing,
        "ASSETS": stage.given / "assets" if recipe.assets else nothing,
        "ABLATE": ",".join(recipe.ablate),
        "PARAMS": stage.given / "params.json",
        "SEED": recipe.train_seed,
        "CHECKPOINTS": stage.checkpoints,
        "RESUME": stage.given / "resume" if start.resume else None,
        "WRAP_UP": stage.wrap_up,
        "UNFINISHED": stage.unfinished,
        "PROGRESS": stage.progress,
    }
    # Unbuffered, or a job that is cut off would lose the end of its output.
    variables = ring.project.variables | {"HOME": str(stage.home), "PYTHONUNBUFFERED": "1"} | recipe.env
    command, tools = ring.project.nodes[start.node].train, _tools(workspace, ring.name)
    beside = os.path.dirname(command.program) if command.shimmed else None  # as the shim would have done
    variables["PATH"] = _search_path(beside, variables["PATH"], tools / "bin")
    variables["PYTHONPATH"] = _search_path(variables.get("PYTHONPATH"), tools / "python")
    return variables | {f"JEVCTL_{name}": str(value) for name, value in protocol.items() if value is not None}


def _search_path(*parts: str | Path | None) -> str:
    return os.pathsep.join(str(part) for part in parts if part)


def _tools(workspace: Workspace, ring: str) -> Path:
    return workspace.ring_folder(ring) / "tools"
