"""One history, read once, so that all parts of a page or an export agree even while its ring runs."""

from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

from msgspec.structs import replace

from jevctl.controller.core.events import Standing
from jevctl.controller.core.narrowing import narrowed
from jevctl.controller.core.state import Ring
from jevctl.controller.history import History
from jevctl.controller.lineage import Chapter, Lineage, chapter_of, jobs_of, lineage_of
from jevctl.controller.ownership import has_controller
from jevctl.controller.status import Status, status_of
from jevctl.controller.workspace import Workspace
from jevctl.ledger.chain import GENESIS, checked


@dataclass
class Chronicle:
    """A ring in which nothing happened to a node is left out of what is told of it, unless it is the node's last."""

    workspace: Workspace
    rings: list[Ring]  # oldest first
    statuses: dict[str, Status]  # by ring
    lineages: dict[str, Lineage]  # of every node that one of the rings had

    @property
    def title(self) -> str:
        return Path(self.rings[-1].project.root).name or "jevctl"

    @property
    def status(self) -> Status:
        return self.statuses[self.rings[-1].name]

    def last_ring_of(self, node: str) -> Ring:
        return next(ring for ring in reversed(self.rings) if node in self.statuses[ring.name].nodes)


def read_chronicle(workspace: Workspace, ring: str | None = None) -> Chronicle:
    was_controlled = has_controller(workspace)  # it may seal the ring, and leave, while that is being read
    deque(checked(workspace.ledger.records(), GENESIS), maxlen=0)  # all of it, since quota is spent in every fork
    history, rings, statuses = History(workspace), list[Ring](), dict[str, Status]()
    chapters: defaultdict[str, list[Chapter]] = defaultdict(list)
    read = (
        (each, status_of(workspace, each, was_controlled or has_controller(workspace)))
        for each in history.back_from(ring)
    )
    for pair, earlier in pairwise(chain(read, [None])):
        assert pair
        own, status = pair
        alike = _alike(*pair, *earlier) if earlier else set()
        nodes = {name: node for name, node in status.nodes.items() if name not in alike or name not in chapters}
        for name, node in nodes.items():
            chapters[name].append(chapter_of(own, name, Standing(node.state, node.reason)))
        rings.append(narrowed(own, nodes) if rings else own)
        statuses[own.name] = replace(status, nodes=nodes, leaderboard=[]) if statuses else status
    rings.reverse()
    names = dict.fromkeys(name for each in rings for name in statuses[each.name].nodes)
    spent = history.spent(rings[-1].lock.chain)
    lineages = {name: lineage_of(name, chapters[name][::-1], spent[name]) for name in names}
    return Chronicle(workspace, rings, dict(reversed(statuses.items())), lineages)


def _alike(ring: Ring, status: Status, earlier: Ring, earlier_status: Status) -> set[str]:
    """The nodes to which nothing happened in `ring`."""
    project, before = ring.project, earlier.project
    if any(getattr(project, part) != getattr(before, part) for part in ("views", "scorer", "selection", "sandbox")):
        return set()
    busy = {ring.candidate, project.selection.baseline, *ring.lock.restarts, *(each.node for each in ring.landed)}

    def outcome(status: Status, name: str) -> object:
        node = status.nodes[name]
        return node.state, node.weights, node.checkpoint, node.score

    return {
        name
        for name, node in project.nodes.items()
        if name not in busy
        and node == before.nodes.get(name)
        and outcome(status, name) == outcome(earlier_status, name)
        if not jobs_of(ring, name)
    }
