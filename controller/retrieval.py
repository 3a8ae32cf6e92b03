"""Writing a stored tree into a folder of the user's."""

import re
from pathlib import Path

from jevctl.controller.history import Replay
from jevctl.controller.references import references
from jevctl.controller.workspace import Workspace
from jevctl.errors import UsageError
from jevctl.ledger.objects import DamageError
from jevctl.ledger.restore import restore

_WHERE = "`jevctl lineage NODE` shows the hashes of a node's weights, checkpoints and code."


def retrieve(workspace: Workspace, prefix: str, folder: Path) -> str:
    """Returns the whole hash."""
    prefix = prefix.lower()
    if not re.fullmatch("[0-9a-f]{4,64}", prefix):
        raise UsageError(f"{prefix} is not a hash, or at least the first 4 digits of one", _WHERE)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists already", "Name a new folder.")
    found = workspace.store.hashes(prefix) or list(_named(workspace, prefix))
    if not found:
        raise UsageError(f"nothing is stored under {prefix}", _WHERE)
    if len(found) > 1:
        raise UsageError(f"{len(found)} stored hashes begin with {prefix}", "Give more of the hash.")
    try:
        restore(workspace.store, found[0], folder.resolve())
    except ValueError:
        raise UsageError(
            f"{prefix} is a single file, not a tree: it is {workspace.store.path(found[0])}", _WHERE
        ) from None
    except DamageError as error:
        if error.hash != found[0] and _named(workspace, found[0]) == {found[0]: False}:
            cause = f"{prefix} lists a data folder, which is hashed in place and not stored"
            raise UsageError(cause, f"The listing is {workspace.store.path(found[0])}.") from error
        raise
    return found[0]


def _named(workspace: Workspace, prefix: str) -> dict[str, bool]:
    """The hashes with this prefix that the ledger names, and whether each is a stored tree."""
    replay = Replay(workspace)
    named = {r.hash: r.is_tree for ring in replay.rings() for r in references(ring) if r.hash.startswith(prefix)}
    if dropped := [tree for tree in replay.state.dropped if tree.startswith(prefix)]:
        raise UsageError(f"gc has dropped {dropped[0]}, or a snapshot file left it out", "Only its lineage is here.")
    return named
