"""Giving each "not" to the anchors that it governs. One that governs none is left for the accounts."""

from itertools import pairwise

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import VERBS
from jevctl.cover.reading.joining import joint_between
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, has

_UNCLEAR = "it is not plain how much is denied in"


def negate(statement: Statement) -> None:
    limits_an_act = statement.negated or statement.mood == "may"
    for word in statement.body:
        # "Must not ship before it is paid" forbids shipping what is not paid.
        awaits = limits_an_act and word.role == "duty" and word.tag in ("before", "until")
        is_spent = word in statement.cues or any(word in (each.key, *each.words) for each in statement.anchors)
        if (word.tag != "not" and not awaits) or is_spent or not (anchor := _denied(statement, word)):
            continue
        if awaits and anchor.kind not in ("flag", "value") and not _is_awaited(word, anchor):
            continue
        anchor.words.append(word)
        if anchor.is_bound and any(has(gloss.core, "not") for gloss in anchor.glosses):
            continue
        _refuse_timed(statement, word, anchor)
        for each in [*_sharing(statement, word, anchor), anchor, *_listed(statement, anchor)]:
            each.negated = not each.negated


def _denied(statement: Statement, word: Word) -> Anchor | None:
    """The next one in its piece, or else the one whose predicate follows."""
    rest = [each for each in word.piece if each.at > word.at]
    named = first(each for each in rest if each.tag in CONTENT)
    near = [each for each in statement.anchors if each.key.piece is word.piece]
    found = [each for each in near if each.at > word.at] or [each for each in reversed(near) if each.knows(named)]
    passed = [each for each in rest if found and each.at < found[0].at]
    if not found or has(passed, "that") or sum(each.tag == "word" and not found[0].knows(each) for each in passed) > 2:
        return None
    return found[0]


def _is_awaited(word: Word, bound: Anchor) -> bool:
    """ "Until two have signed" names a state. "Until 2 hours before" and "before noon for over $5" do not."""
    key, passed = bound.key, [each for each in word.piece if word.at < each.at < bound.at - 1]
    is_state = key.tag == "measure" and key.next.tag != "before" and not has(passed, "link")
    return is_state and (word.tag == "until" or bound.op in (">", ">="))


def _refuse_timed(statement: Statement, word: Word, anchor: Anchor) -> None:
    """ "If no objection is raised within a month" denies neither alone."""
    if word.role == "duty" or anchor.kind == "period":
        return
    for each in (each for each in statement.anchors if each.kind == "period" and each.key.clause is word.clause):
        gap = statement.between(*sorted((anchor, each), key=lambda one: one.at))
        is_apart = has(gap, "and") or (has(gap, ",") and has(word.piece, *VERBS))
        if not is_apart and (each.at < word.at or each.key.piece is word.piece):
            raise Unreadable(_UNCLEAR, word.piece)


def _sharing(statement: Statement, word: Word, anchor: Anchor) -> list[Anchor]:
    """The card, in "the card and the funds do not expire"."""
    named = first(each for each in word.piece if each.at > word.at and each.tag in CONTENT)
    before = [each for each in statement.anchors if word.piece[0].at - 4 < each.at < word.piece[0].at]
    sharing = [each for each in before if each.kind == "flag" and each.knows(named) and anchor.at < word.at]
    if any(joint_between(statement, each, anchor).tag != "and" or has(each.key.piece, *VERBS) for each in sharing):
        raise Unreadable(_UNCLEAR, [sharing[0].key, *word.piece])
    return sharing


def _listed(statement: Statement, anchor: Anchor) -> list[Anchor]:
    """ "Not A, B or C" denies all three, and so turns its "or" into an "and"."""
    listed: list[Anchor] = []
    for a, b in pairwise(statement.anchors[statement.anchors.index(anchor) :]):
        gap = statement.between(a, b)
        stands_alone = has(gap, *VERBS, "not", "that") or has(b.key.piece, *VERBS) or any(w.lower == "be" for w in gap)
        if a.key.clause is not b.key.clause or stands_alone or not has(gap, "and", "or", ","):
            break
        if b.is_bound and not a.is_bound and not has(gap, "or"):  # "no claims, at most one fine"
            break
        if has(gap, "and"):
            if listed or (not a.is_bound and not b.is_bound and len(gap) < 3):
                raise Unreadable(_UNCLEAR, [a.key, *gap, b.key])
            break
        for joint in (word for word in gap if word.tag == "or"):
            joint.tag = "and"
        listed.append(b)
    return listed
