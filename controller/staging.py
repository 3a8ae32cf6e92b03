"""Laying out what a job sees: its folders, its variables, and the bounds of its sandbox."""

import os
import shutil
import tempfile
from functools import cache, cached_property
from pathlib import Path

import jevctl
from jevctl.controller.briefs.brief import Briefing
from jevctl.controller.caches import Models
from jevctl.controller.core.events import JobStarted
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Command, Project
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Engineering, Prediction, Review, Scoring, Training
from jevctl.controller.desk import agents_word, lay_out_brief, lay_out_node
from jevctl.controller.grants import Grants, links_from, within
from jevctl.controller.programs import own_program
from jevctl.controller.sbatch_options import job_options
from jevctl.controller.stage import Stage, command_of, data_of
from jevctl.controller.workspace import Workspace
from jevctl.ledger.restore import restore
from jevctl.supervisor.confine import TRUNCATION_ABI, landlock_abi
from jevctl.supervisor.folder import write_record
from jevctl.supervisor.records import Confinement, Spec


class Stagehand:
    """For one ring."""

    def __init__(self, workspace: Workspace, ring: Ring, cgroup_parent: Path | None) -> None:
        self._workspace, self._ring = workspace, ring
        self._cgroup_parent = str(cgroup_parent) if cgroup_parent else None
        self._tools = workspace.ring_folder(ring.name) / "tools"
        self._uses_models = cache(self._has_model_libraries)
        # If candidates were granted the host's temporary folder, a scorer's scratch files must lie elsewhere.
        granted, temp = ring.project.sandbox.read + ring.project.sandbox.write, os.path.realpath(tempfile.gettempdir())
        self._shares_temp = any(within(temp, path) for path in granted)
        self.grants = Grants(ring.project, workspace.path)

    @property
    def _project(self) -> Project:
        return self._ring.project

    @cached_property
    def _models(self) -> Models:
        return Models(self._project.model_caches)

    def lend_tools(self) -> None:
        """Let any job run `jevctl`, and any interpreter import `jevctl.job` and its own editable packages."""
        (self._tools / "empty").mkdir(parents=True, exist_ok=True)
        links = {"bin/jevctl": own_program(), "python/jevctl": jevctl.__path__[0]}
        for hash, runtime in self._project.runtimes.items() if self._project.sandbox.confined else ():
            links |= {f"{hash}/{name}": part for name, part in self.grants.editable_parts(runtime).items()}
        for name, target in links.items():
            (link := self._tools / name).parent.mkdir(parents=True, exist_ok=True)
            if not link.exists():
                link.unlink(missing_ok=True)
                link.symlink_to(target)

    def set_stage(self, start: JobStarted, stage: Stage, briefing: Briefing | None) -> None:
        project, command = self._project, command_of(self._project, start)
        shutil.rmtree(stage.path, ignore_errors=True)  # of a try that a full disk cut short
        protocol = self._lay_out(start, stage)
        program, *arguments = command.program, *command.words[1:]
        if briefing:
            protocol["BRIEF"] = stage.brief
            prompt = lay_out_brief(briefing(self._workspace.store), stage, self.lend)
            program, *arguments = (agents_word(word, stage, prompt) for word in (program, *arguments))
        models = self._models.lend(stage.home) if self._uses_models(command.environment) else []
        variables = self._variables(command, start, stage) | {
            f"JEVCTL_{name}": str(each) for name, each in protocol.items()
        }
        terms = project.terms_of(start.node, start.task)
        spec = Spec(
            program,
            tuple(arguments),
            variables,
            self._ring.locked.origin,
            str(self._workspace.deadlines_file(self._ring.name, start.lane)),
            health=project.health,
            secrets=terms.secrets,
            gpus=start.gpus,
            memory_bytes=terms.memory_bytes,
            cgroup_parent=self._cgroup_parent,
            temporary_parent=str(stage.own) if isinstance(start.task, Scoring) and self._shares_temp else None,
            confinement=self._confinement(command, start, stage, models) if project.sandbox.confined else None,
            has_transcript=briefing is not None,
            sbatch=job_options(project.budget.slurm, terms, f"{start.ring}-{start.node}"),
        )
        write_record(stage.spec, spec)

    def _lay_out(self, start: JobStarted, stage: Stage) -> dict[str, object]:
        """Makes the job's folders, and returns the protocol's variables."""
        task, recipe, project = start.task, start.task.recipe, self._project
        protocol: dict[str, object] = {"NODE": start.node, "SEED": recipe.seed, "PROGRESS": stage.progress}
        protocol |= {name: folder.path for name, folder in data_of(project, start).items()}
        protocol |= {"INPUTS": self._tools / "empty"} if start.purpose == "probe" else {}
        folders = {"OUTPUT": stage.offered_output}
        lent: dict[str, str | None] = {}
        match task:
            case Training():
                folders["CHECKPOINTS"] = stage.checkpoints
                folders |= {"QUERIES": stage.queries, "ANSWERS": stage.answers} if project.scorer else {}
                protocol |= {"WRAP_UP": stage.wrap_up, "UNFINISHED": stage.unfinished}
                lent["RESUME"] = start.resume.hash if start.resume else None
            case Engineering():
                folders |= {"QUERIES": stage.queries, "ANSWERS": stage.answers}
                protocol |= {"WRAP_UP": stage.wrap_up, "UNFINISHED": stage.unfinished, "CODE": stage.work}
                lent["TOOLS"] = recipe.code
            case Prediction():
                lent["WEIGHTS"] = task.weights
            case Scoring():
                lent["PREDICTIONS"] = task.predictions
        for folder in (stage.path, stage.own, stage.home, stage.given, stage.logs, *folders.values()):
            folder.mkdir(parents=True)
        stage.progress.touch()
        if isinstance(task, Engineering):
            lay_out_node(self._workspace.store, project, start.node, stage.work)
        else:
            restore(self._workspace.store, recipe.code, stage.work)
        if recipe.output and project.nodes[start.node].output_exists:
            (stage.work / recipe.output).mkdir(parents=True, exist_ok=True)
        protocol |= {name: self.lend(tree, stage.given / name.lower()) for name, tree in lent.items() if tree}
        if not isinstance(task, Scoring | Engineering | Review):
            protocol |= {"PARAMS": stage.given / "params.json", "ABLATE": ",".join(recipe.ablate)}
            (stage.given / "params.json").write_bytes(canonical(recipe.params))
            for kind, trees in (("needs", recipe.needs), ("assets", recipe.assets)):
                protocol[kind.upper()] = stage.given / kind if trees else self._tools / "empty"
                for name, tree in trees.items():
                    self.lend(tree, stage.given / kind / name)
        return protocol | folders

    def lend(self, tree: str, place: Path) -> Path:
        """Without a copy, if the job cannot write through a hard link into the store."""
        abi = 0 if self._project.budget.slurm else landlock_abi()  # a compute node's is not known here
        safe = self._project.sandbox.confined and abi >= TRUNCATION_ABI
        restore(self._workspace.store, tree, place, read_only=True, share=safe)
        return place

    def _variables(self, command: Command, start: JobStarted, stage: Stage) -> dict[str, str]:
        project, tools = self._project, self._tools
        # Unbuffered, or a job that is cut off would lose the end of its output.
        own = {"HOME": str(stage.home), "PYTHONUNBUFFERED": "1", "GIT_CEILING_DIRECTORIES": str(stage.path)}
        variables = project.variables | own | start.task.recipe.env
        if project.budget.gpus:
            variables["CUDA_VISIBLE_DEVICES"] = ",".join(start.gpus)
        editable = tools / command.runtime
        variables["PATH"] = _search_path(
            project.runtimes[command.runtime].shimmed_folder, variables["PATH"], tools / "bin"
        )
        variables["PYTHONPATH"] = _search_path(
            variables.get("PYTHONPATH"), tools / "python", editable if editable.exists() else None
        )
        return variables

    def _confinement(self, command: Command, start: JobStarted, stage: Stage, models: list[str]) -> Confinement:
        sandbox, grants, scores = self._project.sandbox, self.grants, isinstance(start.task, Scoring)
        data = [
            each
            for folder in data_of(self._project, start).values()
            for each in (folder.path, *links_from(folder.path))
        ]
        read = [*grants.libraries(command.runtime), *grants.extra(sandbox.read + sandbox.write), *data, *models]
        write = [*grants.devices(bool(start.gpus), scores), *([] if scores else grants.extra(sandbox.write))]
        read += map(str, (self._tools, stage.given))
        write += map(str, (stage.own, stage.checkpoints, stage.queries, stage.progress))
        network = agent.network if (agent := self._project.agent_of(start.task)) else sandbox.network
        return Confinement(tuple(read), tuple(write), network, sandbox.namespaces)

    def _has_model_libraries(self, environment: str) -> bool:
        listed = self._workspace.store.read(environment)
        return b'"package huggingface_hub-' in listed or b'"package torch-' in listed


def _search_path(*parts: str | Path | None) -> str:
    return os.pathsep.join(str(part) for part in parts if part)
