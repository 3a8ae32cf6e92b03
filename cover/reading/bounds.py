"""What each number and date of the text limits."""

from collections.abc import Iterator
from datetime import datetime

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.arithmetic import offset, scaled
from jevctl.cover.reading.candidates import (
    Candidate,
    chosen,
    compared,
    counted_by,
    fit_of,
    moment_named,
    rate,
    rest_after,
    unmet,
)
from jevctl.cover.reading.forms import counted_form
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.names import DWINDLING, ENDORSEMENTS, KEEPING
from jevctl.cover.reading.periods import period, refuse_unordered, spans
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.vocabulary import SUMMING, UNIVERSAL
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first

_NTH = ("in", "the")
_OF_DATES = {"by": "<=", "from": ">=", "on": "==", "before": "<", "after": ">"}


def anchor_bounds(statement: Statement, terms: Terms) -> None:
    for word in statement.body:
        anchor = None
        if any(word in each.words for each in statement.anchors if each.glosses[1:]):
            continue
        if word.tag == "date":
            anchor = _date(statement, word, terms)
        elif word.tag == "measure" and (word.op or word.next.lower != "period"):  # "the 30-day period" sets no limit
            op = _comparator(statement, word)
            anchor = (
                counted_form(statement, word, op, terms)
                or scaled(statement, word, op, terms)
                or offset(statement, word, op, terms)
                or _bound(statement, word, op, terms)
            )
            is_deadline = word.lower.startswith("within") or word.previous.lower == "in"
            if anchor and anchor.kind == "period" and op == "between" and is_deadline:
                anchor.possibly = anchor.source.partition(" && ")[2]  # "in 5 to 7 days" may allow 4
        statement.anchors += filter(None, [anchor])


def _comparator(statement: Statement, measure: Word) -> str:
    """A bare number takes that of the number to which it is an alternative, or else one from its verb."""
    if _is_either_way(statement, measure):
        raise Unreadable("this may be a least, a most or an exact number", [measure.previous, measure])
    if measure.op:
        return "==" if measure.lower.startswith("only") and measure.role == "if" else measure.op
    last, following = measure.lead, first(rest_after(measure))
    if _is_reached(measure):
        return ">="
    earlier = [each for each in statement.anchors if each.key.role == measure.role]
    is_listed = last.tag in ("or", "and", "(", ",") and measure.previous.lower != "be"
    if earlier and is_listed and bool(earlier[-1].key.unit) == bool(measure.unit):
        return earlier[-1].op
    if last.tag in ("least", "most") and last.lead.op:
        return last.lead.op
    is_kept = statement.verb.sense in KEEPING and last.lower in ("for", statement.verb.lower)
    if measure.family in TIMES and ((is_kept and statement.mood != "may") or following.tag == "before"):
        return ">="
    if measure.family in TIMES and (
        last.lower == "in" or (last.lower in ("has", "have") and following.lower in ("to", "from"))
    ):
        return "<="
    is_label = measure.role == "subject" and measure.previous.tag in CONTENT  # "Room 12"
    if measure.role not in ("duty", "subject") or statement.negated or is_label:
        return "=="
    if statement.mood == "may":
        return "<="
    is_needed = statement.modal.tag == "needs" or any(word.sense in ENDORSEMENTS for word in counted_by(measure))
    return ">=" if is_needed else "=="


def _is_either_way(statement: Statement, measure: Word) -> bool:
    """ "Every 7 days at most", "in the third month", "may retire at 65"."""
    lead, previous, is_time = measure.lead.lower, measure.previous.lower, measure.family in TIMES
    is_a_term = statement.mood == "may" and measure.role == "duty" and lead in ("with", "on", "at", "from")
    return (is_time and previous == "every") or (
        not measure.op and (is_a_term or (is_time and (lead, previous) == _NTH))
    )


def _is_reached(measure: Word) -> bool:
    """ "Once she has called 3 times" holds after a fourth call too. "Once 3 days remain" counts down."""
    said = {word.lower for word in measure.piece if word.at < measure.at}
    is_perfect = any(word.lower in ("has", "have") for word in measure.piece)
    has_come = bool(said & {"once", "only once", "until", "before"} and is_perfect) or "only after" in said
    return has_come and bool(measure.number) and not any(word.sense in DWINDLING for word in measure.piece)


