"""Much of a statute is presumed, so it can be misread with no word left over to show it. In return it must be plain."""

from itertools import chain, pairwise

from jevctl.cover.reading.doubts import Doubts
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.names import is_term_of_art
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import OFFICIALS
from jevctl.cover.reading.words import Unreadable, Word, has

_SHORTEST = 12  # words


def is_official(words: list[Word]) -> bool:
    """Whether it is worded as a statute is."""
    words = [word for word in words if word.tag != ","]
    is_legal = any(w.tag == "ref" or w.lower in (*OFFICIALS, "shall") or is_term_of_art(w, words) for w in words)
    return is_legal and len(words) >= _SHORTEST


def refuse_unplain(statements: list[Statement]) -> None:
    for statement in statements:
        doubts = [_implied_demand(statement), _unmeasured_time(statement), _unplain_roles(statement, statements)]
        for why, words in chain(*doubts, _open_questions(statement), _unplain_choices(statement)):
            raise Unreadable(why, words)


def _implied_demand(statement: Statement) -> Doubts:
    """A permission or a statement of fact does not say which of its conditions is the demand."""
    is_implied = statement.modal.tag == "is" or statement.mood == "may"
    if is_implied and not statement.negated and len(statement.anchors) > 1:
        yield 'with no "must" or "shall" it is not plain what is owed in', statement.having("duty")[:8]


def _unplain_roles(statement: Statement, statements: list[Statement]) -> Doubts:
    """Who "shall draw it up" may be what is demanded, and a second statement may only mention what the first asks."""
    earlier = [each.names for one in statements[: statements.index(statement)] for each in one.anchors]
    for anchor in statement.anchors if statement.mood == "must" and not statement.negated else ():
        is_doer = anchor.kind == "value" and anchor.key.role == "subject" and anchor.knows(statement.verb)
        if is_doer or (anchor.kind == "flag" and anchor.key.role == "duty" and anchor.names in earlier):
            yield "this may be a condition or a demand", anchor.key.piece


def _open_questions(statement: Statement) -> Doubts:
    """ "Consider whether it harms those under 18" asks nobody to be under 18."""
    for anchor in (each for each in statement.anchors if each.is_bound):
        if any(word.lower == "whether" and word.at < anchor.at for word in anchor.key.piece):
            yield "this may be only a question", anchor.key.piece


def _unplain_choices(statement: Statement) -> Doubts:
    """ "Open to A or B" may ask that a list hold both, and "or otherwise" adds a case that no presumed word narrows."""
    listed = [each for each in statement.anchors if each.kind == "value" and each.glosses[0].type.startswith("list")]
    for a, b in pairwise(listed):
        if a.names == b.names and a.key.role == "duty" and has(statement.between(a, b), "or"):
            yield f"it is not plain whether `{a.glosses[0].name}` must hold one or all of", [*a.words, *b.words]
    for word in statement.words:
        if word.lower == "applicable" and word.previous.lower in ("where", "as", "if", "when"):
            yield "it is not plain what depends on", [word.previous, word]
    for word in statement.having("if"):
        if word.tag == "or" and word.next.lower == "otherwise":
            yield "it is not plain which further case is meant by", [word, word.next, word.next.next]


def _unmeasured_time(statement: Statement) -> Doubts:
    """ "On the twentieth day" is no qualifier that can be presumed."""
    if not any(each.key.family in TIMES for each in statement.anchors):
        for word in statement.having("duty"):
            if word.tag == "unit" and word.family in TIMES and not statement.knows(word):
                yield "nothing accounts for", [word.previous, word]
