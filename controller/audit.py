"""Verifying a workspace: the hash chain, the seals, and every stored byte."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from jevctl.controller.core.state import Ring
from jevctl.controller.history import Replay, leading_to, ring_of_snapshot
from jevctl.controller.manifests import anchor_faults, manifest_fault
from jevctl.controller.references import references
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
    replay = Replay(workspace)
    try:
        replay.catch_up()
    except IntegrityError as error:
        nodes = sorted(replay.state.latest.project.nodes) if replay.state.latest else []
        faults.insert(0, Fault(error.cause, None, nodes, ["all that was recorded from there on"]))
    state = replay.state
    if not state.rings and not faults:
        raise UsageError(f"no ring has been locked in {workspace.path}", "Run `jevctl start --lock`.")
    rings = list(state.rings.values())
    if snapshot is not None and not faults:
        rings = leading_to(ring_of_snapshot(state, snapshot), state.rings.__getitem__)
    for ring in rings:
        # The latest ring may be short of its manifest only because its seal is under way.
        if ring.settled and (ring is not state.latest or workspace.stop_manifest(ring.name).exists()):
            faults += [Fault(cause)] if (cause := manifest_fault(workspace, ring)) else []
    users = _users(workspace.store, rings, state.dropped)
    hashes = set(users) if snapshot else {*users, *workspace.store.hashes()}
    with ThreadPoolExecutor(4) as pool:
        damage = [error for error in pool.map(lambda hash: _damage(workspace.store, hash), sorted(hashes)) if error]
    if damage and not faults and replay.catch_up():  # a live ring drops checkpoints as it goes
        still_used = _users(workspace.store, rings, state.dropped)
        users = {hash: used for hash, used in users.items() if hash in still_used}
    for damaged in damage:
        used = users.get(damaged.hash, [])
        if used or damaged.fault != "is missing":
            nodes = sorted({node for _, node in used if node})
            faults.append(Fault(damaged.cause, damaged.hash, nodes, list(dict.fromkeys(what for what, _ in used))))
    return Audit(not faults, replay.head.seq if replay.head else 0, len(rings), len(hashes), faults)


def _users(store: Store, rings: Iterable[Ring], dropped: set[str]) -> dict[str, list[tuple[str, str | None]]]:
    """For each object, what needs it, and of which node that is."""
    by_tree: defaultdict[tuple[str, bool], list[tuple[str, str | None]]] = defaultdict(list)
    for ring in rings:
        for reference in references(ring):
            if reference.hash not in dropped:
                by_tree[reference.hash, reference.is_tree].append((reference.what, reference.node))
    users: defaultdict[str, list[tuple[str, str | None]]] = defaultdict(list)
    for (hash, is_tree), used in by_tree.items():
        users[hash] += used
        try:
            files = [entry for entry in store.read_tree(hash) if entry.is_file] if is_tree else []
        except DamageError:
            continue  # reported with the rest
        for entry in files:
            users[entry.content] += [(f"{encodable(entry.path)} in {what}", node) for what, node in used]
    return dict(users)


def _damage(store: Store, hash: str) -> DamageError | None:
    try:
        store.check(hash)
    except DamageError as error:
        return error
    except OSError as error:
        return DamageError(hash, f"cannot be read: {error.strerror}")
    return None
