"""Verifying a workspace: the hash chain, the seals, and every stored byte."""

from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cache, partial
from itertools import chain

from msgspec import Struct

from jevctl.controller.core.state import Ring
from jevctl.controller.history import Replay, history_of
from jevctl.controller.manifests import anchor_faults, manifest_fault
from jevctl.controller.references import dependencies, references
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError, UsageError
from jevctl.ledger.objects import DamageError, Store
from jevctl.supervisor.progress import encodable


class Fault(Struct):
    cause: str
    object: str | None = None
    nodes: list[str] = []
    needed_for: list[str] = []


class Audit(Struct):
    ok: bool
    events: int
    rings: int
    objects: int
    faults: list[Fault]


def audit(workspace: Workspace, snapshot: str | None = None) -> Audit:
    """With `snapshot`, only the objects of that ring and those before it are read."""
    faults = [Fault(cause) for cause in anchor_faults(workspace)]
    history = None
    with suppress(IntegrityError):  # which the pass below reports
        history = history_of(Replay(workspace).catch_up(), snapshot) if snapshot is not None and not faults else None
    replay, named, count = Replay(workspace), set[tuple[str, bool]](), 0
    for ring in _rings(replay, history, faults):
        # The latest ring may be short of its manifest only because its seal is under way.
        if ring.settled and (ring is not replay.state.latest or workspace.stop_manifest(ring.name).exists()):
            faults += [Fault(cause)] if (cause := manifest_fault(workspace, ring)) else []
        named.update((each.hash, each.is_tree) for each in references(ring))
        count += 1
    if not count and not faults:
        raise UsageError(f"no ring has been locked in {workspace.path}", "Run `jevctl start --lock`.")
    store, dropped = workspace.store, replay.state.dropped
    hashes = {held for hash, is_tree in named if hash not in dropped for held, _ in _held(store, hash, is_tree)}
    hashes.update(() if snapshot else store.hashes())
    damage = {error.hash: error for error in map(partial(_damage, store), sorted(hashes)) if error}
    users = _users(workspace, history, damage.keys()) if damage else {}
    for hash, damaged in damage.items():
        if (used := users.get(hash, [])) or damaged.fault != "is missing":
            nodes = sorted({node for _, node in used if node})
            faults.append(Fault(damaged.cause, hash, nodes, list(dict.fromkeys(what for what, _ in used))))
    return Audit(not faults, replay.head.seq if replay.head else 0, count, len(hashes), faults)


def _rings(replay: Replay, only: list[str] | None, faults: list[Fault]) -> Iterator[Ring]:
    """As far as the chain holds."""
    try:
        yield from (ring for ring in replay.rings() if only is None or ring.name in only)
    except IntegrityError as error:
        latest = replay.state.latest
        nodes = sorted(latest.project.nodes) if latest else []
        faults.insert(0, Fault(error.cause, None, nodes, ["all that was recorded from there on"]))
        yield from filter(None, [latest])


def _users(workspace: Workspace, only: list[str] | None, damaged: Set[str]) -> dict[str, list[tuple[str, str | None]]]:
    """For each object, what needs it, and of which node that is. Read anew, as a live ring drops checkpoints."""

    @cache
    def damaged_in(hash: str, is_tree: bool) -> list[tuple[str, str]]:
        return [each for each in _held(workspace.store, hash, is_tree) if each[0] in damaged]

    replay = Replay(workspace)
    named = (chain(dependencies(ring), references(ring, whole=True)) for ring in _rings(replay, only, []))
    found = [each for each in chain.from_iterable(named) if damaged_in(each.hash, each.is_tree)]
    users: defaultdict[str, list[tuple[str, str | None]]] = defaultdict(list)
    for reference in (each for each in found if each.hash not in replay.state.dropped):
        for hash, path in damaged_in(reference.hash, reference.is_tree):
            users[hash].append((f"{encodable(path)} in " * bool(path) + reference.what, reference.node))
    return users


def _held(store: Store, hash: str, is_tree: bool) -> Iterator[tuple[str, str]]:
    """The object itself, and the files of a tree, each with its path."""
    yield hash, ""
    with suppress(DamageError):  # reported with the rest
        yield from (
            (entry.content, entry.path) for entry in (store.read_tree(hash) if is_tree else ()) if entry.is_file
        )


def _damage(store: Store, hash: str) -> DamageError | None:
    try:
        store.check(hash)
    except DamageError as error:
        return error
    except OSError as error:
        return DamageError(hash, f"cannot be read: {error.strerror}")
    return None
