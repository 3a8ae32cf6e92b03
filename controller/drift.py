"""Noticing that something which a lock fingerprints, but cannot freeze, has changed under the ring."""

import msgspec

from jevctl.controller.core.keys import key_of
from jevctl.controller.core.lock import Command, DataFolder, Project
from jevctl.controller.environment import Environment, changed_parts, fingerprint
from jevctl.ledger import trees
from jevctl.ledger.hashing import digest
from jevctl.ledger.objects import Store


def scan_data(folder: str, hasher: trees.Hasher) -> trees.Tree:
    """What a job could read there. Modes are left out, as copying data about tends to change them."""
    tree = trees.scan(folder, hasher, follow_links=True)
    return [entry._replace(kind="file") if entry.kind == "exec" else entry for entry in tree]


def some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")


def data_drift(data: DataFolder, store: Store, hasher: trees.Hasher) -> str | None:
    try:
        tree = scan_data(data.path, hasher)
    except (OSError, trees.UnstorableError) as error:
        return f"{data.path} can no longer be read: {error}"
    if digest(trees.encode(tree)) == data.tree:
        return None
    return f"{data.path} changed under the ring: {some(trees.changed_paths(store.read_tree(data.tree), tree))}"


def environment_drift(project: Project, command: Command, store: Store, hasher: trees.Hasher) -> str | None:
    now = fingerprint(project.runtimes[command.runtime], hasher)
    if key_of(now) == command.environment:
        return None
    locked = msgspec.json.decode(store.read(command.environment), type=Environment)
    return f"the environment changed under the ring: {some(changed_parts(locked, now))}"
