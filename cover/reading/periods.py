"""Between which two moments a period of the text runs."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations, takewhile

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.candidates import Candidate, compared, rest_after
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES, UNITS
from jevctl.cover.reading.names import KEEPING, STATIVE
from jevctl.cover.reading.sentences import run_before
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.words import Unreadable, Word, first, has, senses

_DAY = 86400
_SECONDS = {"clock": 1, "business": _DAY, "months": 28 * _DAY}  # the least that a unit of each family lasts
_FROM = ("of", "beyond", "past")
_OF_TIME = re.compile(r"late|earl|sooner|before|prior|after|beyond|exceed|same|equal|match|differ")


def spans(statement: Statement, measure: Word, terms: Terms) -> Iterator[Candidate]:
    """One moment is named by what the period is counted from, and the other by the act. Samples hint at their order."""
    if measure.family not in TIMES:
        return
    if measure.bracketed and statement.anchors and len(statement.anchors[-1].glosses) == 2:  # "25 months (12 for …)"
        yield Candidate(9, statement.anchors[-1].glosses)
        return
    reference, near = reference_of(measure), statement.nearness(measure)
    if not reference and measure.next.lower != "old" and (measure.next.tag == "word" or measure.next.lower == "s"):
        return  # "ten days' warning" may run either way
    if (
        first(reference).lower == "from"
        and measure.op.startswith(">")
        and measure.previous.lower in ("be", "is", "are")
    ):
        return  # "must be 60 days from expiry"
    origins = {word: 2 / (1 + at / 5) for at, word in enumerate(reference)}
    origins = origins or {word: 0.7 for word in near if word.role != "duty"}
    acts = {word: each for word, each in near.items() if word not in reference}
    if measure.role in ("duty", "subject") and not has(run_before(measure.clause, measure), "that"):
        acts[measure.previous if measure.previous.is_participle else statement.verb] = 2.0
    for origin, act in permutations([each for each in terms.glosses.values() if each.kind == "moment"], 2):
        start, end = (act, origin) if _is_backwards(measure) else (origin, act)
        order = ((start.name, end.name) in terms.precedes) - ((end.name, start.name) in terms.precedes)
        if order < 0 and not reference:
            continue
        missing = sum(1 - coverage([*each.title, *each.core], near) for each in (start, end))
        yield Candidate(0.7 * (origin.fit(origins) + act.fit(acts) - 0.4 * missing + 0.6 * order), [start, end])


def period(statement: Statement, measure: Word, op: str, start: Gloss, end: Gloss) -> Anchor:
    a, b, size = start.name, end.name, Fraction(UNITS[measure.unit][1])
    length = (measure.number or 0) * size
    if measure.family == "business":
        source = compared(f"business_days_between({a}, {b})", op, measure)
    elif measure.family == "clock" and size >= _DAY:
        source = compared(f"days_between({a}, {b})", op, measure, size / _DAY)
    elif measure.upper is not None or length.denominator > 1:
        raise Unreadable("this period cannot be counted", [measure])
    elif measure.family == "clock":
        source = f"{b} - {a} {op} duration('{length}s')"
    elif _is_backwards(measure):
        source = f"days_between({a}, add_months({b}, -{length})) {op} 0"
    else:
        source = f"days_between(add_months({a}, {length}), {b}) {op} 0"
    cue = reference_of(measure)[:1]
    anchor = Anchor("period", source, measure, [start, end], cue, op, f"{a} {b}")
    # A window has another end: a day before, in "within a day of", or the event itself. A deadline has none.
    is_around, is_owed = first(cue).lower == "of", measure.role == "duty" and not statement.negated
    if cue and measure.lower.startswith("within") and (is_around or _is_backwards(measure) or not is_owed):
        slack = int(length * _SECONDS[measure.family]) if is_around else 0
        by_days = f"days_between({b}, {a}) <= {slack // _DAY}"
        early = f"{a} - {b} <= duration('{slack}s')" if "duration" in source else by_days
        anchor.source, anchor.possibly = f"{source} && {early}", source
    return anchor


def refuse_unordered(comparator: Word) -> None:
    """Who is "older" was born earlier."""
    if not _OF_TIME.search(comparator.lower):
        raise Unreadable("it is not plain which is the earlier in", comparator.piece)


def reference_of(measure: Word) -> list[Word]:
    """The words that say from what it is counted, beginning with their "after" or "before"."""
    rest = rest_after(measure)
    for at, word in enumerate(rest[:8]):
        if (
            word.tag in ("after", "before")
            or word.lower in ("from", "ending")
            or (at == 0 and word.lower in _FROM and not _is_of_notice(measure))
        ):
            event = takewhile(lambda each: each.tag != "measure" and each.previous.tag != ",", rest[at + 2 : at + 17])
            return [*rest[at : at + 2], *event]
    return []


def _is_of_notice(measure: Word) -> bool:
    """ "Ten days of notice" are counted to something else, and "within ten days of notice" from it."""
    return not measure.lower.startswith("within") and measure.next.next.sense in senses("notice, warning")


def is_put_off(statement: Statement) -> bool:
    """Whether an "until" in its duty means "before", as in "must not start until"."""
    return statement.negated and statement.verb.sense not in STATIVE | KEEPING


def _is_backwards(measure: Word) -> bool:
    return any(word.tag == "before" or word.lower == "ending" for word in reference_of(measure)[:1])
