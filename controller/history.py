"""Reading rings from the ledger, as few of them as the question needs."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import pairwise
from typing import cast, get_args

import msgspec

from jevctl.controller.core import events as ev
from jevctl.controller.core.abridging import Abridged, is_complete, leading_to, lock_of
from jevctl.controller.core.fold import apply
from jevctl.controller.core.state import Ring, State
from jevctl.controller.core.tallies import summaries
from jevctl.controller.workspace import Workspace
from jevctl.errors import IntegrityError, UsageError, suggest
from jevctl.ledger.chain import GENESIS, Head, Record, checked

_SHORTEST_PREFIX = 4
_ABRIDGED = [ev.type_name(kind) for kind in get_args(Abridged)]


class Replay:
    """A fold over the ledger that can catch up as the ledger grows."""

    def __init__(self, workspace: Workspace, after_seq: int = 0, state: State | None = None) -> None:
        self.state, self._workspace = state or State(), workspace
        self.head: Head | None = None if after_seq else GENESIS
        self._after_seq = after_seq

    def catch_up(self, before_seq: int = 2**62) -> State:
        deque(self.events(before_seq), maxlen=0)
        return self.state

    def events(self, before_seq: int = 2**62) -> Iterator[ev.Event]:
        """Each comes once it is applied."""
        records = self._workspace.ledger.records(self.head.seq if self.head else self._after_seq, before_seq)
        for record in checked(records, self.head):
            event, latest = _decoded(record), self.state.latest
            if isinstance(event, ev.RingLocked):
                if (follows := event.lock.follows) and follows not in self.state.abridged:  # it began after that ring
                    self.state.abridged |= History(self._workspace).abridged_up_to(follows)
            elif latest is None or event.ring != latest.name:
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
        return self._read(self.name(name), State())

    def up_to(self, name: str | None = None) -> Iterator[Ring]:
        """Those that a ring was continued from, oldest first, and then that ring."""
        state = State(abridged=self.abridged_up_to(self.name(name)))
        return (self._read(each, state) for each in list(state.abridged))

    def of_node(self, node: str, ring: str | None = None) -> Iterator[Ring]:
        """The rings of a history that had it, oldest first."""
        state = State(abridged=self.abridged_up_to(self.name(ring)))
        names = list(state.abridged)
        # A lock carries every node of the rings before it, so the first to carry this one follows its first ring.
        first = next((at for at, name in enumerate(names[1:]) if node in lock_of(state.abridged[name]).carried), -1)
        for name in names[first:]:
            if node in (each := self._read(name, state)).project.nodes:
                yield each
        if node not in (known := {*each.project.nodes, *each.lock.carried}):
            hint = suggest(node, known) + " For a node of another chain, pass --ring." * (len(self._spans) > len(names))
            raise UsageError(f"there is no node {node} in the history of {each.name}", hint)

    def last_with(self, node: str, ring: str | None = None) -> Ring:
        latest = self.ring(ring)
        return latest if node in latest.project.nodes else deque(self.of_node(node, ring), maxlen=1)[0]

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

    def abridged_up_to(self, last: str) -> dict[str, list[Abridged]]:
        """Of that ring's history, oldest first."""
        ledger, found, name = self._workspace.ledger, dict[str, list[Abridged]](), cast(str | None, last)
        while name:
            first, end = self._spans.get(name, (0, 0))
            records = ledger.of_type(*_ABRIDGED, after_seq=first - 1, before_seq=end)
            events = [cast(Abridged, _decoded(record)) for record in records]
            if name in found or not events or events[0].ring != name:
                raise _incomplete(name)
            if (found or name != self.name()) and not is_complete(events):  # only the latest may be unsealed
                raise _incomplete(name)
            found[name], name = events, lock_of(events).follows
        return dict(reversed(found.items()))

    def _read(self, name: str, state: State) -> Ring:
        first, end = self._spans[name]
        ring = Replay(self._workspace, first - 1, state).catch_up(end).latest
        if ring is None or ring.name != name or (ring.name in self._sealed and not ring.settled):
            raise _incomplete(name)
        if lost := self._sealed - self._spans.keys():
            raise _incomplete(min(lost))
        return ring


def history_of(state: State, snapshot: str) -> list[str]:
    return leading_to(ring_of_snapshot(state, snapshot), {name: s.follows for name, s in summaries(state).items()})


def _decoded(record: Record) -> ev.Event:
    try:
        return ev.decode(record.type, record.data)
    except (KeyError, msgspec.DecodeError) as error:
        cause = f"event {record.seq} ({record.type}) is in a form that this jevctl does not read: {error}"
        raise UsageError(cause, "Use the version that wrote it, or a new workspace.") from error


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
