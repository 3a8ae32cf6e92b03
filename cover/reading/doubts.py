"""Which words the facts leave over, and which of those can never be passed over."""

from jevctl.cover.reading.facts import Fact
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.pieces import Piece
from jevctl.cover.reading.profiles import Profile
from jevctl.cover.reading.vocabulary import HINDERING, WEIGHTY
from jevctl.cover.reading.words import CONTENT, Word, sense_of

VERBS = ("is", "must", "may", "needs", "excused", "banned")
GRAMMAR = ("the", "filler", "link", "cites", "ref", "that", "per", "not", "if", "aside", "item", "before", "after")
JOINTS = ("and", "or", ",", ";", ":", ".", "(", ")", "/", "to")

_HINDERING = set(map(sense_of, HINDERING))


class Leftovers:
    def __init__(self, facts: list[Fact], used: list[Profile]) -> None:
        self.used = used
        self.taken = {word for fact in facts for word in fact.words}
        self.anchored = {word for fact in facts for word in fact.anchor}
        described = [word for field in used for word in field.description]
        self._described = {word.lower for word in described}
        self._quantities = {(word.number, word.unit) for word in (*self.taken, *described)}

    def is_known(self, word: Word) -> bool:
        return word in self.taken or any(field.knows(word) for field in self.used)

    def strays(self, words: list[Word]) -> list[Word]:
        """Words with a meaning, of which no field that is used knows."""
        return [word for word in words if word.tag in ("word", "vague") and not self.is_known(word)]

    def doubts(self, words: list[Word]) -> list[Word]:
        """Numbers, comparators, vague terms and the like, that no fact accounts for."""
        return [
            word for at, word in enumerate(words) if word not in self.taken and self._is_doubt(word, words[at + 1 :])
        ]

    def loose_negations(self, piece: Piece) -> list[Word]:
        """Those after its last fact, which therefore deny none."""
        last = max(piece.words.index(fact.at) for fact in piece.facts)
        loose = [word for word in piece.words[last:] if word.tag == "not" and word not in self.anchored]
        return [] if any("not" in field.tags for field in self.used) else loose

    def _is_doubt(self, word: Word, following: list[Word]) -> bool:
        if word.tag == "measure":  # it may only recall one: "the 60-day period"
            recalls = (word.number, word.unit) in self._quantities
            return not (
                recalls and (not word.op or word in self.anchored or word.lower in self._described or word.op in "<==")
            )
        if word.lower == "same":
            return not (following and self.is_known(following[0]) and following[1:2] and following[1].tag != "as")
        if word.tag == "vague" or word.lower in WEIGHTY or word.sense in _HINDERING or word.family in TIMES:
            return not (self.is_known(word) or (word.lower == "day" and word in self.anchored))
        return word.tag not in (*CONTENT, *VERBS, *GRAMMAR, *JOINTS, "unit") and word.lower not in self._described
