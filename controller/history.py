"""Reading rings from the ledger, as few of them as the question needs."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from itertools import pairwise

import msgspec

from jevctl.controller.core import events as ev
from jevctl.controller.core.fold import apply
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tallies import summaries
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

    def catch_up(self, before_seq: int = 2**62) -> State:
        deque(self.events(before_seq), maxlen=0)
        return self.state

    def events(self, before_seq: int = 2**62) -> Iterator[ev.Event]:
        """Each comes once it is applied."""
        records = self._ledger.records(self.head.seq if self.head else self._after_seq, before_seq)
        for record in checked(records, self.head):
            event, latest = ev.decode(record.type, record.data), self.state.latest
            if not isinstance(event, ev.RingLocked) and (latest is None or event.ring != latest.name):
                raise _incomplete(event.ring)
            apply(self.state, event)
            self.head = record.head
            yield event

    def rings(self) -> Iterator[Ring]:
        """Each comes once its last event is applied, and is not kept."""
        ring = self.state.latest
        for _ in self.events():
            if ring and ring is not self.state.latest:
                yield ring
            ring = self.state.latest
        if ring:
            yield ring


class History:
    """The rings as they were when this was made, whatever is locked meanwhile."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Before the ledger is read, which then must hold all of these.
        self._sealed = {file.parent.name for file in workspace.path.glob("r[0-9]*/stop.json")}
        end = workspace.ledger.length() + 1
        starts = [seq for seq in workspace.ledger.positions(ev.type_name(ev.RingLocked)) if seq < end]
        bounds = pairwise([*starts, end])
        self._spans = {f"r{number}": span for number, span in enumerate(bounds, start=1)}

    def name(self, name: str | None = None) -> str:
        """By default the latest ring's."""
        if not self._spans and self._sealed:
            raise _incomplete(min(self._sealed))
        if not self._spans:
            raise UsageError(f"no ring has been locked in {self._workspace.path}", "Run `jevctl start --lock`.")
        if name is None or name == "last":
            return f"r{len(self._spans)}"
        if name not in self._spans:
            raise UsageError(f"there is no ring {name}", f"The latest is r{len(self._spans)}.")
        return name

    def span(self, name: str | None = None) -> tuple[int, int]:
        """A ring's first event, and the first one after its last."""
        return self._spans[self.name(name)]

    def ring(self, name: str | None = None) -> Ring:
        first, end = self.span(name := self.name(name))
        ring = Replay(self._workspace, first - 1).catch_up(end).latest
        if ring is None or ring.name != name or (ring.name in self._sealed and not ring.settled):
            raise _incomplete(name)
        if lost := self._sealed - self._spans.keys():
            raise _incomplete(min(lost))
        return ring

    def spent(self, chain: str) -> Counter[str]:
        """Of each node's quota, in every fork of a chain."""
        ledger = self._workspace.ledger
        # Only the whole fold knows the forks that are elsewhere.
        if ledger.positions(ev.type_name(ev.SnapshotImported)):
            spent = Replay(self._workspace).catch_up().spent
            return Counter({node: count for (own, node), count in spent.items() if own == chain})
        records = ledger.of_type(ev.type_name(ev.QueryAdmitted))
        queries = (msgspec.json.decode(record.data, type=ev.QueryAdmitted) for record in records)
        return Counter(query.node for query in queries if query.charged and query.chain == chain)

    def back_from(self, name: str | None = None) -> Iterator[Ring]:
        """A ring and those that it was continued from, newest first."""
        yield (ring := self.ring(name))
        while ring.lock.follows:
            yield (ring := self.ring(ring.lock.follows))

    def of_node(self, node: str, ring: str | None = None) -> Iterator[Ring]:
        """The rings of a history that had it, newest first."""
        for number, each in enumerate(self.back_from(ring)):
            if not number and node not in (known := {*each.project.nodes, *each.lock.carried}):
                hint = suggest(node, known) + " For a node of another chain, pass --ring." * (len(self._spans) > 1)
                raise UsageError(f"there is no node {node} in the history of {each.name}", hint)
            if node in each.project.nodes:
                yield each
            if node not in each.lock.carried:  # which names every node of the rings before
                return


def leading_to(last: str, follows: Mapping[str, str | None]) -> list[str]:
    """A ring and those that it was continued from, oldest first."""
    names = [last]
    while earlier := follows[names[-1]]:
        names.append(earlier)
    return names[::-1]


def history_of(state: State, snapshot: str) -> list[str]:
    return leading_to(ring_of_snapshot(state, snapshot), {name: s.follows for name, s in summaries(state).items()})


def _incomplete(ring: str) -> IntegrityError:
    return IntegrityError(f"the ledger is damaged: events of {ring} are missing", "`jevctl verify` tells more.")


def ring_of_snapshot(state: State, name: str) -> str:
    """`name` is a snapshot's hash, a unique prefix of it, a ring's name, or `last`."""
    sealed = {ring: each.snapshot for ring, each in summaries(state).items() if each.snapshot}
    if not sealed:
        raise UsageError(
            "this workspace has no snapshot yet", "A ring leaves one when it seals: `jevctl start --lock`."
        )
    if name == "last":
        return [*sealed][-1]
    prefix = name.lower() if len(name) >= _SHORTEST_PREFIX else "-"
    found = [ring for ring, snapshot in sealed.items() if ring == name or snapshot.startswith(prefix)]
    if len(found) > 1:
        raise UsageError(f"{name} begins the snapshots of {', '.join(found)}", "Give more of the hash.")
    if not found:
        raise UsageError(
            f"there is no snapshot {name}",
            f"Give `last`, a sealed ring (r1 to {[*sealed][-1]}), or at least {_SHORTEST_PREFIX} digits of its hash.",
        )
    return found[0]
