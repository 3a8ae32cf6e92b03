"""Drafting a ring's lock. Every refusal comes from here, before anything is recorded."""

import time
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import SystemRandom
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from jevctl.controller.arrival import Arrival
from jevctl.controller.config import Config, SettingError, load_config
from jevctl.controller.core.carry import Conflict, Prospect, carry
from jevctl.controller.core.growth import with_grown
from jevctl.controller.core.lock import Carried, Lock, Project
from jevctl.controller.core.offspring import Grown
from jevctl.controller.core.snapshot import Snapshot, snapshot_of, whole_snapshot
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.succession import next_lock, next_name
from jevctl.controller.core.tallies import summaries
from jevctl.controller.environment import changed_parts
from jevctl.controller.freeze import freeze
from jevctl.controller.history import History, ring_of_snapshot
from jevctl.controller.nodes import Member, expand
from jevctl.controller.packing import Pack
from jevctl.controller.references import held_by
from jevctl.controller.snapshot_file import file_called
from jevctl.controller.workspace import Workspace, find_config, locate
from jevctl.errors import IntegrityError, RefusedError, UsageError, some, suggest
from jevctl.ledger import trees
from jevctl.ledger.objects import Store


@dataclass(frozen=True)
class Request:
    snapshot: str | None = None
    restarts: tuple[str, ...] = ()  # NODE or NODE@STEP
    accepts: tuple[str, ...] = ()
    until_unix_s: float | None = None
    rings: int = 1


class Source(NamedTuple):
    """A project as it is written."""

    root: Path
    content: bytes
    config: Config
    workspace: Workspace


class Draft(NamedTuple):
    lock: Lock
    pack: Pack
    members: dict[str, Member]
    prospects: dict[tuple[str, str], Prospect]
    arrival: Arrival | None


def read_source() -> Source:
    file = find_config()
    content = file.read_bytes()
    config = load_config(file, content)
    folder = locate(file.parent, config.workspace)
    if file.parent.is_relative_to(folder) or folder.is_file():
        raise UsageError(f"workspace: {config.workspace} is not a folder of its own", 'Use one like "runs".')
    return Source(file.parent, content, config, Workspace(folder))


def draft(source: Source, state: State, request: Request, download: bool) -> Draft:
    """From a snapshot file, `state` gains that file's rings, which the caller is to record with the lock."""
    arrival, origin = None, request.snapshot
    if file := file_called(origin):
        arrival = Arrival(file, source.workspace, state)
        source, origin = source._replace(workspace=arrival.workspace), arrival.ring
    store = source.workspace.store
    follows = state.latest if origin is not None else None
    if origin is not None and (name := ring_of_snapshot(state, origin)) in state.past:
        follows = History(source.workspace).ring(name)
    snapshot = _read_snapshot(store, follows) if follows else None
    inherited = snapshot.carried if snapshot else {}
    known = {(address, pin.commit): pin for each in summaries(state).values() for address, pin in each.pins.items()}
    pack = Pack(source.root, source.workspace, snapshot.pins if snapshot else {}, known, download)
    members = expand(source.config.nodes)
    project = freeze(source.config, source.content, members, pack)
    restarts: dict[str, int | None] = {}
    for text in request.restarts:
        name, at, step = text.partition("@")
        if at and not step.isdecimal():
            raise UsageError(f"--restart {text}: {step!r} is not a step", "Write NODE, or NODE@STEP with a number.")
        restarts |= dict.fromkeys(_nodes_called(name, members, inherited), int(step) if at else None)
    project = _with_offspring(store, project, snapshot.grown if snapshot else {}, restarts)
    accepts = {each for name in request.accepts for each in _nodes_called(name, members, project.grown)}
    inherited = {name: _still_stored(name, had, state, name in restarts) for name, had in inherited.items()}
    carried, conflicts, prospects = carry(next_name(state), project, inherited, state.outputs, restarts, accepts)
    _verify(store, carried)
    if conflicts:
        raise _refusal(conflicts, pack)
    if not fits(project, request.until_unix_s):
        hint = "Give a later time, or shorten them."
        raise UsageError("--until leaves no time beyond node_tail and final_reserve", hint)
    lock = next_lock(state, project, follows, snapshot, carried, request.until_unix_s, SystemRandom())
    if (most := project.budget.max_cost) is not None and lock.cost >= most:
        raise RefusedError(f"this chain's jobs have reported {lock.cost:g}, and max_cost is {most:g}", "Raise it.")
    return Draft(replace(lock, restarts=restarts), pack, members, prospects, arrival)


def sequel(store: Store, state: State, ring: Ring) -> Lock:
    """The lock of a ring that goes on from `ring` with the same frozen project."""
    snapshot = _read_snapshot(store, ring)
    _verify(store, snapshot.carried)
    project = _with_offspring(store, ring.project, snapshot.grown, ())
    return next_lock(state, project, ring, snapshot, snapshot.carried, ring.lock.until_unix_s, SystemRandom())


def fits(project: Project, until_unix_s: float | None) -> bool:
    budget = project.budget
    return until_unix_s is None or until_unix_s - time.time() > budget.node_tail_s + budget.final_reserve_s


