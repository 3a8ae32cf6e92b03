"""What each number and date of the text limits."""

from collections.abc import Iterator
from datetime import datetime

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.arithmetic import offset, scaled
from jevctl.cover.reading.candidates import Candidate, chosen, compared, counted_by, rate, rest_after, unmet
from jevctl.cover.reading.forms import counted_form
from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.names import ACTORS, DWINDLING, ENDORSEMENTS, KEEPING, SUBCLASSES
from jevctl.cover.reading.periods import period, spans
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.vocabulary import SUMMING, UNIVERSAL
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, first, words_of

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
        statement.anchors += filter(None, [anchor])


def _comparator(statement: Statement, measure: Word) -> str:
    """A bare number takes that of the number to which it is an alternative, or else one from its verb."""
    if measure.op:
        return "==" if measure.lower.startswith("only") and measure.role == "if" else measure.op
    last, following = measure.lead, first(rest_after(measure))
    if _is_reached(measure):
        return ">="
    earlier = [each for each in statement.anchors if each.key.role == measure.role]
    if earlier and last.tag in ("or", "and", "(", ",") and bool(earlier[-1].key.unit) == bool(measure.unit):
        return earlier[-1].op
    if last.tag in ("least", "most") and last.lead.op:
        return last.lead.op
    if measure.family in TIMES and (
        (statement.verb.sense in KEEPING and last.lower in ("for", statement.verb.lower)) or following.tag == "before"
    ):
        return ">="
    if measure.family in TIMES and (last.lower == "in" or (last.lower in ("has", "have") and following.tag == "link")):
        return "<="
    if measure.role not in ("duty", "subject") or statement.negated:
        return "=="
    if statement.mood == "may":
        return "<="
    is_needed = statement.modal.tag == "needs" or any(word.sense in ENDORSEMENTS for word in counted_by(measure))
    return ">=" if is_needed else "=="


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
        return period(measure, op, *glosses) if glosses else None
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
        gloss: _fit(gloss, statement, measure) + 0.5 * (bool(measure.unit) == bool(gloss.unit))
        for gloss in terms.glosses.values()
        if gloss.kind == "amount" and rate(measure.unit, gloss) and gloss.name not in related
    }
    is_summed = not measure.unit or any(word.lower in SUMMING for word in statement.words)
    for parts in ([terms.glosses[name] for name in sorted(names)] for names in terms.sums if is_summed):
        is_named = all(coverage(a.title, statement.words) for a in parts)
        if is_named and all(scores.get(each, 0) > 0.5 for each in parts) and len({each.unit for each in parts}) == 1:
            yield Candidate(max(map(scores.pop, parts)), parts)
    yield from (Candidate(score, [gloss]) for gloss, score in scores.items())


def _fit(gloss: Gloss, statement: Statement, number: Word) -> float:
    """What is counted matters most, what another number counts least, and words that the text lacks count against."""
    near = statement.nearness(number)
    for other in (each for each in statement.body if each.tag == "measure" and each.bracketed == number.bracketed):
        near |= {word: 2.0 if other is number else near[word] / 3 for word in counted_by(other)}
    if number.next.tag == "per":
        near[number.next.next] = 2.0
    near |= {word: 1.2 for word in (number.previous, number.previous.previous) if word.tag in CONTENT}
    is_of_person = number.previous.tag == "party" or number.previous.sense in ACTORS | SUBCLASSES
    is_age = is_of_person and not number.unit and number.lower.startswith(("under", "over")) and not counted_by(number)
    near |= {word: 2.0 for word in words_of("age" if is_age else number.text) if word.sense == "age"}
    titled = [word for word in gloss.title if word.tag == "word"]
    named = sum(max((near[each] for each in near if each.sense == word.sense), default=0) for word in titled)
    lacking = 1 - coverage((word for word in gloss.core if not word.unit), near)
    return gloss.fit(near) + named / (len(titled) + 1) - 0.6 * lacking


def _date(statement: Statement, date: Word, terms: Terms) -> Anchor | None:
    cue, taken = date.previous, {name for each in statement.anchors if each.key.tag == "date" for name in each.names}
    op = cue.op or _OF_DATES.get(cue.lower) or _OF_DATES.get(cue.tag)
    moments = [gloss for gloss in terms.glosses.values() if gloss.kind == "moment"]
    candidates = [Candidate(_fit(each, statement, date) - 2 * (each.name in taken), [each]) for each in moments]
    if not op or not (glosses := chosen(candidates, date, statement, terms)):
        return None
    if len(moments) > 1 and not any(word.sense in glosses[0].senses for word in statement.words if word.tag == "word"):
        raise Unreadable(f"it is not plain that `{glosses[0].name}` is meant by", date.piece)
    try:
        day = datetime.strptime(str(date.number), "%Y%m%d").date()
    except ValueError:
        raise Unreadable("there is no such day as", [date]) from None
    source = f"days_between(day('{day}'), {glosses[0].name}) {op} 0"
    return Anchor("period", source, date, glosses, [cue], op, glosses[0].name)
