"""A ring records only how it differs from the one that it follows. Else a chain would grow as rings times nodes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import takewhile
from operator import eq, or_
from typing import TypeVar

from msgspec.structs import replace

from jevctl.controller.core import events as ev
from jevctl.controller.core.keys import canonical
from jevctl.controller.core.lock import Lock
from jevctl.controller.core.tasks import Output

Abridged = ev.RingLocked | ev.OutputsReused | ev.RingSettled
_Value = TypeVar("_Value")


@dataclass
class Account:
    """What a ring's abridged events say, in full."""

    lock: Lock | None = None
    reuses: list[dict[str, Output]] = field(default_factory=list)
    closing: dict[str, ev.Standing] = field(default_factory=dict)  # also of nodes that only earlier rings had
    visits: dict[str, int] = field(default_factory=dict)

    def take(self, event: Abridged, earlier: "Account") -> None:
        match event:
            case ev.RingLocked():
                self.lock = _whole_lock(event.lock, earlier.lock) if earlier.lock else event.lock
            case ev.OutputsReused():
                outputs = earlier.reused_in(event.like) | event.outputs
                for key in event.without:
                    del outputs[key]
                self.reuses.append(outputs)
            case ev.RingSettled():
                self.closing, self.visits = earlier.closing | event.nodes, earlier.visits | event.visits

    def reused_in(self, batches: Iterable[int]) -> dict[str, Output]:
        return reduce(or_, map(self.reuses.__getitem__, batches), {})

    def abridged_lock(self, lock: Lock) -> Lock:
        """Of a ring that follows this one; so too the next two."""
        if self.lock is None:
            return lock
        new, old = lock.project, self.lock.project
        shared = len(list(takewhile(bool, map(eq, new.order, old.order))))
        nodes, grown = changed(new.nodes, old.nodes), changed(new.grown, old.grown)
        project = replace(new, order=new.order[shared:], nodes=nodes, grown=grown)
        return replace(lock, project=project, shared=shared, carried=changed(lock.carried, self.lock.carried))

    def abridged_reuse(self, ring: str, outputs: dict[str, Output]) -> ev.OutputsReused:
        """Rings take outputs in much the same batches: weights, then their predictions, then their scores."""
        # An output takes about four times the room of a key that has to be left out.
        like = tuple(at for at, each in enumerate(self.reuses) if 5 * len(outputs.keys() & each.keys()) > len(each))
        old = self.reused_in(like)
        return ev.OutputsReused(ring, changed(outputs, old), like, tuple(sorted(old.keys() - outputs.keys())))

    def abridged_settlement(self, whole: ev.RingSettled) -> ev.RingSettled:
        visits = dict.fromkeys(self.visits, 0) | whole.visits
        return replace(whole, nodes=changed(whole.nodes, self.closing), visits=changed(visits, self.visits))


def changed(new: Mapping[str, _Value], old: Mapping[str, _Value]) -> dict[str, _Value]:
    """By their bytes, since Python takes 1, 1.0 and True for equal."""
    return {
        name: value
        for name, value in new.items()
        if (known := old.get(name)) is not value and canonical(known) != canonical(value)
    }


def account_of(name: str | None, abridged: Mapping[str, Sequence[Abridged]]) -> Account:
    """From the abridged events of that ring, and of those that it was continued from."""
    account = Account()
    for each in leading_to(name, {ring: lock_of(events).follows for ring, events in abridged.items()}):
        earlier, account = account, Account()
        for event in abridged[each]:
            account.take(event, earlier)
    return account


def lock_of(events: Sequence[Abridged]) -> Lock:
    assert isinstance(events[0], ev.RingLocked)
    return events[0].lock


def is_complete(events: Sequence[Abridged]) -> bool:
    """Of a sealed ring."""
    return isinstance(settled := events[-1], ev.RingSettled) and len(events) == settled.reuses + 2


def leading_to(last: str | None, follows: Mapping[str, str | None]) -> list[str]:
    """A ring and those that it was continued from, oldest first."""
    names = []
    while last:
        names.append(last)
        last = follows[last]
    return names[::-1]


def _whole_lock(lock: Lock, earlier: Lock) -> Lock:
    new, old = lock.project, earlier.project
    order, nodes = old.order[: lock.shared] + new.order, old.nodes | new.nodes
    if len(nodes) > len(order):
        nodes = {name: nodes[name] for name in order}
    project = replace(new, order=order, nodes=nodes, grown=old.grown | new.grown)
    return replace(lock, project=project, shared=0, carried=earlier.carried | lock.carried)
