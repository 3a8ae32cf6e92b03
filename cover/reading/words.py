"""Text as tagged words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property

import snowballstemmer

from jevctl.cover.reading import grammar, vocabulary
from jevctl.cover.reading.grammar import phrases
from jevctl.cover.reading.spellings import QUOTE, respelt

CONTENT = ("word", "light", "party", "vague")

_PARTS = r"(?:\([A-Za-z0-9]{1,4}\))"
_PLACE = rf"(?:(?:\d+(?:\.\d+)?[a-z]?|(?-i:[IVX]+|[A-Z](?:-\d+)?))\b{_PARTS}*|{_PARTS}+)"
_CITATION = (
    rf"\b\d+ (?:CFR|U\.S\.C\.) (?:part )?{_PLACE}(?:(?:,? (?:and|or) |, ){_PARTS}+)*|"
    r"\b(?:regulation|directive|decision) (?:\(E[UC]\) )?(?:no )?\d+/\d+(?:/E[UC])?|\b(?:form|clause) [A-Z]-\d+\w*|"
    r"\b(?:articles|sections|paragraphs) \d+(?:(?:,| and| or| to) \d+\b(?![.(]\d))+|"
    rf"(?:§+|\b(?:articles?|sections?|paragraphs?|subparagraphs?|points?|annex(?:es)?|appendix|chapters?|comments?))"
    rf"\s*{_PLACE}(?:(?:,? (?:and|or|through|to) |, )(?:{_PARTS}+|\d+(?:\.\d+|{_PARTS}){_PARTS}*))*"
    r"(?: of (?:this|the) (?:section|part|article|act|regulation))?"
)
_TOKEN = re.compile(
    rf"""(?P<quote>{QUOTE})
    |(?P<ref>(?-x:{_CITATION})|\b\d{{4}}\.\d+{_PARTS}+|{_PARTS}{{2,}})
    |(?P<item>\((?:[a-z]|[ivx]+|\d{{1,2}})\)|^\d{{1,2}}\.(?=\s))
    |(?P<clock>\b(?:(?:1[0-2]|0?[1-9])(?::[0-5]\d)?\ ?[ap]m|(?:[01]?\d|2[0-3]):[0-5]\d(?!:)|noon|midday|midnight)\b)
    |(?P<ambiguous>\b[1-9]\d{{0,2}}\.\d{{3}}\b(?:[.,]\d+)*|\b\d+,\d{{1,2}}\b|\b\d\ \d{{3}}(?=\ ?(?:ml|mg|g)\b)
        |(?<=\ )\u2013(?=[$€£]?\d))
    |(?P<number>(?:(?<![\w-])-)?(?:\d{{1,3}}(?:[, ]\d{{3}})+(?!\d)|\d+)(?:\.\d+)?(?:st|nd|rd|th)?)
    |(?P<word>e\.g\.|i\.e\.|[^\W\d_][^\W_]*)
    |(?P<mark>[^\s'_*-])""",
    re.VERBOSE | re.IGNORECASE,
)
_NEGATIVE = re.compile(r"^(?:un(?!der|i[tofqv]|til|less)(?=\w{4})|non(?=\w{4})|in(?=activ|valid|complete|eligib))")
_WEIGHTS = {"word": 1, "vague": 1, "ref": 1, "clock": 1, "unit": 0.5, "party": 0.4} | dict.fromkeys(
    ("light", "needs", "may", "before"), 0.3
)
_INITIALS = ("US", "IT")
_stemmer = snowballstemmer.stemmer("english")


class Unreadable(Exception):
    def __init__(self, why: str, words: "list[Word]") -> None:
        super().__init__(f'{why}: "{spoken(words)}"' if words else why)


@dataclass(eq=False)
class Word:
    text: str  # as written
    tag: str
    op: str = ""  # of a comparison or a measure
    number: Fraction | None = None
    upper: Fraction | None = None  # of a range
    unit: str = ""
    bracketed: bool = False
    # Its place, once the text is cut into statements.
    at: int = -1
    role: str = ""  # of its clause: heading, subject, duty, aside, idle, or one of CONDITIONS
    clause: list["Word"] = field(default_factory=list, repr=False)
    piece: list["Word"] = field(default_factory=list, repr=False)  # of its clause, between commas and conjunctions
    previous: "Word" = field(init=False, repr=False)
    next: "Word" = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.previous = self.next = BLANK if self.tag else self

    @property
    def lead(self) -> "Word":
        """The word before it, but for articles."""
        return self.previous.lead if self.previous.tag in ("the", "filler") else self.previous

    @property
    def weight(self) -> float:
        """How much it tells one field from another."""
        return _WEIGHTS.get(self.tag, 0.0)

    @property
    def lower(self) -> str:
        return self.text.lower()

    @property
    def stem(self) -> str:
        if self.lower in ("younger than", "older than", "years old", "years of age"):
            return "age"
        if self.text in _INITIALS:
            return self.text
        if self.tag == "clock":
            return f"minute {self.number}"
        if self.tag == "ref":
            return re.sub(r"^(§+|sections?|paragraphs?|\d+ cfr) ?| of th.*| (or|and) .*", "", self.lower)
        if self.tag == "party":  # a provider is not the act of providing
            return "the user" if self.lower in vocabulary.CLAIMANTS else f"the {stem_of(self.lower.split()[-1])}"
        base = _NEGATIVE.sub("", self.lower) if self.is_negative else self.lower
        if base.endswith("able") and len(base) > 8:  # what is refundable has not been refunded
            return base
        return self.unit if self.tag == "unit" else stem_of(self.lower.split()[1] if self.is_passive else base)

    @property
    def is_negative(self) -> bool:
        return self.tag == "word" and bool(_NEGATIVE.match(self.lower))

    @property
    def is_of_degree(self) -> bool:
        forms = self.lower, self.lower.removesuffix("ly"), self.lower[:-1] + "e", self.lower[:-3] + "y"
        return any(each in vocabulary.VAGUE for each in forms)

    @property
    def is_passive(self) -> bool:
        """ "Is allowed" may be a rule's verb, or part of what a field says."""
        return self.tag in ("may", "needs") and self.lower.startswith(("is ", "are "))

    @property
    def is_adverb(self) -> bool:
        return self.lower == "first" or (self.lower.endswith("ly") and not self.lower.endswith(("ply", "fly")))

    @property
    def is_participle(self) -> bool:
        return self.is_passive or self.lower.endswith("ed") or self.lower in vocabulary.IRREGULAR

    @cached_property
    def sense(self) -> str:
        return _SENSES.get(self.stem, self.stem)

    @property
    def family(self) -> str:
        """What its unit measures."""
        return grammar.UNITS[self.unit][0] if self.unit else ""


BLANK = Word("", "")


def has(words: Iterable[Word], *tags: str) -> bool:
    return any(word.tag in tags for word in words)


def first(words: Iterable[Word]) -> Word:
    return next(iter(words), BLANK)


@cache
def stem_of(text: str) -> str:
    return " ".join(_stemmer.stemWords(text.replace("isation", "ization").split()))


def sense_of(text: str) -> str:
    return Word(text, "word").sense


def senses(listed: str) -> frozenset[str]:
    return frozenset(map(sense_of, phrases(listed)))


def word_at(words: list[Word], place: int) -> Word:
    """A blank one beyond either end."""
    return words[place] if 0 <= place < len(words) else BLANK


def spoken(words: list[Word]) -> str:
    return re.sub(r" ([,;:.])", r"\1", " ".join(word.text for word in words))


def words_of(text: str) -> list[Word]:
    return list(_phrased([Word(found[0], found.lastgroup or "") for found in _TOKEN.finditer(respelt(text))]))


def name_words(name: str) -> list[Word]:
    """Of an identifier or a value, in snake or camel case."""
    return words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("_", " "))


