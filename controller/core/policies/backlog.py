"""What the search wants of all of its nodes, in the order in which it should be done."""

from collections.abc import Callable, Iterator
from itertools import chain

from jevctl.controller.core.policies.screening import Screening, assess, own_wants
from jevctl.controller.core.state import Ring
from jevctl.controller.core.tasks import Training
from jevctl.controller.core.wants import Want, fate, faulty
from jevctl.controller.core.watch import Watch


class Backlog:
    def __init__(self, ring: Ring) -> None:
        self._ring, self._watch = ring, Watch(ring)
        self._by_urgency: list[dict[str, list[Want]]] = [{}, {}, {}, {}]  # each with all nodes, in their order
        self._unsifted: dict[str, list[Want]] = {}

    def __iter__(self) -> Iterator[Want]:
        return chain(
            self._baselines(), *(chain.from_iterable(filter(None, each.values())) for each in self._by_urgency)
        )

    def sift(self, is_reusable: Callable[[Want], bool]) -> list[Want]:
        """A want that is not reusable now never will be, so it is looked at once."""
        sifted = ((name, list(filter(is_reusable, wants))) for name, wants in self._unsifted.items())
        self._unsifted = {name: wants for name, wants in sifted if wants}
        return [*filter(is_reusable, self._baselines()), *chain.from_iterable(self._unsifted.values())]

    def catch_up(self) -> "Backlog":
        ring, board = self._ring, assess(self._ring)
        new = ring.project.order[len(self._by_urgency[0]) :]
        for name in dict.fromkeys([*new, *sorted(self._watch.woken() | ring.kept(Screening).take_revised())]):
            self._watch.expect(name, wants := own_wants(ring, board, name))
            wants = [] if faulty(ring, wants) else [want for want in wants if fate(ring, want) == "open"]
            self._unsifted[name] = wants
            for urgency, by_node in enumerate(self._by_urgency):
                by_node[name] = [want for want in wants if self._urgency(want) == urgency]
        return self

    def _baselines(self) -> list[Want]:
        """They come first, until it is screened."""
        entry = self._ring.kept(Screening).board.get(self._ring.project.selection.baseline or "")
        return entry.wants if entry and not entry.promotion else []

    def _urgency(self, want: Want) -> int:
        """Samples first, which are short and tell the reserve what it needs."""
        if isinstance(want.task, Training):  # begun work first, so that `max_nodes` never strands it
            return 2 if self._ring.work[want.task.key].inherited else 3
        return int(want.purpose == "promotion")
