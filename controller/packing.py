"""Reading folders for a lock. Everything is hashed first, and stored only once the ring is sure to be locked."""

from collections.abc import Mapping
from pathlib import Path

from jevctl.controller.codetree import scan_code
from jevctl.controller.core.lock import DataFolder, Pin
from jevctl.controller.hub import SCHEME, HubAsset
from jevctl.controller.workspace import Workspace, locate
from jevctl.errors import IntegrityError, UsageError
from jevctl.ledger import trees
from jevctl.ledger.fingerprint import FileHashes
from jevctl.ledger.hashing import digest
from jevctl.ledger.intake import Intake

RELATIVE = "Give its path from the folder of jevctl.toml."


class Pack:
    """The bytes behind the hashes in a lock."""

    def __init__(
        self,
        root: Path,
        workspace: Workspace,
        pinned: Mapping[str, Pin],
        known: Mapping[tuple[str, str], Pin],
        download: bool,
    ) -> None:
        """`pinned` has the Hub commits that this chain must keep; `known`, any that the store may already hold."""
        self.root, self.workspace = root, workspace
        self.hashes = FileHashes(workspace.hash_cache)
        self.documents: dict[str, bytes] = {}
        self.trees: dict[str, trees.Tree] = {}
        self.sizes: dict[str, tuple[int, int]] = {}  # of each tree that was read: its files, and their bytes
        self.left_out: dict[str, dict[str, str]] = {}  # by code tree
        self.pins: dict[str, Pin] = {}
        self._pinned, self._known, self._download = pinned, known, download
        self._to_copy: dict[str, Path] = {}
        self._scanned: dict[object, str] = {}
        self._data: dict[Path, DataFolder] = {}

    def store(self, batch: Intake) -> None:
        for document in self.documents.values():
            batch.add_bytes(document)
        for tree, folder in self._to_copy.items():
            batch.add_copy(folder, self.trees[tree])

    def document(self, content: bytes) -> str:
        self.documents[hash := digest(content)] = content
        return hash

    def code(self, setting: str | None, exclude: list[str], output: str | None, apart: Mapping[Path, str]) -> str:
        if (settings := ("code", setting, *exclude, output)) not in self._scanned:
            if setting is None:
                self._scanned[settings] = self._add([])
            else:
                folder = self.folder(setting)
                apart = {**apart, folder / output: "output"} if output else apart
                tree, left_out = scan_code(folder, self.root, self.hashes, exclude, apart)
                self._scanned[settings] = self._add(tree, folder)
                self.left_out[self._scanned[settings]] = left_out
        return self._scanned[settings]

    def data(self, setting: str) -> DataFolder:
        folder = self._data_folder(setting)
        if folder not in self._data:
            scanned = self.hashes.unchanged(str(folder))
            if scanned is None or not self.workspace.store.is_whole(scanned.tree):
                scanned, listing = self.hashes.scan_data(str(folder))
                self.document(listing)
            self.sizes[scanned.tree] = scanned.size
            self._data[folder] = DataFolder(str(folder), scanned.tree, scanned.size[1])
        return self._data[folder]

    def read_tree(self, hash: str) -> trees.Tree:
        return trees.decode(self.documents.get(hash) or self.workspace.store.read(hash))

    def asset(self, source: str) -> str:
        if source not in self._scanned:
            if source.startswith(SCHEME):
                self.pins[source] = self._pin(source)
                self._scanned[source] = self.pins[source].tree
            else:
                self._scanned[source] = self._add_asset(self._data_folder(source))
        return self._scanned[source]

    def folder(self, setting: str) -> Path:
        folder = locate(self.root, setting)
        if not folder.is_dir():
            cause = f"{setting} is a file, not a folder" if folder.exists() else f"there is no folder {setting}"
            raise UsageError(cause, RELATIVE)
        return folder

    def _pin(self, address: str) -> Pin:
        asset = HubAsset(address)
        commit = self._pinned[address].commit if address in self._pinned else asset.current_commit()
        if known := self._known.get((address, commit)):
            try:
                self.workspace.store.check_tree(known.tree)
                return known
            except IntegrityError:
                pass  # fetching it again mends the store
        return Pin(commit, self._add_asset(asset.download(commit)) if self._download else commit)

    def _add_asset(self, folder: Path) -> str:
        return self._add(trees.scan(folder, self.hashes, lambda path, _: path != ".git", follow_links=True), folder)

    def _data_folder(self, setting: str) -> Path:
        folder = self.folder(setting)
        if self.workspace.path.is_relative_to(folder):
            raise UsageError(f"{setting} holds the workspace", "Move the data into a folder of its own.")
        return folder

    def _add(self, tree: trees.Tree, folder: Path | None = None) -> str:
        hash = self.document(trees.encode(tree))
        self.trees[hash], self.sizes[hash] = tree, trees.size(tree)
        if folder:
            self._to_copy[hash] = folder
        return hash