def _phrased(tokens: list[Word]) -> Iterator[Word]:
    """The longest known phrase at each place."""
    at = 0
    while at < len(tokens):
        runs = (tokens[at : at + size] for size in range(min(6, len(tokens) - at), 0, -1))
        run = next((run for run in runs if " ".join(each.lower for each in run) in _PHRASES), None)
        following = word_at(tokens, at + len(run or ()))
        is_number = following.tag == "number" or following.lower in (*grammar.NUMBERS, "$", "€", "£")
        is_number |= following.lower == "to" and word_at(tokens, at + 1).lower == "up"
        opens_a_limit = following.lower == "than" or (is_number and tokens[at].lower in ("and", "or"))
        if run and run[-1].lower != "than" and opens_a_limit:
            run = run[:1] if run[0].lower in _PHRASES else None  # "or more than" and "or over 5" hold no phrase
        if run:
            text = " ".join(each.text for each in run)
            is_noun = text.lower() in ("will", "can") and word_at(tokens, at - 1).text in ("a", "the", "The")
            tag, detail = ("word", "") if is_noun or text in _INITIALS else _PHRASES[text.lower()]
            yield Word(text, tag, unit=detail) if tag == "unit" else Word(text, tag, op=detail)
        else:
            yield _single(tokens[at])
        at += len(run) if run else 1


def _single(word: Word) -> Word:
    if word.tag == "number":
        word.number = Fraction(re.sub(r"[^\d.-]", "", word.text))
    elif word.tag == "clock":
        word.number = Fraction(_minute_of(word.lower))
    elif word.tag == "mark":
        word.tag = {"!": ".", "?": ".", "—": ",", "–": "to"}.get(word.text, word.text)  # noqa: RUF001
    elif word.tag == "word" and re.search(r"\w{3}(ly|ful)$", word.lower):
        word.tag = "word" if word.lower in (*vocabulary.PLAIN_ADVERBS, *vocabulary.WEIGHTY) else "vague"
    return word


def _minute_of(clock: str) -> int:
    if not (found := re.match(r"(\d+)(?::(\d+))? ?([ap]m)?", clock)):
        return 0 if clock == "midnight" else 12 * 60
    hour = int(found[1]) % 12 + 12 * (found[3] == "pm") if found[3] else int(found[1])
    return 60 * hour + int(found[2] or 0)


def _table() -> dict[str, tuple[str, str]]:
    table = {phrase: ("word", "") for line in vocabulary.SYNONYMS for phrase in phrases(line) if " " in phrase}
    table |= dict.fromkeys(vocabulary.WEIGHTY, ("word", ""))
    for tag, listed in ("light", vocabulary.LIGHT), ("party", vocabulary.PARTIES), ("vague", vocabulary.VAGUE):
        table |= dict.fromkeys(listed, (tag, ""))
    table |= {phrase: (tag, "") for tag, listed in grammar.ROLES.items() for phrase in phrases(listed)}
    for tag, ops in ("than", grammar.COMPARISONS), ("limit", grammar.LIMITS), ("or more", grammar.TRAILING):
        table |= {phrase: (tag, op) for op, listed in ops.items() for phrase in phrases(listed)}
    return table | {each: ("unit", unit) for unit, (_, _, listed) in grammar.UNITS.items() for each in phrases(listed)}


_PHRASES = _table()
_SENSES = {stem_of(word): stem_of(phrases(line)[0]) for line in vocabulary.SYNONYMS for word in phrases(line)}
