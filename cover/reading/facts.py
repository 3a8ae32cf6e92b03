"""A fact is a condition on fields that some words of the text stand for."""

from dataclasses import dataclass, field

from jevctl.cover.reading.pieces import Clause, Piece
from jevctl.cover.reading.profiles import Profile, Weights, weighed
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Word


@dataclass(eq=False)
class Fact:
    kind: str  # bound, flag, value, tool or form
    source: str  # CEL
    at: Word
    fields: list[Profile]
    words: list[Word] = field(default_factory=list)  # that it accounts for, beside those that its fields know
    anchor: list[Word] = field(default_factory=list)  # the event from which a period is counted
    term: str = ""  # what a bound limits
    presumes: str = ""  # CEL; the text says nothing of other records, such as a reply before its request


@dataclass(frozen=True)
class Place:
    statement: Statement
    clause: Clause
    piece: Piece

    def before(self, word: Word) -> list[Word]:
        return self.piece.words[: self.piece.words.index(word)]

    def after(self, word: Word) -> list[Word]:
        return self.piece.words[self.piece.words.index(word) + 1 :]

    def onwards(self, word: Word) -> list[Word]:
        """The rest of its phrase, which goes on through "loss or theft" but not into another measure."""
        words = self.after(word)
        for piece in self.clause.pieces[self.clause.pieces.index(self.piece) + 1 :]:
            if piece.joint != "or" or any(each.tag in ("measure", "than") for each in piece.words):
                break
            words = words + piece.words
        return words

    @property
    def earlier(self) -> list[Word]:
        """The words of its clause's earlier pieces."""
        return self.clause.words[: self.clause.words.index(self.piece.words[0])]

    @property
    def subject(self) -> list[Word]:
        """What its clause speaks of."""
        if self.clause.role == "duty":
            return [word for clause in self.statement.having("subject") for word in clause.words]
        first = self.clause.pieces[0].words
        return first[: next((at for at, word in enumerate(first) if word.tag in ("is", "measure", "than")), None)]

    @property
    def verbs(self) -> list[Word]:
        """What a duty demands: the first word of its first piece, and any that "or" offers for it."""
        verbs: list[Word] = []
        for piece in self.clause.pieces if self.clause.role == "duty" else ():
            words = [word for word in piece.words if word.tag not in ("filler", "is", "not") and not word.is_adverb]
            if words and words[0].tag in CONTENT:
                verbs.append(words[0])
            if verbs and len(words) != 1:
                break
        return verbs

    def surroundings(self, word: Word) -> Weights:
        """The nearer a word stands, the more it says about what is measured."""
        return weighed(
            (self.statement.words, 0.05),
            (self.statement.duty.words if self.clause.role == "subject" else (), 0.4),
            (self.statement.antecedent, 0.5),
            (self.earlier, 0.3),
            (self.after(word), 0.6),
            (self.subject, 1.0),
            (self.verbs, 1.0),
            (self.before(word), 1.5),
        )


def places_of(statement: Statement) -> list[Place]:
    clauses = [clause for clause in statement.clauses if clause.role != "aside"]
    return [Place(statement, clause, piece) for clause in clauses for piece in clause.pieces]


def leading(words: list[Word]) -> list[Word]:
    """The noun that begins them."""
    words = words[next((at for at, word in enumerate(words) if word.tag != "the"), 0) :]
    return words[: next((at for at, word in enumerate(words) if word.tag not in CONTENT), None)]
