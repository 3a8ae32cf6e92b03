"""What a field's name and description say, and how well some words of a text fit that."""

import re
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from functools import cache
from itertools import pairwise, takewhile

from jevctl.cover.prose import is_sentence
from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.measures import measured
from jevctl.cover.reading.numbers import with_numbers
from jevctl.cover.reading.words import CONTENT, Word, first, name_words, word_at, words_of
from jevctl.cover.rules import Field
from jevctl.cover.values import MOMENTS

_REMARK = re.compile(r"(:| \(|;|, (empty|ignored|if|rather|with no|0)\b).*")
# Its words are of the opposite case, so they account for none of the text's.
_ABSENCE = re.compile(r"\b(0|zero|empty|false|negative) (if|when|for|in|means)\b[^;,)]*", re.IGNORECASE)
_IN_UNITS = re.compile(r"\bin (\w+s|\w\w?|pence)\W*$|\((\w\w?|pence)\)$")
_SCALED = re.compile(r"[$€£] ?[KkMm]\b|\b(thousands|millions|billions|as a decimal|0-1)\b")
_FRACTION = re.compile(r"\b(as a fraction|0(\.0)? (to|and) 1(\.0)?(?!\.?\d)|0\.\d+ (means|is|for|=) [1-9]\d* ?%)")


class Gloss:
    def __init__(self, name: str, field: Field, seen: Collection[str]) -> None:
        self.name, self.type, self.is_tool = name, field.type, field.names_tool(name)
        is_list = field.type.startswith("list")
        is_amount = is_list or field.type in ("int", "float")
        self.kind = "moment" if field.type in MOMENTS else "amount" if is_amount else field.type
        self.is_series = field.type in ("list[int]", "list[float]")
        self.source = f"size({name})" if is_list else name
        self.title, self.core, described = _words(name, field.description)  # the core is without its remarks
        self.words = [*self.title, *described]
        self.senses = {word.sense: word.weight for word in (*self.title, *self.core) if word.weight}
        self.known = {word.sense for word in self.words}
        self.opposites = {word.sense for word in words_of(field.description)} - self.known
        self.may_be_absent = bool(_ABSENCE.search(field.description))
        self.numbers = {word.number for word in with_numbers(described) if word.tag == "number"}
        self.limits = _limits(field.description)
        self.unit = _unit(described) or first(w for w in self.title if w.unit and not coverage([w], described)).unit
        if self.unit in ("", "percent") and _FRACTION.search(field.description) and "in perc" not in field.description:
            self.unit = "fraction"
        is_scaled = bool(_SCALED.search(field.description))
        self.unit = "" if is_scaled else self.unit
        names_a_unit = is_scaled or any(word.unit and word.family not in TIMES for word in described)
        self.has_other_unit = not self.unit and (names_a_unit or bool(_IN_UNITS.search(field.description)))
        has_sentences = any(map(is_sentence, seen)) and not field.values
        self.is_prose = field.type == "string" and (field.is_prose or has_sentences)
        self.values = set() if self.is_prose else {*field.values, *seen} - {""}
        self.listed = set(re.findall(r"\b[a-z]+(?:_[a-z0-9]+)+\b", field.description))  # values that it spells out

    @property
    def predicate(self) -> Word:
        """What its description asserts: what follows its "is", or else its first participle."""
        after = next((self.core[at + 1 :] for at, word in enumerate(self.core) if word.tag == "is"), [])
        asserted = [word for word in after if word.tag in CONTENT and not word.is_adverb]
        return first([*asserted, *(word for word in self.core if word.is_participle)])

    @property
    def items(self) -> list[Word]:
        """What a list has one entry for: the bags, of "the items in each bag"."""
        each = next((at for at, word in enumerate(self.core) if word.lower in ("each", "every", "per")), None)
        if each is not None:
            return list(takewhile(lambda word: word.tag in CONTENT, self.core[each + 1 :]))
        units = {b.sense for a, b in pairwise(self.core) if a.lower == "in" and self.is_series}
        return [word for word in (*self.title, *self.core) if word.sense not in units]

    def fit(self, nearness: Mapping[Word, float]) -> float:
        """The weight of its senses among the words, each where it is nearest."""
        nearest = {word.sense: nearness[word] for word in sorted(nearness, key=nearness.__getitem__)}
        return sum(weight * nearest.get(sense, 0) for sense, weight in self.senses.items())


def coverage(of: Iterable[Word], by: Iterable[Word]) -> float:
    said, weights = {word.sense for word in by}, {word.sense: word.weight for word in of}
    return sum(weight for sense, weight in weights.items() if sense in said) / (sum(weights.values()) or 1.0)


@cache
def _words(name: str, description: str) -> tuple[list[Word], list[Word], list[Word]]:
    title = name_words(name)
    return title, words_of(_REMARK.sub("", description)) or title, words_of(_ABSENCE.sub(r"\1", description))


@cache
def _limits(description: str) -> set[tuple[Fraction | None, str]]:
    return {(word.number, word.op) for word in measured(description) if word.tag == "measure"}


def _unit(words: list[Word]) -> str:
    """Of "hours worked in the week", the hour; of "USD cents", the cent; of "sacks, 20 to the tonne", none."""
    units = [(word_at(words, at - 1), word) for at, word in enumerate(words) if word.unit]
    units = [
        (a, b) for a, b in units if a.lower not in ("a", "the", "half") or b.lower[-1] == "s" or b.unit == "percent"
    ]
    stated = [unit for before, unit in units if before.lower == "in" or unit.family not in TIMES]
    loose = [unit for before, unit in units if before.tag in ("", "(", ",") or unit.lower.endswith("s")]
    smaller = [unit for before, unit in units if unit.unit == "cent" and (before.unit or before.lower == "in")]
    return first([*smaller, *stated, *loose]).unit
