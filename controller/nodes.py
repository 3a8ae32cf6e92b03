"""From the nodes as written to the nodes that run: sweeps spread out, and needs put in order."""

import itertools
import math
import re
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from jevctl.controller.config import NodeConfig, SettingError
from jevctl.controller.core.growth import as_text
from jevctl.errors import suggest

MOST_NODES = 10_000


class Member(NamedTuple):
    table: str  # where its settings are written
    config: NodeConfig


def expand(written: dict[str, NodeConfig]) -> dict[str, Member]:
    if sum(math.prod(map(len, config.sweep.values())) for config in written.values()) > MOST_NODES:
        raise SettingError("nodes", f"the sweeps make more than {MOST_NODES:,} nodes", "Sweep over fewer values.")
    points = {name: _points(name, config) for name, config in written.items()}
    members: dict[str, Member] = {}
    for name, config in written.items():
        table = f"nodes.{name}"
        if not config.train and not config.predict:
            raise SettingError(table, "it has neither `train` nor `predict`", 'Add train = "python train.py".')
        needs = sorted({each for needed in config.needs for each in points.get(needed, [needed])})
        for member, point in points[name].items():
            if member in members:
                raise SettingError(table, f"two nodes are called {member}", "Rename one.")
            changes = {"params": config.params | point, "needs": needs}
            members[member] = Member(table, config.model_copy(update=changes))
    _check_references(members)
    order: TopologicalSorter[str] = TopologicalSorter({name: [] for name in members})  # keeps the written order
    for name in members:
        order.add(name, *members[name].config.needs)
    return {name: members[name] for name in order.static_order()}


def _points(name: str, config: NodeConfig) -> dict[str, dict[str, Any]]:
    points = {}
    for values in itertools.product(*config.sweep.values()):
        point = dict(zip(config.sweep, values, strict=True))
        label = ",".join(re.sub(r"[^\w.=+-]+", "_", f"{key}={as_text(value)}") for key, value in point.items())
        member = f"{name}-{label}" if label else name
        if member in points or len(member.encode()) > 255:
            raise SettingError(f"nodes.{name}.sweep", f"{member} is repeated, or too long", "Change that value.")
        points[member] = point
    return points


def _check_references(members: dict[str, Member]) -> None:
    needs = {name: member.config.needs for name, member in members.items()}
    parents = {name: [member.config.parent] if member.config.parent else [] for name, member in members.items()}
    for setting, graph in (("needs", needs), ("parent", parents)):
        for name, others in graph.items():
            if unknown := [other for other in others if other not in members]:
                key = f"{members[name].table}.{setting}"
                raise SettingError(key, f"there is no node {unknown[0]}", suggest(unknown[0], members))
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1]
            key = f"{members[circle[0]].table}.{setting}"
            raise SettingError(key, f"{' → '.join(circle)} is a circle", "Remove one of these.") from error
    for member in members.values():
        if idle := [needed for needed in member.config.needs if not members[needed].config.train]:
            raise SettingError(f"{member.table}.needs", f"{idle[0]} does not train, so it has no weights", "Remove it.")