def _bound(statement: Statement, measure: Word, op: str, terms: Terms) -> Anchor | None:
    candidates = [*_amounts(statement, measure, terms), *spans(statement, measure, terms)]
    earlier = [each for each in statement.anchors if each.key.family == measure.family]
    wanted = {*unmet(statement, terms), *(frozenset([name]) for name in terms.alone)}
    wanted -= {each.names for each in statement.anchors}
    if earlier and not any(each.names in wanted for each in candidates):  # "500 dollars, or 900 for members"
        candidates = [Candidate(score + 0.3 * (each == earlier[-1].glosses), each) for score, each in candidates]
    glosses = chosen(candidates, measure, statement, terms)
    if not glosses or glosses[0].kind == "moment":
        return period(statement, measure, op, *glosses) if glosses else None
    counted = counted_by(measure) or [word for word in measure.clause if word.lead.previous.lower == "number"]
    if glosses[0].type.startswith("list") and (measure.unit or not coverage(glosses[0].items, counted)):
        return _each_item(statement, measure, op, glosses[0]) if glosses[0].is_series else None
    subject = " + ".join(each.source for each in glosses)
    source = compared(subject, op, measure, rate(measure.unit, glosses[0]))
    kind = "period" if measure.family in TIMES and "age" not in glosses[0].known else "bound"
    summing = [word for word in statement.words if word.lower in SUMMING and len(glosses) > 1]
    return Anchor(kind, source, measure, glosses, summing, op, subject)


def _each_item(statement: Statement, measure: Word, op: str, gloss: Gloss) -> Anchor:
    """What is owed of "each bag" is owed of all, and what is forbidden is forbidden of any."""
    is_owed = measure.role == "duty"
    lead = [word for word in (statement.having("subject") if is_owed else measure.piece) if word.at < measure.at]
    opener = first(word for word in lead if word.lower in (*UNIVERSAL, "no", "none", "any"))
    is_any = statement.negated if is_owed else opener.lower not in UNIVERSAL
    is_named = opener.lower == "none" or (bool(opener.tag) and coverage([*gloss.items, *gloss.title], lead) > 0)
    is_denied = any(word.tag == "not" and word not in (opener, *statement.cues) for word in measure.piece)
    is_summed = any(word.lower in SUMMING and word is not opener for word in statement.words)
    if not is_named or measure.role == "subject" or is_denied or is_summed:
        raise Unreadable(f"it is not plain whether this limits the length of `{gloss.name}` or its items", [measure])
    test = compared("each", op, measure, rate(measure.unit, gloss))
    source = f"{gloss.name}.{'exists' if is_any else 'all'}(each, {test})"
    return Anchor("bound", source, measure, [gloss], [], op, f"each {gloss.name}")


def _amounts(statement: Statement, measure: Word, terms: Terms) -> Iterator[Candidate]:
    related = {name for names in terms.groups if names not in terms.sums for name in names} - terms.alone
    scores = {
        gloss: fit_of(gloss, statement, measure) + 0.5 * (bool(measure.unit) == bool(gloss.unit))
        for gloss in terms.glosses.values()
        if gloss.kind == "amount" and rate(measure.unit, gloss) and gloss.name not in related
    }
    is_summed = not measure.unit or any(word.lower in SUMMING for word in statement.words)
    for parts in ([terms.glosses[name] for name in sorted(names)] for names in terms.sums if is_summed):
        is_named = all(coverage(a.title, statement.words) for a in parts)
        if is_named and all(scores.get(each, 0) > 0.5 for each in parts) and len({each.unit for each in parts}) == 1:
            yield Candidate(max(map(scores.pop, parts)), parts)
    yield from (Candidate(score, [gloss]) for gloss, score in scores.items())


def _date(statement: Statement, date: Word, terms: Terms) -> Anchor | None:
    cue = date.previous
    op = cue.op or _OF_DATES.get(cue.lower) or _OF_DATES.get(cue.tag)
    if not op or not (gloss := moment_named(statement, date, terms)):
        return None
    if cue.tag == "than":
        refuse_unordered(cue)
    try:
        day = datetime.strptime(str(date.number), "%Y%m%d").date()
    except ValueError:
        raise Unreadable("there is no such day as", [date]) from None
    return Anchor("period", f"days_between(day('{day}'), {gloss.name}) {op} 0", date, [gloss], [cue], op, gloss.name)