def _with_offspring(store: Store, project: Project, grown: Mapping[str, Grown], restarts: Container[str]) -> Project:
    """The project with the nodes that the search has made so far, verified."""
    if taken := [name for name in grown if name in project.nodes and name not in project.grown]:
        raise SettingError(f"nodes.{taken[0]}", "the search has made a node of that name", "Rename yours.")
    revived = {
        name: replace(each, phase="open" if each.phase == "retired" else each.phase, crash=None)
        for name, each in grown.items()
        if name in restarts
    }
    for name, each in grown.items():
        try:
            for hash, kind, _ in held_by(each) if each.phase != "retired" or name in revived else ():
                store.check_tree(hash) if kind == "tree" else store.check(hash)
        except IntegrityError as error:
            hint = "Restore that object from a backup, or continue from an earlier snapshot."
            raise IntegrityError(f"the snapshot is damaged: the work on {name}: {error.cause}", hint) from error
    return with_grown(project, {**grown, **revived})


def _read_snapshot(store: Store, ring: Ring) -> Snapshot:
    try:
        store.check(ring.locked.hash, "its lock")
        written = msgspec.json.decode(store.read(str(ring.snapshot)), type=Snapshot)
        # One that was imported has another workspace's names for the rings.
        return snapshot_of(ring) if ring.locked_as else whole_snapshot(written, ring)
    except IntegrityError as error:
        hint = "Restore that object from a backup, or continue from another snapshot."
        raise IntegrityError(f"the snapshot of {ring.name} is damaged: {error.cause}", hint) from error


def _nodes_called(name: str, members: dict[str, Member], absent: Iterable[str]) -> list[str]:
    """A sweep's name stands for all of its nodes."""
    if name in members or name in absent:
        return [name]
    if swept := [node for node, member in members.items() if member.table == f"nodes.{name}"]:
        return swept
    raise UsageError(f"there is no node {name}", suggest(name, members))


def _still_stored(name: str, had: Carried, state: State, restarted: bool) -> Carried:
    """Less what `gc` has dropped. Weights are then trained again, but a lost checkpoint is not passed over unasked."""
    kept = {}
    for slot, progress in had.progress.items():
        last = progress.checkpoints[-1] if progress.checkpoints and not progress.weights else None
        if last and last.hash in state.dropped and not restarted:
            cause = f"this snapshot can no longer be continued: gc dropped checkpoint {last.step} of {name}"
            raise RefusedError(cause, f"Continue from a later one, or pass --restart {name}.")
        if not (progress.weights and progress.weights.tree in state.dropped):
            kept[slot] = replace(
                progress, checkpoints=tuple(c for c in progress.checkpoints if c.hash not in state.dropped)
            )
    return replace(had, progress=kept)


def _verify(store: Store, carried: Mapping[str, Carried]) -> None:
    for name, had in carried.items():
        for progress in had.progress.values():
            held = [(f"checkpoint {each.step}", each.hash, each.step) for each in progress.checkpoints]
            way_out = f"--restart {name} to train it anew"
            for what, tree, step in held + ([("weights", progress.weights.tree, 0)] if progress.weights else []):
                try:
                    store.check_tree(tree)
                except IntegrityError as error:
                    cause = f"the snapshot is damaged: {what} of {name}: {error.cause}"
                    raise IntegrityError(cause, f"Restore that object from a backup, or pass {way_out}.") from error
                way_out = f"--restart {name}@{step} to resume from the last whole checkpoint"


def _refusal(conflicts: list[Conflict], pack: Pack) -> RefusedError:
    causes, hints = [], []
    for conflict in conflicts:
        name = conflict.node
        causes.append(f"{name} cannot resume from step {conflict.step}, because these changed:")
        causes += [f"  {_described(field, conflict, pack)}" for field in conflict.old.differences(conflict.new)]
        accept = f", or --accept-change {name} to resume all the same" if conflict.acceptable else ""
        hints.append(f"Undo that, or pass --restart {name} to train it anew{accept}.")
    return RefusedError("\n".join(causes), "\n".join(hints))


def _described(field: str, conflict: Conflict, pack: Pack) -> str:
    store = pack.workspace.store
    old, new = getattr(conflict.old, field), getattr(conflict.new, field)
    if field in ("code", "inputs") and old and new:
        return f"{field}: {some(trees.changed_paths(store.read_tree(old), pack.read_tree(new)))}"
    if field == "environment":
        parts = changed_parts(msgspec.json.decode(store.read(old)), msgspec.json.decode(pack.documents[new]))
        return f"environment: {some(parts)}"
    if isinstance(old, dict):
        names = [name for name in sorted(old | new) if repr(old.get(name)) != repr(new.get(name))]
        if field in ("assets", "needs"):
            return f"inputs, through {field}: {some(names)}"
        changes = some([f"{name} from {old.get(name)!r} to {new.get(name)!r}" for name in names])
        return f"{'environment, through env' if field == 'env' else field}: {changes}"
    return f"{'train_seed' if field == 'seed' else field}: from {old!r} to {new!r}"
