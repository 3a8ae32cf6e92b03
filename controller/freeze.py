"""Freezing a project: from its settings, as they stand now, to what a lock holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from jevctl.controller.caches import model_caches
from jevctl.controller.config import CodeConfig, Config, NodeConfig, ReviewConfig, SettingError
from jevctl.controller.core.growth import filled
from jevctl.controller.core.keys import canonical, key_of
from jevctl.controller.core.lock import (
    DEFAULT_VIEW,
    Agent,
    Budget,
    Command,
    DataFolder,
    Engineer,
    Node,
    Project,
    Runtime,
    Scorer,
    View,
)
from jevctl.controller.environment import fingerprint
from jevctl.controller.nodes import Member
from jevctl.controller.packing import RELATIVE, Pack
from jevctl.controller.programs import Resolver, inherited_variables
from jevctl.controller.secrecy import folders_apart, sandbox_of
from jevctl.controller.settings import budget_of, notify_of, selection_of, terms_of
from jevctl.controller.workspace import locate
from jevctl.errors import UsageError
from jevctl.jsonl import read_text
from jevctl.supervisor.output import holds, spellings
from jevctl.supervisor.records import HealthRule

_MOST_PROMPT_BYTES = 64 << 10  # with what is added to it, it must fit in one argument
_CODE_HINT = "Add it to `exclude` or .gitignore; name data as inputs or `assets`."


def freeze(config: Config, source: bytes, members: dict[str, Member], pack: Pack) -> Project:
    budget, selection = budget_of(config), selection_of(config, members)
    for name in config.lock_files:
        if not locate(pack.root, name).is_file():
            raise SettingError("lock_files", f"there is no file {name}", RELATIVE)
    apart = folders_apart(config, pack.root) | {pack.workspace.path: "workspace"}
    sandbox, notify, health = sandbox_of(config, pack.root, apart), notify_of(config, pack.root), config.health
    freezer = _Freezer(config, pack, budget, apart)
    views, scorer = freezer.views(), freezer.scorer()
    nodes = {name: freezer.node(member) for name, member in members.items()}
    engineer = freezer.engineer()
    reviewer = freezer.agent("review", config.review) if config.review else None
    freezer.refuse_secrets_in_code()
    return Project(
        config=pack.document(source),
        budget=budget,
        order=tuple(nodes),
        nodes=nodes,
        views=views,
        scorer=scorer,
        selection=selection,
        runtimes=freezer.runtimes,
        variables=freezer.variables,
        pins=pack.pins,
        root=str(pack.root),
        health=HealthRule(health.idle_after, health.stuck_after, health.unknown_after),
        sandbox=sandbox,
        notify=notify,
        model_caches=model_caches(),
        engineer=engineer,
        reviewer=reviewer,
    )


class _Freezer:
    def __init__(self, config: Config, pack: Pack, budget: Budget, apart: dict[Path, str]) -> None:
        self._config, self._pack, self._budget = config, pack, budget
        own_output = (Path(os.path.realpath(f"/proc/self/fd/{stream}")) for stream in (1, 2))
        self._apart = apart | dict.fromkeys(own_output, "jevctl's own output")
        self._commands: dict[object, Command] = {}
        self._resolvers: dict[bytes, Resolver] = {}
        self._editable: dict[str, str] = {}  # the nodes' code, and its folder
        self.runtimes: dict[str, Runtime] = {}
        self.variables = inherited_variables()

    def views(self) -> tuple[View, ...]:
        common = self._data("train_inputs", self._config.train_inputs)
        views = []
        for name, view in self._config.views.items():
            own, inputs, truth = (
                self._data(f"views.{name}.{key}", getattr(view, key)) for key in ("train_inputs", "inputs", "truth")
            )
            views.append(View(name, view.role, own or common or inputs, inputs, truth))
        return tuple(views) or (View(DEFAULT_VIEW, train_inputs=common),)

    def scorer(self) -> Scorer | None:
        if (scoring := self._config.scoring) is None:
            return None
        with _setting("scoring.code", _CODE_HINT):
            code = self._pack.code(scoring.code, scoring.exclude, None, self._apart)
        with _setting("scoring.command"):
            command = self._command(scoring.command, scoring, code)
        terms = terms_of("scoring", scoring, self._budget, default_gpus=0)
        return Scorer(code, command, scoring.goal, scoring.quota, scoring.seed, scoring.env, terms)

    def engineer(self) -> Engineer | None:
        if (written := self._config.engineer) is None:
            return None
        limits = written.target, written.plateau, written.backoff, written.max_failures
        return Engineer(self.agent("engineer", written), written.exploration, *limits, written.probe_inputs)

    def agent(self, table: str, written: ReviewConfig) -> Agent:
        with _setting(f"{table}.code", _CODE_HINT):
            code = self._pack.code(written.code, written.exclude, None, self._apart)
        with _setting(f"{table}.command"):
            command = self._command(written.command, written, code)
        with _setting(f"{table}.prompt", RELATIVE):
            prompt = self._prompt(written.prompt) if written.prompt is not None else None
        terms = terms_of(table, written, self._budget, default_gpus=0)
        return Agent(code, command, prompt, written.env, terms, written.network)

    def node(self, member: Member) -> Node:
        table, config = member
        with _setting(f"{table}.code", _CODE_HINT):
            code = self._pack.code(config.code, config.exclude, config.output, self._apart)
        self._editable[code] = config.code or "."
        with _setting(f"{table}.train"):
            train = self._filled(config.train, config, code) if config.train else None
        with _setting(f"{table}.predict"):
            predict = self._filled(config.predict, config, code) if config.predict else None
        with _setting(f"{table}.assets"):
            assets = {name: self._pack.asset(source) for name, source in config.assets.items()}
        folder = locate(self._pack.root, config.code) if config.code and config.output else None
        return Node(
            code=code,
            train=train,
            predict=predict,
            output=config.output,
            output_exists=bool(folder and config.output and (folder / config.output).is_dir()),
            params=config.params,
            train_ablate=tuple(sorted(set(config.ablate.train))),
            predict_ablate=tuple(sorted(set(config.ablate.predict))),
            train_seed=config.train_seed,
            assets=assets,
            needs=tuple(config.needs),
            env=config.env,
            parent=config.parent,
            keep_checkpoints=config.keep_checkpoints,
            terms=terms_of(table, config, self._budget, default_gpus=1),
        )

    def refuse_secrets_in_code(self) -> None:
        """Every engineer would be blamed for it."""
        for name in self._config.engineer.secrets if self._config.engineer else ():
            for code, folder in self._editable.items():
                files = (locate(self._pack.root, folder) / entry.path for entry in self._pack.trees[code])
                if found := next((file for file in files if holds(file, spellings(os.environ[name]))), None):
                    hint = "Take it out. A placeholder, which is no secret, belongs in `env`."
                    raise SettingError("engineer.secrets", f"the value of {name} is in {found}", hint)

    def _data(self, key: str, setting: str | None) -> DataFolder | None:
        with _setting(key):
            return None if setting is None else self._pack.data(setting)

    def _prompt(self, setting: str) -> str:
        file = locate(self._pack.root, setting)
        if not os.path.isfile(file):
            raise UsageError(f"there is no file {setting[:100]}", f"Write the prompt in a file. {RELATIVE}")
        if file.stat().st_size > _MOST_PROMPT_BYTES:
            raise UsageError(f"{setting} is over the limit of 64 KiB", "Move the details into files of the code.")
        if not (text := read_text(file).replace("\r\n", "\n").strip()):
            raise UsageError(f"{setting} is empty", "Say in it what to work on.")
        return self._pack.document(text.encode())

    def _filled(self, template: list[str], config: NodeConfig, code: str) -> Command:
        command = self._command([filled(word, config.params) for word in template], config, code)
        return command if list(command.words) == template else replace(command, template=tuple(template))

    def _command(self, words: list[str], config: CodeConfig, code: str) -> Command:
        folder = locate(self._pack.root, config.code or ".")
        frozen = {entry.path for entry in self._pack.trees[code]}
        script = next((os.path.normpath(word) for word in words[1:] if word.endswith((".py", ".sh"))), None)
        if script is None or script in frozen or not (folder / script).is_file():
            script = None
        elif not os.path.isabs(script) or locate(folder, script).is_relative_to(self._pack.root):
            hint = "Set `code` to its folder, name it from there, and see that no ignore pattern leaves it out."
            raise UsageError(f"{script} is not in the frozen code", hint)
        if (settings := (words[0], script, code, folder, canonical(config.env))) not in self._commands:
            self._commands[settings] = self._resolve(words[0], script, config.env, folder, frozen)
        return replace(self._commands[settings], words=tuple(words))

    def _resolve(self, word: str, script: str | None, env: dict[str, str], folder: Path, frozen: set[str]) -> Command:
        root = self._pack.root
        resolver = self._resolvers.setdefault(canonical(env), Resolver(root, self.variables | env))
        places = [os.path.join(base, os.path.expanduser(word)) for base in (folder, root)] if "/" in word else [word]
        program = next(filter(None, map(resolver.find, places)), None)
        if program is None:
            hint = "Check its path, and that it is executable." if "/" in word else "Install it, or put it on PATH."
            raise UsageError(f"cannot find the program {word}", hint)
        in_code = "/" in word and os.path.normpath(word) in frozen
        lock_files = {name: str(locate(root, name)) for name in filter(None, (*self._config.lock_files, script))}
        scripts = (script,) if script else ()
        runtime = replace(resolver.runtime(program, in_code), lock_files=lock_files, scripts=scripts)
        environment = self._pack.document(canonical(fingerprint(runtime, self._pack.hashes)))
        self.runtimes[key_of(runtime)] = runtime
        return Command((), f"./{os.path.normpath(word)}" if in_code else program, environment, key_of(runtime))


@contextmanager
def _setting(key: str, hint: str = "Fix or remove it.") -> Iterator[None]:
    """Lay what goes wrong at this setting's door."""
    try:
        yield
    except UsageError as error:
        raise SettingError(key, error.cause, error.hint or hint) from error
    except OSError as error:
        raise SettingError(key, f"cannot read {error.filename}: {error.strerror}", hint) from error
