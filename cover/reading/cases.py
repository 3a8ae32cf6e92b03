"""Several limits on one thing, as in "25 months (12 for business credit)" or "the lesser of", become one anchor."""

from itertools import pairwise

from jevctl.cover.reading.conditions import condition
from jevctl.cover.reading.logic import TRUE, Truth, every, implies, some
from jevctl.cover.reading.skeletons import ANCHOR, Run
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.words import first

_CASE = ("for", "with", "in", "on", "at", "by", "during", "if", "when", "where")


def with_cases(run: Run, statement: Statement) -> Run:
    bounds = [each for each in run.anchors if each.is_bound and each.key.role in ("duty", "subject")]
    head = next((a for a, b in pairwise(bounds) if (a.subject, a.op) == (b.subject, b.op)), None)
    if head is None:
        return run
    limits = [each for each in bounds if (each.subject, each.op) == (head.subject, head.op)]
    if limits[0] is not head:
        raise run.unclear("which limit holds when in")
    start, places = run.index_of(head), [run.index_of(each) for each in limits]
    rest = run.part(places[-1]).find(r",?[uo]|(?<=\))")
    end = places[-1] + rest.start() if rest else len(run.tokens)
    cuts = [start, *(_cut(run, *pair) for pair in pairwise(places)), end]
    cases = [_case(run.part(*span)) for span in pairwise(cuts)]
    special = [(when, limit) for when, limit in cases if when != TRUE]
    general = [limit for when, limit in cases if when == TRUE]
    if (extreme := first(word for word in statement.words if word.tag.endswith(("least", "most")))).tag:
        head.words += [extreme, extreme.previous]
        either = extreme.tag.endswith("most") == head.op.startswith("<")
    elif special and len(general) < 2:
        cases = [*special, *((~some(when for when, _ in special), limit) for limit in general)]
        either = statement.negated  # what is forbidden is to pass whichever applies
    elif special or head.op != "==":
        raise run.part(start, end).unclear("which limit holds when in")
    else:
        return run
    return run.reduced(start, end, some(map(every, cases)) if either else every(implies(*case) for case in cases))


def _cut(run: Run, earlier: int, later: int) -> int:
    """At the last joint between two limits, or before a condition that is slipped in."""
    gap = run.part(earlier, later)
    found = gap.find(r"\|,\?[^,]*,$") or gap.find(r"(,?[&|]|[,(])[xli]*$")
    if not found:
        raise run.part(earlier, later + 1).unclear("which limit holds when in")
    return earlier + found.start()


def _case(run: Run) -> tuple[Truth, Truth]:
    """When a limit holds, and the limit."""
    if slipped := run.find(r"^\|,\?([^,]*),"):
        when, run = run.part(*slipped.span(1)), run.part(slipped.end())
        if len(run.anchors) == 1:
            return condition(when), run.anchors[0].truth
    limit, rest = run.anchors[0], run.part(run.index_of(run.anchors[0]) + 1)
    if not rest.anchors:
        return TRUE, limit.truth
    openers = [
        at for at, word in enumerate(rest.lead(rest.anchors[0]).words) if word.lower in _CASE or word.tag == "per"
    ]
    if slipped or not openers or rest.part(0, openers[0]).has(",&|") or rest.find(rf",&.*{ANCHOR}"):
        raise run.unclear("which limit holds when in")
    marker = rest.marks.find("?")
    is_clause = 0 <= marker < rest.index_of(rest.anchors[0])
    return condition(rest.part(marker + 1 if is_clause else openers[0]), may_list=not is_clause), limit.truth
