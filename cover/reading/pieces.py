"""A clause as the pieces between its commas and conjunctions."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jevctl.cover.reading.words import Word, spoken

if TYPE_CHECKING:
    from jevctl.cover.reading.facts import Fact

LOOSE, PLAIN, TIGHT = range(3)  # ", or" parts more than "or", which parts more than the "or" of "the lesser of"


class Unreadable(Exception):
    def __init__(self, why: str, words: list[Word]) -> None:
        super().__init__(f'{why}: "{spoken(words)}"' if words else why)


@dataclass(eq=False)
class Piece:
    words: list[Word]
    joint: str = ""  # to the piece before it: and, or, or a comma
    level: int = PLAIN
    facts: list["Fact"] = field(default_factory=list)
    unknown: bool = False  # only a judge can say whether it holds
    overrides: bool = False  # it stood in brackets, after the limit that it replaces


@dataclass(eq=False)
class Clause:
    role: str  # heading, scope, subject, duty, or the tag of the word that opened it
    pieces: list[Piece]
    opener: str = ""
    opened_with_only: bool = False
    follows_verb: bool = False

    @property
    def words(self) -> list[Word]:
        return [word for piece in self.pieces for word in piece.words]

    @property
    def facts(self) -> list["Fact"]:
        return [fact for piece in self.pieces for fact in piece.facts]

    def glue(self, piece: Piece) -> None:
        """Makes it part of the piece before it."""
        before = self.pieces[self.pieces.index(piece) - 1]
        before.words += piece.words
        before.facts += piece.facts
        self.pieces.remove(piece)

    def take(self, tag: str, anywhere: bool = False) -> Word | None:
        """Removes the first word, fillers apart, if it has this tag."""
        words = self.pieces[0].words if self.pieces else []
        first = next(
            (word for word in words if (word.tag == tag if anywhere else word.tag not in ("filler", "is"))), None
        )
        if not (first and first.tag == tag):
            return None
        words.remove(first)
        self.pieces[:] = [piece for piece in self.pieces if piece.words]
        self.opened_with_only |= tag == "only"
        return first


def clause_of(role: str, words: list[Word], opener: str = "") -> Clause:
    pieces = [Piece([])]
    for word in words:
        if word.tag not in (",", "and", "or", "/"):
            pieces[-1].words.append(word)
        elif pieces[-1].words:
            pieces.append(Piece([], "or" if word.tag == "/" else word.tag, LOOSE if word.tag == "," else PLAIN))
        elif word.tag != ",":
            pieces[-1].joint = word.tag
    pieces = [each for piece in pieces if piece.words for each in _with_overrides(piece)]
    _resolve_extremes(pieces)
    return Clause(role, pieces, opener)


def _with_overrides(piece: Piece) -> list[Piece]:
    """ "25 months (12 months for business credit)" is read as "25 months, or 12 months for business credit"."""
    pieces = [piece]
    for word in piece.words:
        if word.aside and word.aside[0].tag == "measure" and any(each.tag == "measure" for each in piece.words):
            cut = next((at for at, each in enumerate(word.aside) if each.tag == ","), len(word.aside))
            pieces.append(Piece(word.aside[:cut], "or", TIGHT, overrides=True))
            word.aside = word.aside[cut + 1 :]
    return pieces


def _resolve_extremes(pieces: list[Piece]) -> None:
    """ "At most the lesser of A or B" is "at most A and at most B"."""
    for at, piece in enumerate(list(pieces)):
        for word in list(piece.words):
            if word.tag in ("least", "most"):
                later = [each for each in pieces[at + 1 :] if each.joint in ("and", "or")]
                _pair(pieces[: at + 1], later[0] if later else None, word, piece)
            elif word.tag.startswith("whichever"):
                choices = [n for n in range(1, at + 1) if pieces[n].joint == "or"]
                numbered = [n for n in choices if pieces[n].words[0].tag in ("measure", "the", "if")]
                second = (numbered or choices or [0])[-1]
                first = max((n for n in range(second) if _comparator([pieces[n]])), default=at)
                _pair(pieces[: first + 1], pieces[second] if second else None, word, piece)
    pieces[:] = [piece for piece in pieces if piece.words]


def _comparator(pieces: list[Piece]) -> Word | None:
    compared = [word for piece in pieces for word in piece.words if word.op and word.tag != "or more"]
    return compared[-1] if compared else None


def _pair(so_far: list[Piece], second: Piece | None, extreme: Word, holder: Piece) -> None:
    first, comparator = so_far[-1], _comparator(so_far)
    if not (second and comparator and comparator.op[0] in "<>"):
        raise Unreadable("it chooses between things that it does not compare", [extreme])
    holder.words.remove(extreme)
    both = extreme.tag.endswith("least") == (comparator.op[0] == "<")
    second.joint, second.level = "and" if both else "or", TIGHT
    for piece in first, second:
        measure = next((word for word in piece.words if word.tag == "measure"), None)
        if measure and (piece is first or measure in piece.words[:2] or piece.words[0].tag == "if"):
            measure.op = measure.op or comparator.op
            if comparator.tag != "measure" and comparator in piece.words:
                piece.words.remove(comparator)
        elif piece is second:
            piece.words.insert(0, Word(comparator.text, "than", op=comparator.op))
