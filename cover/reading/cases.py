"""Several limits on one thing, as in "25 months (12 for business credit)" or "the lesser of", become one anchor."""

from dataclasses import replace
from itertools import pairwise

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.grammar import CONDITIONS
from jevctl.cover.reading.joining import joined
from jevctl.cover.reading.logic import every, implies, some
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import first, has


def with_cases(statement: Statement) -> list[Anchor]:
    anchors = statement.anchors
    bounds = [each for each in anchors if each.is_bound and each.key.role in ("duty", "subject")]
    head = next((a for a, b in pairwise(bounds) if (a.subject, a.op) == (b.subject, b.op)), None)
    if head is None:
        return anchors
    limits = [each for each in bounds if (each.subject, each.op) == (head.subject, head.op)]
    conditions = _conditions(statement, limits)
    special = [(joined(statement, each, may_list=True), limit.truth) for limit, each in conditions.items() if each]
    general = [limit.truth for limit in limits if not conditions[limit]]
    extreme = first(word for word in statement.words if word.tag.endswith(("least", "most")))
    if extreme.tag:
        head.words += [extreme, extreme.previous]
        cases = [*special, *((every([]), limit) for limit in general)]
        either = extreme.tag.endswith("most") == head.op.startswith("<")
    elif special and len(general) < 2:
        cases = [*special, *((~some(condition for condition, _ in special), limit) for limit in general)]
        either = statement.negated  # what is forbidden is to pass whichever applies
    else:
        return anchors
    whole = some(map(every, cases)) if either else every(implies(*case) for case in cases)
    merged = {*limits, *(each for found in conditions.values() for each in found)}
    return [
        replace(head, source=whole.surely, negated=False) if each is head else each
        for each in anchors
        if each is head or each not in merged
    ]


def _conditions(statement: Statement, limits: list[Anchor]) -> dict[Anchor, list[Anchor]]:
    """Those that follow each limit, or are slipped in just before it."""
    found: dict[Anchor, list[Anchor]] = {limit: [] for limit in limits}
    for anchor in statement.anchors:
        earlier = [limit for limit in limits if limit.at < anchor.at]
        if anchor in limits or not earlier or anchor.key.role in ("unless", "only if"):
            continue
        limit, later, gap = earlier[-1], limits[len(earlier) :], statement.between(earlier[-1], anchor)
        if later and anchor.key.role in CONDITIONS and has(gap[:2], "or"):
            found[later[0]].append(anchor)
        elif limit.key.bracketed:
            found[limit] += [anchor] * anchor.key.bracketed
        elif found[limit] or has(gap, "if", "per") or any(word.lower in ("for", "with", "in", "on") for word in gap):
            found[limit].append(anchor)
    return found
