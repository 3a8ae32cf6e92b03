"""Two statements about one act may add up, or one may override the other. Only the first can be read."""

from itertools import combinations, product

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, has

_CONTRASTING = ("however", "but", "still")


def refuse_overrides(statements: list[Statement]) -> None:
    for one, other in combinations([each for each in statements if each.anchors], 2):
        if _may_override(one, other) and not (other.otherwise or _are_apart(one, other)):
            raise Unreadable("this may be an exception to the rest", other.words)


def _may_override(one: Statement, other: Statement) -> bool:
    shared = [(a, b) for a, b in product(_owed(one), _owed(other)) if a.names & b.names]
    if _grants(one) or _grants(other):
        is_same_act = bool(one.verb.tag) and one.verb.sense == other.verb.sense
        # "Meals may cost up to $50, and drinks up to $20" singles out no records.
        are_parallel = other.continues and all(_owed(each) == each.anchors for each in (one, other))
        return bool(shared) or (is_same_act and _grants(one) and _grants(other) and not are_parallel)
    contrasts = any(word.lower in _CONTRASTING for word in other.words if word.at <= other.modal.at + 1)
    contrasts &= has(other.having("subject"), *CONTENT)
    return any(_is_denied(one, a) != _is_denied(other, b) if a.kind == "flag" else contrasts for a, b in shared)


def _owed(statement: Statement) -> list[Anchor]:
    return [each for each in statement.anchors if each.key.role == "duty"]


def _grants(statement: Statement) -> bool:
    return statement.mood == "excused" or (statement.mood == "may" and not has(statement.words, "only", "only if"))


def _is_denied(statement: Statement, anchor: Anchor) -> bool:
    has_own = anchor.key.lead.tag == "not" and anchor.key.lead not in statement.cues
    return (statement.negated or statement.mood == "may") ^ anchor.negated ^ has_own


def _are_apart(one: Statement, other: Statement) -> bool:
    """No record is both: economy and business, or what one excepts and the other is about."""
    cases = ([each for each in statement.anchors if each.key.role != "duty"] for statement in (one, other))
    return any(
        a.names == b.names and not a.is_bound and _case(a) != _case(b) and not a.glosses[0].type.startswith("list")
        for a, b in product(*cases)
    )


def _case(anchor: Anchor) -> tuple[str, bool]:
    return anchor.source, anchor.negated ^ (anchor.key.role == "unless")
