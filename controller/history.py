"""Reading rings from the ledger, as few of them as the question needs."""

from collections.abc import Callable
from functools import cached_property

import msgspec

from jevctl.controller.core import events as ev
from jevctl.controller.core.fold import apply
from jevctl.controller.core.state import Ring, State
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError, UsageError, suggest
from jevctl.ledger.chain import GENESIS, Head, checked

_SHORTEST_PREFIX = 4


class Replay:
    """A fold over the ledger that can catch up as the ledger grows."""

    def __init__(self, workspace: Workspace, after_seq: int = 0) -> None:
        self.state = State()
        self.head: Head | None = None if after_seq else GENESIS
        self._ledger = workspace.ledger
        self._after_seq = after_seq

    def catch_up(self, before_seq: int = 2**62) -> list[ev.Event]:
        records = self._ledger.records(self.head.seq if self.head else self._after_seq, before_seq)
        events, last = [], None
        for last in checked(records, self.head):
            events.append(ev.decode(last.type, last.data))
            if not isinstance(events[-1], ev.RingLocked) and events[-1].ring not in self.state.rings:
                raise _incomplete(events[-1].ring)
            apply(self.state, events[-1])
        if last:
            self.head = last.head
        return events


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Before the ledger is read, which then must hold all of these.
        self._sealed = {file.parent.name for file in workspace.path.glob("r[0-9]*/stop.json")}
        starts = workspace.ledger.positions(ev.type_name(ev.RingLocked))
        bounds = zip(starts, [*starts[1:], 2**62], strict=False)
        self._spans = {f"r{number}": span for number, span in enumerate(bounds, start=1)}

    def span(self, name: str | None = None) -> tuple[int, int]:
        """A ring's first event, and the first one after its last. By default the latest ring's."""
        if not self._spans and self._sealed:
            raise _incomplete(min(self._sealed))
        if not self._spans:
            raise UsageError(f"no ring has been locked in {self._workspace.path}", "Run `jevctl start --lock`.")
        if name in (None, "last"):
            name = f"r{len(self._spans)}"
        if name not in self._spans:
            raise UsageError(f"there is no ring {name}", f"The latest is r{len(self._spans)}.")
        return self._spans[name]

    def ring(self, name: str | None = None) -> Ring:
        name = f"r{len(self._spans)}" if name in (None, "last") else name
        first, end = self.span(name)
        replay = Replay(self._workspace, first - 1)
        replay.catch_up(end)
        ring = replay.state.rings.get(str(name))
        if ring is None or (ring.name in self._sealed and not ring.settled):
            raise _incomplete(str(name))
        if lost := self._sealed - self._spans.keys():
            raise _incomplete(min(lost))
        return ring

    def spent(self, chain: str, node: str) -> int:
        """Of a node's quota, in every fork of its chain."""
        if self._with_imports:
            return self._with_imports.spent[chain, node]
        records = self._workspace.ledger.of_type(ev.type_name(ev.QueryAdmitted))
        queries = (msgspec.json.decode(record.data, type=ev.QueryAdmitted) for record in records)
        return sum(query.charged for query in queries if (query.chain, query.node) == (chain, node))

    @cached_property
    def _with_imports(self) -> State | None:
        """The whole fold, if anything was imported: only that knows the forks that are elsewhere."""
        if not self._workspace.ledger.positions(ev.type_name(ev.SnapshotImported)):
            return None
        replay = Replay(self._workspace)
        replay.catch_up()
        return replay.state

    def of_node(self, node: str, ring: str | None = None) -> list[Ring]:
        rings = leading_to(self.ring(ring), self.ring)
        if had := [each for each in rings if node in each.project.nodes]:
            return had
        known = {name for each in rings for name in each.project.nodes}
        hint = suggest(node, known)
        if len(rings) < len(self._spans):
            hint += " For a node of another chain, pass --ring."
        raise UsageError(f"there is no node {node} in the history of {rings[-1].name}", hint)


def leading_to(last: Ring, ring_called: Callable[[str], Ring]) -> list[Ring]:
    """A ring and those that it was continued from, oldest first."""
    rings = [last]
    while follows := rings[-1].lock.follows:
        rings.append(ring_called(follows))
    return rings[::-1]


def _incomplete(ring: str) -> IntegrityError:
    return IntegrityError(f"the ledger is damaged: events of {ring} are missing", "`jevctl verify` tells more.")


def ring_of_snapshot(state: State, name: str) -> Ring:
    """`name` is a snapshot's hash, a unique prefix of it, a ring's name, or `last`."""
    sealed = [ring for ring in state.rings.values() if ring.settled]
    if not sealed:
        raise UsageError(
            "this workspace has no snapshot yet", "A ring leaves one when it seals: `jevctl start --lock`."
        )
    if name == "last":
        return sealed[-1]
    prefix = name.lower() if len(name) >= _SHORTEST_PREFIX else "-"
    found = [ring for ring in sealed if ring.name == name or str(ring.snapshot).startswith(prefix)]
    if len(found) > 1:
        raise UsageError(f"{name} begins the snapshots of {', '.join(r.name for r in found)}", "Give more of the hash.")
    if not found:
        raise UsageError(
            f"there is no snapshot {name}",
            f"Give `last`, a sealed ring (r1 to {sealed[-1].name}), or at least {_SHORTEST_PREFIX} digits of its hash.",
        )
    return found[0]
