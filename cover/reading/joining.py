"""Joining anchors by the conjunctions between them."""

from itertools import pairwise, takewhile
from typing import NamedTuple

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import CONDITIONS, VERBS
from jevctl.cover.reading.logic import Truth, every, some
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, has

# How loosely a joint binds, by what it joins.
INNER, WORDS, PHRASES, PREDICATES, MODIFIER, CHOICES, CLAUSES = range(7)


class Joint(NamedTuple):
    tag: str  # and, or, a comma, or nothing
    looseness: int


def joined(statement: Statement, anchors: list[Anchor], may_list: bool = False) -> Truth:
    """Where an "and" `may_list`, as in "Smoking and drinking are prohibited", a plain one is refused."""
    anchors = sorted(anchors, key=lambda each: each.at)
    joints: list[Joint] = []
    for a, b in reversed(list(pairwise(anchors))):
        joint, are_values = joint_between(statement, a, b), a.kind == b.kind == "value" and a.subject == b.subject
        if joint.tag == ",":  # it stands for the conjunction that ends its list
            ends = bool(joints) and (are_values or bool(joints[0].tag and joints[0].looseness))
            joint = joints[0] if ends else Joint("and", INNER) if are_values else Joint("", MODIFIER)
        if joint.tag == "and" and not (a.negated and b.negated):
            are_words = may_list and a.key.tag == b.key.tag == "quote" and not _says_both(statement)
            if are_words or (are_values and a.glosses[0].type == "string" and not a.negated):
                joint = Joint("or", joint.looseness)
            elif may_list and _may_be_either(statement, a, b):
                raise Unreadable("this may mean both or either", [a.key, *statement.between(a, b), b.key])
        joints.insert(0, joint)
    return _grouped(anchors, joints)


def _may_be_either(statement: Statement, a: Anchor, b: Anchor) -> bool:
    clause = a.key.clause
    is_predicate = clause[0].lower == "unless" or has([word for word in clause if word.at < b.at], *VERBS)
    is_range = bool(a.subject) and a.subject == b.subject and a.is_bound
    return not (is_predicate or is_range or _says_both(statement))


def _says_both(statement: Statement) -> bool:
    return any(word.lower == "both" for word in statement.words)


def _grouped(anchors: list[Anchor], joints: list[Joint]) -> Truth:
    if len(anchors) < 2:
        return every(each.truth for each in anchors)
    loosest = max(joint.looseness for joint in joints)
    tags = {joint.tag or "and" for joint in joints if joint.looseness == loosest}
    if len(tags) > 1:
        raise Unreadable('it is not plain how "and" and "or" group', [anchor.key for anchor in anchors])
    cuts = [0, *(at + 1 for at, joint in enumerate(joints) if joint.looseness == loosest), len(anchors)]
    parts = [_grouped(anchors[start:end], joints[start : end - 1]) for start, end in pairwise(cuts)]
    return some(parts) if tags == {"or"} else every(parts)


def joint_between(statement: Statement, a: Anchor, b: Anchor) -> Joint:
    clause, gap = b.key.clause, statement.between(a, b)
    if a.key.clause is not clause:
        return Joint("or", CHOICES) if is_alternative(clause) else Joint("", CLAUSES)
    words = [word for word in gap if not word.bracketed or a.key.bracketed or b.key.bracketed]
    joints = [Joint(word.tag, _looseness(word, a, b)) for word in words if word.tag in ("and", "or")]
    loosest = max((joint.looseness for joint in joints), default=INNER)
    if loosest == INNER:
        if a.kind == b.kind == "flag" and any(word.tag == "or" and _parts(word, a, b) for word in clause):
            raise Unreadable('it is not plain what the "or" joins in', clause)
        return Joint(",", PHRASES) if has(gap, ",") else Joint("", MODIFIER)
    joint, *rivals = {joint for joint in joints if joint.looseness == loosest}
    if rivals:
        raise Unreadable("it is not plain which conjunction counts in", gap)
    return Joint(joint.tag, INNER) if a.kind == "value" and a.subject == b.subject and len(gap) < 4 else joint


def is_alternative(clause: list[Word]) -> bool:
    """ "Or if …"."""
    before = clause[0].previous
    return clause[0].role in CONDITIONS and (before.previous if before.tag == "," else before).tag == "or"


def _looseness(joint: Word, a: Anchor, b: Anchor) -> int:
    """INNER, for one that lies inside a name such as "loss or theft"."""
    before, after = joint.previous, joint.next
    if _parts(joint, a, b) and before.tag != "," and after.tag in CONTENT:
        return WORDS
    for said in ([word.sense for word in gloss.core] for gloss in (*a.glosses, *b.glosses)):
        if any(said[at : at + 3] == [before.sense, joint.sense, after.sense] for at in range(len(said))):
            return INNER
    if before.tag == "," or after.tag in (*VERBS, "that", "if") or after.lower in ("it", "they", "be"):
        return PREDICATES
    later = (word for word in joint.clause if joint.at < word.at < b.at)
    rest = list(takewhile(lambda word: word.tag not in ("and", "or", "that"), later))
    if after.tag == "the" and has(rest, *VERBS):
        return PHRASES
    is_inner = before.tag in CONTENT and after.tag in CONTENT and before is not a.key and after is not b.key
    return INNER if has(rest, ",") or before.tag == after.tag == "link" or (is_inner and b.at - a.at > 5) else WORDS


def _parts(joint: Word, a: Anchor, b: Anchor) -> bool:
    """Whether it has the words of one anchor on one side, and of the other on the other."""
    sides = (joint.previous, joint.previous.previous), (joint.next, joint.next.next)
    left, right = ({a.knows(w) for w in side if w.tag in CONTENT and a.knows(w) != b.knows(w)} for side in sides)
    return bool(left and right) and len(left | right) == 2
