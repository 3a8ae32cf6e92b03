"""An engineer's working copy: laying a node out in it, and reading a node from it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from jevctl.controller.codetree import scan_code
from jevctl.controller.config_values import command_words
from jevctl.controller.core.growth import filled, programs_for, proposal_of
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Project
from jevctl.controller.core.offspring import Handover, Proposal, Stint
from jevctl.job import NODE_FILE, PLAN_FILE
from jevctl.ledger import trees
from jevctl.ledger.hashing import digest, digest_file
from jevctl.ledger.intake import Intake
from jevctl.ledger.objects import Store
from jevctl.supervisor.folder import remove_folder

_MOST_BYTES = {NODE_FILE: 64 << 10, PLAN_FILE: 1 << 20}


class InvalidNodeError(Exception):
    pass


class _Written(msgspec.Struct, forbid_unknown_fields=True):
    predict: str | list[str]
    train: str | list[str] | None = None
    params: dict[str, Any] = {}


def node_text(proposal: Proposal) -> str:
    written = {"train": proposal.train or None, "predict": proposal.predict, "params": proposal.params}
    return json.dumps(written, indent=2, ensure_ascii=False) + "\n"


def describe_in(folder: Path, store: Store, proposal: Proposal) -> None:
    """Beside the code, which `folder` holds already."""
    for name in _MOST_BYTES:  # the user's own files of these names, which may be links
        remove_folder(folder / name)
        (folder / name).unlink(missing_ok=True)
    (folder / NODE_FILE).write_text(node_text(proposal), encoding="utf-8")
    if proposal.plan:
        (folder / PLAN_FILE).write_bytes(store.read(proposal.plan))


def last_handover(stints: Sequence[Stint]) -> Handover:
    """That of the last engineer that left files or made a try. It is empty if there is none."""
    return next((each.handover for each in reversed(stints) if each.handover.files or each.tries), Handover())


def code_of(tree: trees.Tree) -> trees.Tree:
    """Without what describes the node, so that a better PLAN calls for no new training."""
    return [entry for entry in tree if entry.path.partition("/")[0] not in _MOST_BYTES]


class WorkingCopy:
    def __init__(self, project: Project, parent: str, folder: Path, batch: Intake) -> None:
        """Stores the folder, frozen as any code is. Raises InvalidNodeError if it cannot be."""
        self._project, self._parent, self._folder, self._batch = project, parent, folder, batch
        if folder.resolve() != folder or not folder.is_dir():
            raise InvalidNodeError("its working copy is no longer a folder")
        output = project.nodes[parent].output
        apart = {folder / output: "output"} if output else {}
        try:
            self._tree, _ = scan_code(folder, None, lambda path, _: digest_file(path), [], apart, _MOST_BYTES)
            self.files = batch.add_copy(folder, self._tree)
        except (trees.UnstorableError, PermissionError, FileNotFoundError, RecursionError) as error:
            raise InvalidNodeError(f"its working copy cannot be stored: {error}") from error

    def proposal(self) -> Proposal:
        described = {entry.path: entry for entry in self._tree if entry.path in _MOST_BYTES}
        for name, entry in described.items():
            if not entry.is_file or entry.size > _MOST_BYTES[name]:
                raise InvalidNodeError(f"{name} must be a file of at most {_MOST_BYTES[name] >> 10:,} KiB")
        if NODE_FILE not in described:
            raise InvalidNodeError(f"there is no {NODE_FILE}")
        try:
            written = msgspec.json.decode((self._folder / NODE_FILE).read_text("utf-8-sig"), type=_Written)
            train, predict = (self._command(each, written.params) for each in (written.train, written.predict))
        except (ValueError, RecursionError) as error:
            raise InvalidNodeError(f"{NODE_FILE}: {error.args[0] if len(error.args) == 2 else error}") from error
        if not predict:
            raise InvalidNodeError(f"{NODE_FILE}: `predict` is empty")
        plan = described[PLAN_FILE].content if PLAN_FILE in described else None
        return Proposal(self._batch.add_bytes(trees.encode(code_of(self._tree))), train, predict, written.params, plan)

    def _command(self, written: str | list[str] | None, params: dict[str, Any]) -> tuple[str, ...]:
        words = tuple(command_words(written or []))
        programs = programs_for(self._project, self._parent)
        if words and filled(words[0], params) not in programs:
            raise ValueError(f"a command must begin with a program that the lock knows: {', '.join(sorted(programs))}")
        return words


def is_its_parent(store: Store, project: Project, parent: str, proposal: Proposal) -> bool:
    theirs = proposal_of(project, parent)
    code = digest(trees.encode(code_of(store.read_tree(theirs.code))))
    return canonical(replace(theirs, code=code, plan=None)) == canonical(replace(proposal, plan=None))
