"""Looking again only at the nodes that something has happened to, so that a step costs little in a large ring."""

from collections import defaultdict
from collections.abc import Iterable

from jevctl.controller.core.state import Ring
from jevctl.controller.core.wants import Want


class Watch:
    def __init__(self, ring: Ring) -> None:
        self._news, self._read = ring.news, len(ring.news)
        self._waiting: defaultdict[str, set[str]] = defaultdict(set)

    def expect(self, name: str, wants: Iterable[Want]) -> None:
        """Wake the node once it grows, or something becomes of one of these."""
        for subject in (name, *(want.task.key for want in wants)):
            self._waiting[subject].add(name)

    def woken(self) -> set[str]:
        news, self._read = self._news[self._read :], len(self._news)
        return {name for subject in news for name in self._waiting.pop(subject, ())}
