"""Freezing a project: everything is read and hashed first, and stored only once the ring is sure to be locked."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from jevctl.controller.codetree import scan_code
from jevctl.controller.config import Config, NodeConfig, SettingError
from jevctl.controller.core.keys import canonical, key_of
from jevctl.controller.core.lock import DEFAULT_VIEW, Budget, Command, DataFolder, Node, Pin, Project, Runtime
from jevctl.controller.drift import scan_data
from jevctl.controller.environment import fingerprint
from jevctl.controller.hub import SCHEME, HubAsset
from jevctl.controller.nodes import Member, expand
from jevctl.controller.programs import Resolver, inherited_variables
from jevctl.controller.workspace import Workspace, locate
from jevctl.errors import IntegrityError, UsageError
from jevctl.ledger import trees
from jevctl.ledger.fingerprint import FileHashes
from jevctl.ledger.hashing import digest
from jevctl.ledger.intake import Intake


class Frozen:
    """A project as it stands now, with the bytes behind its hashes."""

    def __init__(
        self,
        root: Path,
        source: bytes,
        config: Config,
        workspace: Workspace,
        pinned: Mapping[str, Pin],
        known: Mapping[tuple[str, str], Pin],
        download: bool,
    ) -> None:
        """`pinned` has the Hub commits that this chain must keep; `known`, any that the store may already hold."""
        self._root, self._config, self._workspace = root, config, workspace
        self._pinned, self._known, self._download = pinned, known, download
        self.hashes = FileHashes(workspace.hash_cache)
        self.documents: dict[str, bytes] = {}
        self.trees: dict[str, trees.Tree] = {}
        self.left_out: dict[str, dict[str, str]] = {}  # by code tree
        self._folders: dict[str, Path] = {}  # of the trees whose files are to be stored
        self._scanned: dict[object, str] = {}
        self._commands: dict[object, Command] = {}
        self._resolvers: dict[bytes, Resolver] = {}
        self._runtimes: dict[str, Runtime] = {}
        self._pins: dict[str, Pin] = {}
        self._variables = inherited_variables()
        self.project = self._freeze(source)

    def store(self, batch: Intake) -> None:
        for document in self.documents.values():
            batch.add_bytes(document)
        for tree, folder in self._folders.items():
            batch.add_copy(folder, self.trees[tree])

    def _freeze(self, source: bytes) -> Project:
        config = self._config
        self.members = members = expand(config.nodes)
        budget = _budget(config)
        self._apart = {self._workspace.path: "workspace"}
        for node in config.nodes.values():
            self._apart |= {locate(self._root, s): "asset" for s in node.assets.values() if not s.startswith(SCHEME)}
        inputs = None
        if config.train_inputs is not None:
            with _setting("train_inputs"):
                folder = self._data_folder(config.train_inputs)
                self._apart[folder] = "data"
                inputs = DataFolder(str(folder), self._add(scan_data(str(folder), self.hashes)))
        for name in config.lock_files:
            if not locate(self._root, name).is_file():
                raise SettingError("lock_files", f"there is no file {name}", _RELATIVE)
        nodes = {name: self._node(member) for name, member in members.items()}
        config_hash = self._document(source)
        return Project(
            config_hash,
            budget,
            tuple(nodes),
            nodes,
            {DEFAULT_VIEW: inputs},
            self._runtimes,
            self._variables,
            self._pins,
        )

    def _node(self, member: Member) -> Node:
        table, config = member
        with _setting(f"{table}.code", "Add it to `exclude` or .gitignore; name data as `train_inputs` or `assets`."):
            code = self._code(config)
        with _setting(f"{table}.train"):
            train = self._command(config.train, config, code)
        with _setting(f"{table}.assets"):
            assets = {name: self._asset(source) for name, source in config.assets.items()}
        return Node(
            code=code,
            train=train,
            output=config.output,
            params=config.params,
            ablate=tuple(sorted(set(config.ablate))),
            train_seed=config.train_seed,
            assets=assets,
            needs=tuple(config.needs),
            env=config.env,
            parent=config.parent,
            keep_checkpoints=config.keep_checkpoints,
        )

    def _code(self, config: NodeConfig) -> str:
        if config.code is None:
            return self._add([])
        settings = (config.code, *config.exclude, config.output)
        if settings not in self._scanned:
            folder = self._folder(config.code)
            apart = self._apart | ({folder / config.output: "output"} if config.output else {})
            tree, left_out = scan_code(folder, self._root, self.hashes, config.exclude, apart)
            self._scanned[settings] = self._add(tree, folder)
            self.left_out[self._scanned[settings]] = left_out
        return self._scanned[settings]

    def _command(self, words: list[str], config: NodeConfig, code: str) -> Command:
        folder = locate(self._root, config.code or ".")
        frozen = {entry.path for entry in self.trees[code]}
        for script in (os.path.normpath(word) for word in words[1:2] if word.endswith((".py", ".sh"))):
            if script not in frozen and not os.path.isabs(script) and (folder / script).is_file():
                hint = "Set `code` to its folder, and see that neither .gitignore nor `exclude` leaves it out."
                raise UsageError(f"{script} is not in the node's code, so its job would not find it", hint)
        settings = (words[0], code, folder, canonical(config.env))
        if settings not in self._commands:
            self._commands[settings] = self._resolve(words[0], config.env, folder, frozen)
        return replace(self._commands[settings], words=tuple(words))

    def _resolve(self, word: str, env: dict[str, str], folder: Path, frozen: set[str]) -> Command:
        resolver = self._resolvers.setdefault(canonical(env), Resolver(self._root, self._variables | env))
        places = (
            [os.path.join(base, os.path.expanduser(word)) for base in (folder, self._root)] if "/" in word else [word]
        )
        found = next(filter(None, map(resolver.find, places)), None)
        if found is None:
            hint = "Check its path, and that it is executable." if "/" in word else "Install it, or put it on PATH."
            raise UsageError(f"cannot find the program {word}", hint)
        program, shimmed = found
        in_code = "/" in word and os.path.normpath(word) in frozen
        lock_files = {name: str(locate(self._root, name)) for name in self._config.lock_files}
        runtime = replace(resolver.runtime(program, in_code), lock_files=lock_files)
        environment = self._document(canonical(fingerprint(runtime, self.hashes)))
        self._runtimes[key_of(runtime)] = runtime
        return Command((), f"./{os.path.normpath(word)}" if in_code else program, environment, key_of(runtime), shimmed)

    def _asset(self, source: str) -> str:
        if source not in self._scanned:
            if source.startswith(SCHEME):
                self._pins[source] = self._pin(source)
                self._scanned[source] = self._pins[source].tree
            else:
                self._scanned[source] = self._add_asset(self._data_folder(source))
        return self._scanned[source]

    def _pin(self, address: str) -> Pin:
        asset = HubAsset(address)
        commit = self._pinned[address].commit if address in self._pinned else asset.current_commit()
        if known := self._known.get((address, commit)):
            try:
                self._workspace.store.check_tree(known.tree)
                return known
            except IntegrityError:
                pass  # fetching it again mends the store
        return Pin(commit, self._add_asset(asset.download(commit)) if self._download else commit)

    def _add_asset(self, folder: Path) -> str:
        tree = trees.scan(folder, self.hashes, lambda path, _: path != ".git", follow_links=True)
        return self._add(tree, folder)

    def _data_folder(self, setting: str) -> Path:
        folder = self._folder(setting)
        if self._workspace.path.is_relative_to(folder):
            raise UsageError(f"{setting} holds the workspace", "Move the data into a folder of its own.")
        return folder

    def _folder(self, setting: str) -> Path:
        folder = locate(self._root, setting)
        if not folder.is_dir():
            raise UsageError(
                f"{setting} is a file, not a folder" if folder.exists() else f"there is no folder {setting}", _RELATIVE
            )
        return folder

    def _add(self, tree: trees.Tree, folder: Path | None = None) -> str:
        hash = self._document(trees.encode(tree))
        self.trees[hash] = tree
        if folder:
            self._folders[hash] = folder
        return hash

    def _document(self, content: bytes) -> str:
        self.documents[hash := digest(content)] = content
        return hash


_RELATIVE = "Give its path from the folder of jevctl.toml."


@contextmanager
def _setting(key: str, hint: str = "Fix or remove it.") -> Iterator[None]:
    """Lay what goes wrong at this setting's door."""
    try:
        yield
    except UsageError as error:
        raise SettingError(key, error.cause, error.hint or hint) from error
    except OSError as error:
        raise SettingError(key, f"cannot read {error.filename}: {error.strerror}", hint) from error


def _budget(config: Config) -> Budget:
    written = config.budget
    # Until GPUs are assigned to jobs, two trainings at once would meet on the first card.
    slots = 1 if os.path.exists("/dev/nvidiactl") else max(1, len(os.sched_getaffinity(0)) // 4)
    budget = Budget(
        duration_s=written.duration,
        final_reserve_s=written.final_reserve or min(written.duration / 20, 300.0),
        node_tail_s=written.node_tail or min(written.duration / 5, max(30.0, written.duration / 20), 600.0),
        slots=written.slots or slots,
        max_nodes=written.max_nodes,
    )
    if budget.final_reserve_s + budget.node_tail_s >= budget.duration_s:
        cause = f"node_tail ({budget.node_tail_s:g}s) and final_reserve ({budget.final_reserve_s:g}s) take all of it"
        raise SettingError("budget.duration", cause, "Lengthen it, or shorten them.")
    return budget
