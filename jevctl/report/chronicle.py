"""One history, read once, so that all parts of a page or an export agree even while its ring runs."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

from jevctl.controller.core.lock import Project
from jevctl.controller.core.narrowing import narrowed
from jevctl.controller.core.state import Ring
from jevctl.controller.history import History
from jevctl.controller.lineage import Chapter, Lineage, chapter_of, jobs_of, lineage_of
from jevctl.controller.ownership import has_controller
from jevctl.controller.status import NodeStatus, Status, node_statuses, status_of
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
    outcomes: dict[str, object] = {}
    before = None
    for own, following in pairwise(chain(history.up_to(ring), [None])):
        assert own
        controlled = was_controlled or has_controller(workspace)
        names = _eventful(workspace, own, before, following, outcomes) if following else None
        statuses[own.name] = status = status_of(workspace, own, controlled, names)
        for name, node in status.nodes.items():
            chapters[name].append(chapter_of(own, name, node))
            outcomes[name] = _outcome(node)
        rings.append(narrowed(own, status.nodes) if following else own)
        before = own.project
    spent = history.spent(rings[-1].lock.chain)
    lineages = {name: lineage_of(name, own_chapters, spent[name]) for name, own_chapters in chapters.items()}
    return Chronicle(workspace, rings, statuses, lineages)


def _eventful(
    workspace: Workspace, ring: Ring, before: Project | None, following: Ring, outcomes: Mapping[str, object]
) -> list[str]:
    """The nodes to which something happened in `ring`, or that end with it."""
    project, lock, parts = ring.project, ring.locked.lock, ("views", "scorer", "selection", "sandbox")
    if before is None or any(getattr(project, part) != getattr(before, part) for part in parts):
        return list(project.order)
    assert ring.settled
    found = {ring.candidate, project.selection.baseline, *lock.restarts, *(each.node for each in ring.landed)}
    found |= project.nodes.keys() - following.project.nodes.keys()
    # Whatever else changed is in an abridged event, but for a job that failed again under a twin's name.
    touched = {*ring.jobs_by_node, *lock.project.nodes, *ring.settled.nodes, *following.locked.lock.carried}
    touched |= {name for name, each in ring.account.closing.items() if each.state not in ("done", "duplicate")}
    for name, node in node_statuses(workspace, ring, touched & project.nodes.keys()).items():
        if jobs_of(ring, name) or project.nodes[name] != before.nodes.get(name) or _outcome(node) != outcomes.get(name):
            found.add(name)
    return list(filter(found.__contains__, project.order))


def _outcome(node: NodeStatus) -> object:
    return node.state, node.weights, node.checkpoint, node.score
