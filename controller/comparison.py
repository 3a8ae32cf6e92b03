"""Why two nodes, weights or rings differ: in what went in, in how they were run, and in what came out."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from jevctl.controller.core.keys import canonical, key_of
from jevctl.controller.core.lock import Command, Node, Notify
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Training
from jevctl.controller.differences import Difference, differences
from jevctl.controller.origins import Origins
from jevctl.controller.sides import Side, Sides
from jevctl.controller.status import Status, read_status
from jevctl.controller.workspace import Workspace
from jevctl.errors import UsageError, some

_IN_NO_KEY = ("parent", "keep_checkpoints", "terms")

Facts = dict[str, Any]
Differ = Callable[[Facts, Facts], list[Difference]]


class Comparison(Struct):
    a: str
    b: str
    summary: str
    causes: list[Difference]  # in what was locked
    circumstances: list[Difference]  # in no key, though they can matter
    outcomes: list[Difference]


def compare(workspace: Workspace, first: str, second: str, ring: str | None = None) -> Comparison:
    sides = Sides(workspace, ring)
    a, b = sides.called(first), sides.called(second)
    if a.is_ring != b.is_ring:
        one, other = (first, second) if a.is_ring else (second, first)
        raise UsageError(f"{one} is a ring, and {other} is not", f"For a node in that ring, write NODE@{one}.")
    differ = partial(differences, workspace.store, listings=sides.listings)
    if a.is_ring and a.ring and b.ring:
        return _of_rings(workspace, differ, a.ring, b.ring)
    if not (a.ring and b.ring):
        outcomes = differ({"files": a.tree}, {"files": b.tree})
        summary = "Only their files can be compared." if outcomes else "They are the same bytes."
        return Comparison(a.label, b.label, summary, [], [], outcomes)
    nodes = a.whole_node and b.whole_node
    causes = differ(*(_recipe(side, nodes) for side in (a, b)))
    circumstances = differ(*(_circumstances(sides.origins, side) for side in (a, b)))
    outcomes = differ(*(_outcome(workspace, side, nodes) for side in (a, b)))
    return Comparison(a.label, b.label, _why(a, b, causes), causes, circumstances, outcomes)


def _why(a: Side, b: Side, causes: list[Difference]) -> str:
    names = some([each.what for each in causes])
    if a.tree and a.tree == b.tree:
        return f"They have the same bytes, though they differ in {names}." if causes else "They have the same bytes."
    if a.tree and b.tree and a.task and b.task and a.task.key == b.task.key:
        if a.step != b.step:
            return "They are of one recipe, taken at different points of its training."
        return (
            "Their key is the same, and their bytes are not: the job is not deterministic, does not resume exactly, "
            "or depends on the hardware or on something else that no key holds."
        )
    return f"They differ in {names}." if causes else "Their recipes are the same."


def _recipe(side: Side, whole_node: bool) -> Facts:
    assert side.ring and side.node
    project = side.ring.project
    facts: Facts = {}
    if whole_node or not side.task:
        node, view = project.nodes[side.node], project.view[project.views_for["search"][0]]
        facts = {name: value for name, value in _of_node(node).items() if name not in _IN_NO_KEY}
        facts["inputs"] = view.train_inputs.tree if node.train and view.train_inputs else None
        facts["needs"] = side.task.recipe.needs if side.task else dict.fromkeys(node.needs, "not known yet")
        facts["scoring"] = _of_scoring(side.ring) if node.predict else None
    else:
        facts = asdict(side.task) | asdict(side.task.recipe) | {"recipe": None}
    if isinstance(side.task, Training):
        facts["accepted"] = [f"{', '.join(each.fields)} at step {each.step}" for each in side.task.accepted]
    return facts


def _circumstances(origins: Origins, side: Side) -> Facts:
    jobs = origins.jobs_behind(side.ring, side.task.key) if side.ring and side.task else []
    return {
        "hosts": sorted({ring.host for ring, _ in jobs}),
        "gpus": sorted({gpu for _, job in jobs for gpu in job.start.gpus}),
        "resumed_at": [job.start.resume.step for _, job in jobs if job.start.resume],
    }


def _outcome(workspace: Workspace, side: Side, whole_node: bool) -> Facts:
    assert side.ring and side.node
    if whole_node:
        return _of_nodes(read_status(workspace, side.ring.name))[side.node]
    return {"step": side.step, "files": side.tree}


def _of_rings(workspace: Workspace, differ: Differ, *rings: Ring) -> Comparison:
    statuses = [read_status(workspace, ring.name) for ring in rings]
    a, b = rings
    causes = differ(_of_ring(a), _of_ring(b))
    for ring, other, was, now in (a, b, "present", None), (b, a, None, "present"):
        if only := [name for name in ring.project.order if name not in other.project.nodes]:
            causes.append(Difference("nodes", was, now, nodes=only))
    causes += _by_node(differ, *({name: _of_node(node) for name, node in r.project.nodes.items()} for r in rings))
    circumstances = differ(*map(_how_it_went, rings))
    outcomes = differ(*map(_of_result, statuses)) + _by_node(differ, *map(_of_nodes, statuses))
    names = some(list(dict.fromkeys(each.what for each in causes)))
    summary = f"They differ in {names}." if causes else "They locked the same project."
    return Comparison(a.name, b.name, summary, causes, circumstances, outcomes)


def _by_node(differ: Differ, a: dict[str, Facts], b: dict[str, Facts]) -> list[Difference]:
    """A change that many nodes share, as those of a sweep do, stands once."""
    found: dict[bytes, Difference] = {}
    for name in (name for name in a if name in b):
        for each in differ(a[name], b[name]):
            found.setdefault(canonical([each.what, each.a, each.b]), each).nodes.append(name)
    return list(found.values())


def _of_node(node: Node) -> Facts:
    command = node.train or node.predict
    commands = {"train": _words(node.train), "predict": _words(node.predict)}
    return asdict(node) | commands | {"environment": command and command.environment, "output_exists": None}


def _words(command: Command | None) -> str | None:
    return shlex.join(command.words) if command else None


def _of_scoring(ring: Ring) -> Facts:
    scorer = ring.project.scorer
    views = {
        view.name: {name: getattr(value, "tree", value) for name, value in asdict(view).items()}
        for view in ring.project.views
    }
    how = {"command": _words(scorer.command), "environment": scorer.command.environment} if scorer else {}
    return {"views": views, "scorer": asdict(scorer) | how if scorer else None}


def _of_ring(ring: Ring) -> Facts:
    """Not its guard seeds, which differ in any two rings, and may not have been exposed."""
    apart = ("config", "order", "nodes", "grown", "runtimes", "root", "pins")  # paths, or told by the other fields
    facts = {name: value for name, value in asdict(ring.project).items() if name not in apart}
    facts["sandbox"] = asdict(ring.project.sandbox) | {"hidden": None, "repository": None}  # paths too
    return facts | _of_scoring(ring) | {"notify": _of_notify(ring.project.notify)}


def _of_notify(notify: Notify) -> Facts:
    hashes: dict[str | None, str] = {address: key_of(address) for address in notify.addresses}
    command = [hashes.get(word, word) for word in notify.command]
    return asdict(notify) | {"webhook": hashes.get(notify.webhook), "command": command}


def _how_it_went(ring: Ring) -> Facts:
    lock, locked = ring.lock, ring.locked
    facts: Facts = {"follows": lock.follows, "restarted": list(lock.restarts), "host": locked.host}
    endings = [request.by for request in ring.end_requests]
    return facts | {"jevctl": locked.jevctl, "ended_by": endings, "recoveries": len(ring.recoveries)}


def _of_result(status: Status) -> Facts:
    return {"state": status.state, "result": status.result.reason if status.result else status.no_result}


def _of_nodes(status: Status) -> dict[str, Facts]:
    facts = {}
    for name, node in status.nodes.items():
        step = node.checkpoint.step if node.checkpoint and not node.weights else None
        facts[name] = {"state": node.state, "score": node.score, "checkpoint": step, "weights": node.weights}
    return facts
