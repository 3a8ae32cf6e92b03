"""Deadlines and periods: facts about two moments."""

from datetime import date
from itertools import permutations

from jevctl.cover.reading.facts import Fact, Place
from jevctl.cover.reading.grammar import UNITS
from jevctl.cover.reading.profiles import Profile, Weights, clear_best, fading, weighed
from jevctl.cover.reading.words import Word

_ORDER = {"before": "<", "after": ">", "until": ">="}


def period(place: Place, measure: Word, profiles: list[Profile], earlier: Fact | None) -> tuple[Fact, float] | None:
    """ "Within 3 days after X", "at least 3 days before X" or just "within 3 days"; with how well its fields fit."""
    if measure.unit not in ("hour", "minute", "second") and any(
        each and each % 1 for each in (measure.number, measure.upper)
    ):
        return None  # dates have no halves
    rest = place.onwards(measure)
    rest = rest[1:] if rest and rest[0].lower == "period" else rest
    pointer = rest[0] if rest and (rest[0].tag in ("after", "before") or rest[0].lower in ("of", "from")) else None
    if (
        not pointer
        and earlier
        and len(earlier.fields) == 2
        and earlier.fields[0].is_moment
        and _is_bare(place, measure)
    ):
        return _fact(measure, *earlier.fields), 1.0
    anchor = rest[1:] if pointer else []
    own = weighed((place.statement.words, 0.1), (place.clause.words, 0.5), (place.subject, 0.7))
    own |= weighed((place.before(measure), 1.0), (place.verbs, 2.0), (anchor, 0.0))
    others = [word for word in place.statement.words if word not in place.clause.words]
    event = fading(anchor, 2.0) if anchor else weighed((others, 0.3))
    backwards = pointer is not None and pointer.tag == "before"
    own |= weighed((place.statement.antecedent, 1.0))
    if not (found := _pair(profiles, own, event, named=bool(anchor), ahead=backwards)):
        return None
    (actor, reference), fit = found
    fact = _fact(measure, *((actor, reference) if backwards else (reference, actor)))
    fact.words += [pointer] if pointer else []
    fact.anchor = anchor
    return fact, fit


def order(place: Place, word: Word, profiles: list[Profile]) -> Fact | None:
    """ "Before X", "no earlier than X", "by 2 August 2028"."""
    op, anchor = word.op or _ORDER.get(word.tag, "<="), place.onwards(word)
    own = place.surroundings(word) | weighed((anchor, 0.0))
    if anchor and anchor[0].tag == "date":
        actor = clear_best({each: each.score(own) for each in profiles if each.is_moment})
        day = _day(anchor[0])
        if not (actor and day):
            return None
        return Fact("bound", f'days_between(day("{day}"), {actor.name}) {op} 0', word, [actor], [word, anchor[0]])
    event = fading(anchor, 2.0)
    found = _pair(profiles, own, event, named=True)
    if not found or found[0][1].score(event) < 1:
        return None
    actor, reference = found[0]
    return Fact("bound", f"{actor.name} {op} {reference.name}", word, [actor, reference], [word], anchor)


def _day(word: Word) -> date | None:
    try:
        return date.fromisoformat(str(word.number))
    except ValueError:
        return None


def _is_bare(place: Place, measure: Word) -> bool:
    return not any(word.tag == "word" for word in place.before(measure))


def _pair(
    profiles: list[Profile], own: Weights, event: Weights, named: bool, ahead: bool | None = None
) -> tuple[tuple[Profile, Profile], float] | None:
    """The moment that the clause speaks of, and the one that it is counted from.

    Where the text says that one is `ahead` of the other or is not, the samples must not say the opposite.
    """
    moments = [each for each in profiles if each.is_moment]
    scores = {
        (actor, other): actor.score(own) + other.score(event)
        for actor, other in permutations(moments, 2)
        if ahead is None or not (actor.name in other.precedes if ahead else other.name in actor.precedes)
    }
    best = clear_best(scores)
    if best is None or (named and not best[1].score(event)):
        return None
    actor, other = best
    # A word that both share, such as "complaint", does not tell when it was closed from when it was answered.
    told_apart = actor.is_now or any(
        actor.knows(word) and not other.knows(word) for word, weight in own.items() if weight
    )
    verbs = [word for word, weight in own.items() if weight > 1.5 and word.tag == "word"]
    return (best, scores[best]) if told_apart or (actor.score(own) and all(map(actor.knows, verbs))) else None


def _fact(measure: Word, start: Profile, end: Profile) -> Fact:
    a, b = start.name, end.name

    def limit(op: str, count: object) -> str:
        if measure.unit in ("month", "year"):
            return f"days_between(add_{measure.unit}s({a}, {count}), {b}) {op} 0"
        if measure.unit in ("day", "week", "business day"):
            counter = "business_days_between" if measure.unit == "business day" else "days_between"
            return f"{counter}({a}, {b}) {op} {count}{' * 7' if measure.unit == 'week' else ''}"
        return f'{b} - {a} {op} duration("{float(count * UNITS[measure.unit][1]):f}s")'  # type: ignore[operator]

    ranged = measure.op == "between"
    source = (
        f"{limit('>=', measure.number)} && {limit('<=', measure.upper)}"
        if ranged
        else limit(measure.op, measure.number)
    )
    presumes = f"{a} <= {b}" if measure.op[0] == "<" else ""
    return Fact("bound", source, measure, [start, end], [measure], term=f"{a}..{b}", presumes=presumes)
