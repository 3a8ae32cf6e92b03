"""One history, read once, so that all parts of a page or an export agree even while its ring runs."""

from dataclasses import dataclass
from pathlib import Path

from jevctl.controller.core.policies.screening import assess
from jevctl.controller.core.state import Ring
from jevctl.controller.history import History, Replay, leading_to
from jevctl.controller.lineage import Lineage, lineage_of
from jevctl.controller.ownership import has_controller
from jevctl.controller.status import Status, status_of
from jevctl.controller.workspace import Workspace


@dataclass
class Chronicle:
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
        return next(ring for ring in reversed(self.rings) if node in ring.project.nodes)


def read_chronicle(workspace: Workspace, ring: str | None = None) -> Chronicle:
    was_controlled = has_controller(workspace)  # it may seal the ring, and leave, while that is being read
    last, replay = History(workspace).ring(ring), Replay(workspace)
    replay.catch_up()
    every, spent = replay.state.rings, replay.state.spent
    rings = leading_to(every[last.name], every.__getitem__)
    controlled = was_controlled or has_controller(workspace)
    boards = {each.name: assess(each) for each in rings}
    lineages = {
        name: lineage_of(name, [r for r in rings if name in r.project.nodes], boards, spent[last.lock.chain, name])
        for name in dict.fromkeys(name for each in rings for name in each.project.order)
    }
    return Chronicle(workspace, rings, {each.name: status_of(workspace, each, controlled) for each in rings}, lineages)
