"""What is known of each field, and how well a run of words speaks of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise, takewhile
from typing import TypeVar

from jevctl.cover.prose import is_sentence
from jevctl.cover.reading.measures import measured
from jevctl.cover.reading.names import DIMENSIONS
from jevctl.cover.reading.vocabulary import FREQUENCIES
from jevctl.cover.reading.words import CONTENT, Word, name_words
from jevctl.cover.rules import Field
from jevctl.cover.samples import Samples
from jevctl.cover.values import MOMENTS, NUMBERS, element_of

Weights = dict[Word, float]
Option = TypeVar("Option")

_MARGIN = 1.15  # by which the best candidate must lead


class Profile:
    def __init__(self, name: str, field: Field, samples: Samples) -> None:
        seen = samples.strings.get(name, frozenset())
        self.name, self.type = name, field.type
        self.named = [word for word in name_words(name) if is_meaningful(word)]
        self.description = measured(field.description)
        self.described = [word for word in self.description if is_meaningful(word)]
        self.core = _core(self.description)
        self.precedes = {later for earlier, later in samples.precedes if earlier == name}
        self.stems = {word.stem for word in (*self.named, *self.described)}
        self.senses = {word.sense for word in (*self.named, *self.described)}
        self.tags = {word.tag for word in (*name_words(name), *self.description)}
        self.is_tool = field.names_tool(name)
        sentences = any(map(is_sentence, seen))
        self.is_prose = field.type == "string" and (field.is_prose or (sentences and not field.values))
        self.values = [] if self.is_prose else sorted({*field.values, *seen} - {""})
        self._value_senses = {word.sense for value in self.values for word in name_words(value)}
        self.may_be_empty = field.type == "string" and ("" in seen or "empty" in field.description or field.is_prose)
        self.rarity: dict[str, float] = {}

    @property
    def is_number(self) -> bool:
        return self.type in NUMBERS

    @property
    def is_moment(self) -> bool:
        return self.type in MOMENTS

    @property
    def is_now(self) -> bool:
        """No text names the moment at which it is applied."""
        return self.is_moment and (self.name == "as_of" or bool(self.stems & {"now", "today", "evalu"}))

    @property
    def is_list(self) -> bool:
        return element_of(self.type) is not None

    @property
    def units(self) -> list[str]:
        """Those that it is counted in, and not those of "fees in the month"."""
        words = [*self.description, *reversed(self.named)]
        return [
            word.unit
            for before, word in zip([None, *words], words, strict=False)
            if word.tag == "unit"
            if word.unit == "percent"
            or not (before and (before.tag in ("the", "per", "that") or before.lower == "last"))
            if word.lower.endswith("s") or word.family not in ("clock", "months", "business")
        ]

    @property
    def origin(self) -> list[Word]:
        """What its period is counted from: "days from *the complaint* until the reply"."""
        opens = (
            at for at, word in enumerate(self.core) if word.lower in ("after", "since", "before", "from", "between")
        )
        rest = self.core[next(opens, len(self.core)) + 1 :]
        return list(takewhile(lambda word: word.tag not in ("until", "and", "that") and word.lower != "to", rest))

    @property
    def ends_at_an_event(self) -> bool:
        return any(word.tag == "until" for word in self.core)

    @property
    def things(self) -> set[str]:
        """The senses of the nouns that say whose number or moment it is."""
        nouns = {word.sense for word in (*self.named, *self.core) if word.tag == "word" and not word.is_participle}
        return nouns - {word.sense for word in self.origin} - DIMENSIONS

    @property
    def actor(self) -> Word | None:
        """Who did what a flag records: "*a manager* approved it"."""
        pairs = pairwise(self.core)
        return next((noun for noun, verb in pairs if noun.tag in ("word", "party") and verb.is_participle), None)

    def knows(self, word: Word) -> bool:
        if word.lower in FREQUENCIES and not self.is_number:  # a flag's "that year" does not say "annually"
            return word.stem in self.stems
        return is_meaningful(word) and word.sense in self.senses

    def is_called(self, word: Word) -> bool:
        return any(word.sense == each.sense for each in self.named)

    def may_hold(self, word: Word) -> bool:
        return word.sense in self._value_senses

    def is_listed_by(self, words: list[Word]) -> bool:
        """Whether they name all its values."""
        needed = {word.sense for value in self.values for word in name_words(value) if word.tag == "word"}
        return bool(needed) and needed <= {word.sense for word in words}

    def share_in(self, words: list[Word]) -> float:
        """Of what its description says."""
        said = {word.sense for word in self.described if word.tag == "word"}
        return len(said & {word.sense for word in words}) / max(2, len(said))

    def score(self, weights: Weights) -> float:
        best: dict[str, float] = {}
        for word, weight in weights.items():
            if self.knows(word):
                weight *= self.rarity[word.sense] * (1 if word.stem in self.stems else 0.8)
                weight *= 1.3 if self.is_called(word) else 1
                best[word.sense] = max(best.get(word.sense, 0), weight * (1 if word.tag in ("word", "vague") else 0.4))
        return sum(best.values())


def _core(description: list[Word]) -> list[Word]:
    """What it says, without "true if" before it and remarks after it."""
    opening = [word.lower for word in description[:2]]
    words = description[2:] if opening in (["true", "if"], ["true", "when"], ["true", "where"]) else description
    ends = (
        at for at, word in enumerate(words) if at and (word.tag in ("(", ";", "aside", "if") or word.lower == "false")
    )
    return words[: next(ends, None)]


def profiles_of(fields: Mapping[str, Field], samples: Samples) -> list[Profile]:
    profiles = [Profile(name, field, samples) for name, field in fields.items()]
    sharing = Counter(sense for profile in profiles for sense in profile.senses)
    for profile in profiles:
        profile.rarity = {sense: sharing[sense] ** -0.5 for sense in profile.senses}
    return profiles


def is_meaningful(word: Word) -> bool:
    return word.tag in (*CONTENT, "unit", "ref", "limit") or word.is_passive


def weighed(*groups: tuple[Iterable[Word], float]) -> Weights:
    """A word counts by the last group that holds it."""
    return {word: weight for words, weight in groups for word in words}


def fading(words: Iterable[Word], weight: float) -> Weights:
    """A phrase names its thing first, and then describes it."""
    return {
        word: weight * 0.85**place for place, word in enumerate(w for w in words if w.tag in ("word", "vague", "ref"))
    } | {word: weight * 0.5 for word in words if word.tag in ("light", "party", "unit", "limit")}


def clear_best(scores: Mapping[Option, float]) -> Option | None:
    """None where nothing fits, or two fit about as well."""
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    if not ranked or scores[ranked[0]] <= 0 or (ranked[1:] and scores[ranked[0]] < _MARGIN * scores[ranked[1]]):
        return None
    return ranked[0]
