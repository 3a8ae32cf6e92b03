"""An anchor is a condition on a record, and the place in the text that states it."""

from dataclasses import dataclass, field

from jevctl.cover.reading.glosses import Gloss
from jevctl.cover.reading.logic import Truth
from jevctl.cover.reading.words import Word, has


@dataclass(eq=False)
class Anchor:
    kind: str  # flag, value, form, inclusion, bound, or period: a bound on time
    source: str  # CEL
    key: Word
    glosses: list[Gloss]
    words: list[Word] = field(default_factory=list)  # others that it accounts for
    op: str = ""
    subject: str = ""  # what a bound limits, or what holds a value
    value: str = ""
    possibly: str = ""  # CEL: where it may hold, if the text leaves some records open
    negated: bool = False

    def knows(self, word: Word) -> bool:
        return any(word.sense in gloss.known for gloss in self.glosses)

    @property
    def at(self) -> int:
        return self.key.at

    @property
    def names(self) -> frozenset[str]:
        return frozenset(gloss.name for gloss in self.glosses)

    @property
    def names_tool(self) -> bool:
        return self.kind == "value" and self.glosses[0].is_tool

    @property
    def is_bound(self) -> bool:
        return self.kind in ("bound", "period")

    @property
    def recurs(self) -> bool:
        """It is a time of day, or some days of the week."""
        return self.key.tag == "clock" or self.op == "on"

    @property
    def is_denied(self) -> bool:
        return self.negated or has(self.words, "not")

    @property
    def truth(self) -> Truth:
        stated = Truth(self.source, self.possibly or self.source)
        return ~stated if self.negated else stated
