"""Choosing the fields that some words are about. Those that the check leaves out compete with those that it reads."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple

from jevctl.cover.reading.glosses import Gloss, coverage
from jevctl.cover.reading.grammar import TIMES, UNITS
from jevctl.cover.reading.names import ACTORS, SUBCLASSES
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, words_of

_MARGIN = 0.08


class Candidate(NamedTuple):
    score: float
    glosses: list[Gloss]

    @property
    def names(self) -> frozenset[str]:
        return frozenset(gloss.name for gloss in self.glosses)


def chosen(candidates: Iterable[Candidate], word: Word, statement: Statement, terms: Terms) -> list[Gloss]:
    """Nothing, if the check reads none of them, or if the word is a number that only repeats a description's."""
    ranked = sorted(candidates, key=lambda each: -each.score)
    if not any(each.names <= terms.names for each in ranked):
        return []
    best = ranked[0]
    is_tied = any(each.score > best.score - _MARGIN for each in ranked[1:])
    is_met = any(each.glosses == best.glosses for each in statement.anchors) or best.names <= terms.flags.keys()
    is_described = any(word.number in gloss.numbers for gloss in terms.read)
    if is_described and (is_tied or is_met or not word.op or not best.names <= terms.names):
        return []
    names = " and ".join(f"`{name}`" for name in sorted(best.names))
    if is_tied:
        raise Unreadable(f"it is not plain that {names} is meant by", word.piece)
    if not best.names <= terms.names:
        raise Unreadable(f"the check does not test {names}, which is meant by", word.piece)
    return best.glosses


def unmet(statement: Statement, terms: Terms) -> list[frozenset[str]]:
    """The check's groups of fields that have no anchor yet."""
    return [names for names in terms.groups if all(names != anchor.names for anchor in statement.anchors)]


def rest_after(word: Word) -> list[Word]:
    """Of its clause, but for commas and what stands in brackets."""
    return [each for each in word.clause if each.at > word.at and not each.bracketed and each.tag != ","]


def counted_by(measure: Word) -> list[Word]:
    """The noun phrase that follows a number."""
    return list(takewhile(lambda word: word.tag in CONTENT, (word for word in measure.piece if word.at > measure.at)))


def rate(unit: str, gloss: Gloss) -> Fraction:
    """How many of the field's units make this one. Zero, if they measure different things."""
    if not unit:
        return Fraction(1)
    family, size, _ = UNITS[unit]
    if not gloss.unit:
        is_age = unit == "year" and "age" in gloss.known
        is_implied = family not in (*TIMES, "percent") and gloss.source == gloss.name and not gloss.has_other_unit
        return Fraction(is_age or is_implied)
    other, other_size, _ = UNITS[gloss.unit]
    return Fraction(size) / other_size if family == other else Fraction(0)


def compared(subject: str, op: str, measure: Word, scale: Fraction = Fraction(1)) -> str:
    def written(number: Fraction | None) -> str:
        number = (number or 0) * scale
        return str(number if number.denominator == 1 else float(number))

    if measure.upper is not None:
        return f"{subject} >= {written(measure.number)} && {subject} <= {written(measure.upper)}"
    return f"{subject} {op} {written(measure.number)}"


def fit_of(gloss: Gloss, statement: Statement, number: Word) -> float:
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


def moment_named(statement: Statement, word: Word, terms: Terms) -> Gloss | None:
    """Whose date or time this is. Among several, it needs a word of its own in the same clause."""
    taken = {name for each in statement.anchors if each.key.tag == "date" for name in each.names}
    moments = [gloss for gloss in terms.glosses.values() if gloss.kind == "moment"]
    candidates = [Candidate(fit_of(each, statement, word) - 2 * (each.name in taken), [each]) for each in moments]
    for gloss in chosen(candidates, word, statement, terms):
        own = gloss.senses.keys() - {sense for each in moments if each is not gloss for sense in each.senses}
        near = [*word.clause, *statement.having("subject") * (word.role == "duty" and not taken)]
        if len(moments) > 1 and not any(each.tag == "word" and each.sense in own for each in near):
            raise Unreadable(f"it is not plain that `{gloss.name}` is meant by", word.piece)
        return gloss
    return None
