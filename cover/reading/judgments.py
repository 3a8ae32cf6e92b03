"""The parts of a rule that only a judge can settle."""

from collections.abc import Iterator
from itertools import takewhile

from jevctl.cover.reading.names import ATTITUDES, REVERSING, SHIFTS, WAIVING
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.vocabulary import HEDGES, WEIGHTY
from jevctl.cover.reading.words import Unreadable, Word, first, has


def left_to_judge(statement: Statement, known: set[str], has_spare: bool) -> Iterator[list[Word]]:
    """Only a further duty can be left. In a condition or a choice, a vague word leaves nothing for code.

    One in plain words is left too, unless the rulebook `has_spare` fields, of which one may have been meant for it.
    """
    if not statement.anchors:
        may_undo = any(
            word.sense in ATTITUDES | REVERSING | WAIVING or word.lower == "this" for word in statement.words
        )
        if statement.modal.tag != "must" or statement.mood == "excused" or statement.otherwise or may_undo:
            raise Unreadable("no field holds this", statement.words)
        yield statement.words
        return
    if not has_spare:
        yield from _unheld_duty(statement, known)
    # "Two vans are too few" appraises its subject, and asks for nothing further.
    is_appraisal = statement.modal.lower in ("is", "are") and all(a.key.role != "duty" for a in statement.anchors)
    for word in statement.words:
        if word.lower in HEDGES:
            raise Unreadable("it is hedged by", [word])
        is_value = any(word in each.words for each in statement.anchors if each.kind == "value")
        start = first(word.piece)
        is_afterthought = start.previous.tag == "," and all(each.at < start.at for each in statement.anchors)
        if word.tag != "vague" or (word.sense in known and not is_afterthought) or is_value or word.role == "idle":
            continue
        is_owed = word.role in ("duty", "aside") and statement.mood == "must" and not statement.negated
        is_owed &= not is_appraisal
        # "Of a serious fault" says which cases are meant.
        is_owed &= word.lead.lower not in ("from", "of", "to", "on") or word.lead.previous.tag == "and"
        if not is_owed or _is_alternative(statement, word) or _governs_a_bound(statement, word):
            raise Unreadable("only a judge can settle", word.piece)
        is_apart = word.piece[0].previous.tag != "or" and all(a.key.piece is not word.piece for a in statement.anchors)
        yield word.piece if is_apart else [word.previous, word] if word.previous.tag == "not" else [word]


def _unheld_duty(statement: Statement, known: set[str]) -> Iterator[list[Word]]:
    """The end of "must be sent within a week and name its author". It needs a verb, which "and later abroad" lacks."""
    duty = statement.having("duty")
    if statement.mood != "must" or statement.negated or not duty or has(duty, "or", "not"):
        return
    last = duty[-1].piece
    verb, is_last = last[0], statement.anchors[-1].key.role == "duty" and statement.anchors[-1].at < last[0].at
    is_verb = verb.lower == "be" or (verb.tag in ("word", "light") and verb.next.tag == "the")
    is_plain = all(word.tag in ("word", "light", "party", "the", "link", "filler") for word in last)
    is_new = any(word.tag == "word" and word.sense not in known for word in last)
    may_undo = any(word.sense in ATTITUDES | REVERSING | WAIVING | SHIFTS or word.lower in WEIGHTY for word in last)
    if verb.previous.lower == "and" and is_last and is_verb and is_plain and is_new and not may_undo:
        yield last


def _is_alternative(statement: Statement, vague: Word) -> bool:
    """Whether an "or" parts it from an anchor, with no ", and" to outrank that."""
    places = [vague.at, *(anchor.at for anchor in statement.anchors)]
    gap = [word for word in statement.having("duty") if min(places) < word.at < max(places)]
    joints = [word for word in gap if word.tag == "or" or (word.tag == "and" and word.previous.tag == ",")]
    return has(joints[-1:], "or")


def _governs_a_bound(statement: Statement, vague: Word) -> bool:
    """ "A fair chance to buy one with 5 years left" sets no limit of its own, as "fair steps within 5 days" does."""
    later = (word for word in statement.words if word.at > vague.at)
    reach = list(takewhile(lambda word: word.tag not in ("and", ","), later))
    has_object = vague.next.lower in ("to", "for", "with", "of")  # "proportionate to the threat"
    bounds = [each for each in statement.anchors if each.key in reach and (each.is_bound or has_object)]
    return not vague.is_adverb and any((each.kind, each.op) != ("period", "<=") for each in bounds)
