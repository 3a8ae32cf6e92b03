"""`gc`: dropping what no snapshot, winner or carried-over work needs. It records what it drops before it does."""

import os
from collections.abc import Iterator
from pathlib import Path

from jevctl.controller.core import events as ev
from jevctl.controller.core.snapshot import carried_by, carried_for
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tallies import summaries
from jevctl.controller.history import Replay
from jevctl.controller.references import references
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError
from jevctl.supervisor.folder import remove_folder


def plan_collection(workspace: Workspace, state: State, keep_rings: int | None, weights: bool) -> ev.Collected:
    rings, store = summaries(state), workspace.store
    older = set([*rings][:-keep_rings] if keep_rings else ())
    continued = {each.follows for each in rings.values()}
    droppable: set[str] = set()
    kept: set[str] = set()
    trees: set[str] = set()
    for ring in Replay(workspace).rings():
        spare = {"checkpoint", *["weights"] * weights} if ring.name in older else set()
        for reference in references(ring, whole=ring.name not in older and ring.lock.follows in older):
            (droppable if reference.kind in spare else kept).add(reference.hash)
            trees.update([reference.hash] * reference.is_tree)
        kept.update(_winning_weights(ring))
        if ring.name in older and ring.name not in continued:
            kept.update(_unfinished_work(ring))
    dropped = droppable - kept - state.dropped
    needed = kept - state.dropped
    try:
        needed |= {entry.content for tree in trees & needed for entry in store.read_tree(tree) if entry.is_file}
    except IntegrityError as error:
        hint = (
            "Restore it from a backup, or drop it too, with --keep-rings N --weights once N later rings do without it."
        )
        raise IntegrityError(f"nobody can tell which files a tree needs: {error.cause}", hint) from error
    objects = sorted({hash for hash in store.hashes() if os.path.exists(store.path(hash))} - needed)
    folders = [folder for ring in rings for folder in sorted(workspace.ring_folder(ring).glob("jobs/*"))]
    size = sum(os.stat(store.path(hash)).st_size for hash in objects) + sum(map(_size, folders))
    names = tuple(str(folder.relative_to(workspace.path)) for folder in folders)
    return ev.Collected([*rings][-1], tuple(sorted(dropped)), tuple(objects), names, size)


def collect(workspace: Workspace, collected: ev.Collected) -> None:
    for hash in collected.objects:
        os.unlink(workspace.store.path(hash))
    for folder in collected.folders:
        remove_folder(workspace.path / folder)


def _unfinished_work(ring: Ring) -> Iterator[str]:
    """A snapshot that nobody has continued may alone hold its checkpoints, and the weights behind those."""
    held = [each for had in carried_by(ring).values() for each in had.progress.values()]
    if unfinished := [each for each in held if each.checkpoints and not each.weights]:
        yield from (each.hash for progress in unfinished for each in progress.checkpoints)
        yield from (progress.weights.tree for progress in held if progress.weights)


def _winning_weights(ring: Ring) -> Iterator[str]:
    """Those of each node whose result landed, of its parents, and of the nodes that any of these need."""
    nodes = ring.project.nodes
    pending, seen = [result.node for result in ring.landed], set()
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += [*nodes[name].needs, *filter(None, [nodes[name].parent])]
            yield from (each.weights.tree for each in carried_for(ring, name).progress.values() if each.weights)


def _size(folder: Path) -> int:
    return sum(os.lstat(f"{parent}/{name}").st_size for parent, _, names in os.walk(folder) for name in names)
