"""A field's description, beside the place in the text that it was taken for."""

from typing import NamedTuple

from jevctl.cover.reading import names
from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.glosses import Gloss
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import Word

_EMPTY = names.ACTORS | names.RANKS | names.MATTERS | names.DIMENSIONS | names.MEASURED
_EMPTY |= names.EFFECTING | names.STATIVE | names.BEING_THERE


class Pair(NamedTuple):
    statement: Statement
    anchor: Anchor
    gloss: Gloss
    said: list[Word]  # the whole text
    presumed: list[Word]

    @property
    def unsaid(self) -> list[Word]:
        """The words of the description that the statement lacks."""
        known = {word.sense for word in self.statement.words if word is not self.statement.modal}
        return [word for word in self.gloss.core if word.sense not in known]

    @property
    def new(self) -> list[Word]:
        """Those that mean something, and that the whole text lacks."""
        known = {word.sense for word in self.said} | _EMPTY
        return [word for word in self.gloss.core if word.tag in ("word", "vague") and word.sense not in known]
