"""Two statements may add up, or one may override the other. Only the first can be read."""

from itertools import combinations, product

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import CONTENT, Unreadable, has

_CONTRASTING = ("however", "but", "still")
_ADDING = ("also", "in addition", "additionally")


def refuse_overrides(statements: list[Statement]) -> None:
    for one, other in combinations([each for each in statements if each.anchors], 2):
        if not (other.otherwise or _are_apart(one, other) or _add_up(one, other)):
            why = 'write one demand a predicate, or use "unless", since this may be an exception to the rest'
            raise Unreadable(why, other.words)


def _add_up(one: Statement, other: Statement) -> bool:
    shared = [(a, b) for a, b in product(one.owed, other.owed) if a.names & b.names]
    if _grants(one) and _grants(other) and one.shares_verb(other):
        return other.continues and not (shared or one.cases or other.cases)  # "… up to $50, and drinks up to $20"
    if shared and (_grants(one) or _grants(other)):
        return False
    if any(a.kind == "flag" and _is_denied(one, a) != _is_denied(other, b) for a, b in shared):
        return False
    opening = [word.lower for word in other.opening]
    if any(word in _CONTRASTING for word in opening) and has(other.having("subject"), *CONTENT):
        return False
    if not (other.cases or (one.cases and not other.continues)) or any(word in _ADDING for word in opening):
        return True
    # Where both hold, the second act or limit may replace the first.
    first, second = ({each.names for each in part.cases} for part in (one, other))
    if any(all(each.is_bound for each in part.owed or part.anchors) for part in (one, other)):
        return not shared or first <= second or second <= first
    return first == second and not one.shares_verb(other)  # tiers of one field


def _grants(statement: Statement) -> bool:
    return statement.mood == "excused" or statement.permits_freely


def _is_denied(statement: Statement, anchor: Anchor) -> bool:
    has_own = anchor.key.lead.tag == "not" and anchor.key.lead not in statement.cues
    return (statement.negated or statement.mood == "may") ^ anchor.negated ^ has_own


def _are_apart(one: Statement, other: Statement) -> bool:
    """No record is both: economy and business, or what one excepts and the other is about."""
    return any(
        a.names == b.names and not a.is_bound and _case(a) != _case(b) and not a.glosses[0].type.startswith("list")
        for a, b in product(one.cases, other.cases)
    )


def _case(anchor: Anchor) -> tuple[str, bool]:
    return anchor.source, anchor.negated ^ (anchor.key.role == "unless")
