"""A statement as a row of marks, so that a pattern can say whether its shape is one that is known.

a b p    an anchor: a state, a bound, a period        ? o u =   if, only if, unless, if and only if
& | ,    and, or, a comma                             O U       only; until or before a state
! w n    not, without, neither                        e B       either, both
r i      that or who, a finite verb                   l x ( )   a preposition, another word, brackets
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.logic import Truth
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

ANCHOR = "[abp]"

_BY_SPELLING = {"without": "w", "neither": "n", "none": "n", "either": "e", "both": "B", "be": "i"}
_BY_TAG = {"and": "&", "or": "|", "not": "!", "that": "r", "only": "O", "the": "", "filler": ""}
_BY_TAG |= {"if": "?", "only if": "o", "unless": "u", "iff": "=", ",": ",", "(": "(", ")": ")", "is": "i"}
_BY_TAG |= dict.fromkeys(("link", "before", "after", "until"), "l")


class Token(NamedTuple):
    mark: str
    word: Word
    anchor: Anchor | None = None


class Run(NamedTuple):
    """Some tokens in a row."""

    tokens: tuple[Token, ...] = ()

    @property
    def marks(self) -> str:
        return "".join(token.mark for token in self.tokens)

    @property
    def words(self) -> list[Word]:
        return [token.word for token in self.tokens]

    @property
    def anchors(self) -> list[Anchor]:
        return [token.anchor for token in self.tokens if token.anchor]

    @property
    def opening(self) -> Word:
        return first(self.words)

    def part(self, start: int = 0, end: int | None = None) -> "Run":
        return Run(self.tokens[start:end])

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.marks)

    def has(self, marks: str) -> bool:
        return any(token.mark in marks for token in self.tokens)

    def index_of(self, anchor: Anchor) -> int:
        return next(at for at, token in enumerate(self.tokens) if token.anchor is anchor)

    def start_of(self, anchor: Anchor) -> int:
        """Where its lead begins."""
        return max((at + 1 for at in range(self.index_of(anchor)) if self.tokens[at].anchor), default=0)

    def lead(self, anchor: Anchor) -> "Run":
        """What comes before it, and after any other anchor."""
        return self.part(self.start_of(anchor), self.index_of(anchor))

    def spliced(self, start: int, end: int, *tokens: Token) -> "Run":
        return Run((*self.tokens[:start], *tokens, *self.tokens[end:]))

    def reduced(self, start: int, end: int, truth: Truth) -> "Run":
        """These tokens become one anchor, which stands where their first did."""
        head = next(token for token in self.tokens[start:end] if token.anchor)
        anchor = replace(self.part(start, end).anchors[0], source=truth.surely, possibly=truth.possibly, negated=False)
        return self.spliced(start, end, head._replace(anchor=anchor))

    def unclear(self, what: str) -> Unreadable:
        return Unreadable(f"it is not plain {what}", self.words)


def skeleton(statement: Statement) -> Run:
    """Without the words that gave it its mood, those that an anchor has taken, and asides."""
    keys = {anchor.key: anchor for anchor in statement.anchors}
    if len(keys) < len(statement.anchors):
        raise Unreadable("two fields are meant by one word of", statement.words)
    remarks = set(_remarks(statement))
    spent = {*statement.cues, *(word for anchor in statement.anchors for word in anchor.words)}
    for a, b in pairwise(statement.anchors):
        if (
            has(a.words, "not")
            and a.kind == "flag"
            and a.key.clause is b.key.clause
            and has(statement.between(a, b), "or")
        ):
            raise Unreadable(f"it is not plain whether the denial in `{a.glosses[0].name}` also bears on", b.key.piece)
    tokens = []
    for word in (word for word in statement.body if word not in remarks):
        if anchor := keys.get(word):
            tokens.append(Token({"bound": "b", "period": "p"}.get(anchor.kind, "a"), word, anchor))
        elif word.tag == "only" and word in statement.cues:
            tokens.append(Token("O", word))
        elif word not in spent or word.tag in CONTENT:
            mark = "U" if _awaits(statement, word) else _BY_SPELLING.get(word.lower) or _BY_TAG.get(word.tag, "x")
            tokens += [Token(mark, word)] * bool(mark)
    return Run(tuple(tokens))


def _remarks(statement: Statement) -> Iterator[Word]:
    """What stands in brackets, if it holds no anchor."""
    inside: list[Word] = []
    for word in statement.words:
        inside += [word] * word.bracketed
        if word.tag == ")":
            yield from inside if not any(anchor.key in inside for anchor in statement.anchors) else ()
            inside = []


def _awaits(statement: Statement, word: Word) -> bool:
    """ "Until two have signed" names a state. "Until 2 hours before" does not, nor a field's own "before noon"."""
    later = [each for each in statement.anchors if each.at > word.at and each.key.clause is word.clause]
    if word.tag not in ("until", "before") or not later:
        return False
    anchor, key = later[0], later[0].key
    if not anchor.is_bound:
        return not any(w.tag == word.tag and w.next.sense == word.next.sense for w in anchor.glosses[0].core)
    passed = [each for each in word.clause if word.at < each.at < key.at - 1]
    is_state = key.tag == "measure" and key.next.tag != "before" and not has(passed, "link")
    return is_state and (word.tag == "until" or anchor.op in (">", ">="))
