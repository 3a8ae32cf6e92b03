"""Gathering each number, with its unit and comparator, into one word: a measure."""

import re
from fractions import Fraction
from itertools import zip_longest

from jevctl.cover.reading.grammar import MONTHS, SCALES, TIMES, UNITS
from jevctl.cover.reading.idioms import (
    mark_others,
    open_choices,
    repeat_verbs,
    share_units,
    spell_out_fractions,
    spell_out_multiples,
)
from jevctl.cover.reading.numbers import HALF, is_and_a_half, with_numbers
from jevctl.cover.reading.words import CONTENT, Word, spoken, word_at, words_of
from jevctl.cover.syntax import OPPOSITE

_ORDER = {"later than": ">", "earlier than": "<", "sooner than": "<"}
_SPLIT_COMPARATIVES = {
    **dict.fromkeys(("less", "fewer", "lower"), ("than", "<")),
    **dict.fromkeys(("more", "greater", "higher"), ("than", ">")),
}
_ENDS = ("", ".", ",", ";", "and", "if", "unless")
_BACKWARDS = ("ahead", "prior", "beforehand", "early", "earlier", "ago", "previously", "advance")
_FINITE = ("must", "may", "is")


def measured(text: str) -> list[Word]:
    words = with_numbers(words_of(text))
    spell_out_multiples(words)
    spell_out_fractions(words)
    open_choices(words)
    _gather_dates(words)
    _join_comparatives(words)
    _fold_negations(words)
    at = 0
    while at < len(words):
        at = _gather(words, at) + 1 if words[at].tag == "number" else at + 1
    for word, following in zip_longest(words, words[1:]):
        # "under this section", "over the phone": with no quantity in sight they are mere prepositions.
        if word.lower in ("under", "over", "within") and word.tag == "than" and _tag(following) != "least":
            word.tag = "link" if word.lower != "over" or _tag(following) != "the" else "than"
        if word.tag == "link" and following and following.lower == "that":  # "of that notice" begins no clause
            following.tag = "the"
    share_units(words)
    mark_others(words := repeat_verbs(words))
    return words


def _tag(word: Word | None) -> str:
    return word.tag if word else ""


def _merge(words: list[Word], first: int, last: int, into: Word) -> int:
    into.text = spoken(words[first : last + 1])
    words[first : last + 1] = [into]
    return first


def _gather_dates(words: list[Word]) -> None:
    """`2 August 2028` and `August 2, 2028`. The date is kept as the number YYYYMMDD."""
    for at in range(len(words)):
        run = [word for word in words[at : at + 4] if word.tag != ","][:3]
        if len(run) == 3 and run[2].number and 1900 < run[2].number < 2200:
            day, month = run[:2] if run[0].number else (run[1], run[0])
            if day.number and day.number < 100 and month.lower in MONTHS:
                date = run[2].number * 10_000 + (MONTHS.index(month.lower) + 1) * 100 + day.number
                _merge(words, at, words.index(run[2]), Word("", "date", number=date))


def _join_comparatives(words: list[Word]) -> None:
    """ "Less liability than" is a comparator with its noun inside."""
    for at, word in enumerate(words):
        closing, op = _SPLIT_COMPARATIVES.get(word.lower, ("", ""))
        end = next((each for each in words[at + 2 : at + 4] if each.lower == closing), None)
        if end and all(each.tag in (*CONTENT, "link") for each in words[at + 1 : words.index(end)]):
            word.tag, end.tag, end.op = "filler", "than", op


def _fold_negations(words: list[Word]) -> None:
    """ "No more than" is one comparator. The "not" of "must not exceed" stays, as it may govern a whole list."""
    for at in reversed(range(len(words))):
        word = words[at]
        if word.lower in _ORDER:
            word.tag, word.op = "than", _ORDER[word.lower]
        compared = at + 1 + (word_at(words, at + 1).lower == "to")
        governs = word.lower == "not" and word_at(words, at - 1).tag in _FINITE
        if word.lower in ("no", "not") and word_at(words, compared).tag == "than" and not governs:
            _merge(words, at, compared, Word("", "than", op=OPPOSITE[words[compared].op]))


def _gather(words: list[Word], at: int) -> int:
    measure, first, last = Word("", "measure", number=words[at].number), at, at
    if word_at(words, first - 1).family in ("dollars", "euros", "pounds"):
        first -= 1
        measure.unit = words[first].unit
    last = _range(words, first, last, measure)
    last += word_at(words, last + 1).lower in ("further", "additional", "full") and bool(word_at(words, last + 2).unit)
    for _ in range(2):  # "3 or more days", "3 days or more"
        following = word_at(words, last + 1)
        if following.tag == "unit" and measure.unit in ("", following.unit):
            measure.unit = following.unit
            last = _remainder(words, last + 1, measure)
        elif following.tag == "or more":
            measure.op, last = following.op, last + 1
    if measure.upper is not None:
        measure.op = "between"
        first -= word_at(words, first - 1).lower in ("between", "from", "within")
    elif not measure.op:
        first = _leading_comparator(words, first, measure)
    at = _merge(words, first, last, measure)
    if not measure.op:
        at = _distant_comparator(words, at)
    if measure.family in (*TIMES, ""):  # nights and trading days are no units
        _count_backwards(measure, words[at + 1 : at + 3 + (not measure.unit)])
    return at


def _remainder(words: list[Word], last: int, measure: Word) -> int:
    """Adds the rest of "1 hour and 30 minutes" or "a minute and a half"."""
    if measure.number is None or measure.upper is not None:
        return last
    if is_and_a_half(words[last + 1 :]):
        measure.number += HALF
        return last + 3
    rest = last + 1 + (word_at(words, last + 1).lower == "and")
    number, unit = word_at(words, rest).number, word_at(words, rest + 1)
    if not (number and unit.family == measure.family and number * _size(unit) < _size(measure)):
        return last
    measure.number, measure.unit = measure.number * _size(measure) / _size(unit) + number, unit.unit
    return rest + 1


def _size(word: Word) -> Fraction:
    return Fraction(UNITS[word.unit][1])


def _count_backwards(measure: Word, following: list[Word]) -> None:
    """ "No later than 3 days before" is at least 3 days. "Up to 3 days before" is said of both, so it stays unread."""
    is_ordered = re.search(r"\b(later|latest|earlier|earliest|sooner|by|before|after|prior)\b", measure.lower)
    is_before = word_at(following, 0).tag == "before"
    may_be_before = any(word.tag == "before" or word.lower in _BACKWARDS for word in following)
    if is_ordered and is_before:
        measure.op = measure.op.translate(str.maketrans("<>", "><"))
    elif (is_ordered and may_be_before) or (is_before and "up to" in measure.lower):
        measure.tag = "ambiguous"


def _range(words: list[Word], first: int, last: int, measure: Word) -> int:
    joint = last + 1 + (word_at(words, last + 1).tag == "unit")
    end = joint + 1 + (word_at(words, joint + 1).tag == "unit")
    opener, word = word_at(words, first - 1).lower, word_at(words, joint)
    spans = opener == "between" or (opener == "within" and word_at(words, last + 1).family not in TIMES)
    is_range = word.lower in ("to", "through") or word.tag == "to" or (word.lower == "and" and spans)
    if not (is_range and word_at(words, end).tag == "number") or (opener == "from" and joint > last + 1):
        return last
    if joint > last + 1 and measure.number is not None:  # "between 90 minutes and 3 hours"
        lower, upper = words[last + 1], word_at(words, end + 1)
        if lower.family != upper.family:
            return last
        measure.number *= _size(lower) / _size(upper)
    measure.upper = words[end].number
    # "2 to 5 million" may share its scale, and "a ratio of 1 to 4" be no range.
    low, high = (re.search(f"({'|'.join(SCALES)})$", words[each].lower) for each in (last, end))
    is_ratio = opener not in ("between", "from") and any(each.stem in ("ratio", "odd") for each in words)
    if (high and not low and measure.number) or is_ratio:
        measure.tag = "ambiguous"
    return end


def _leading_comparator(words: list[Word], first: int, measure: Word) -> int:
    before = first - 1
    while (
        word_at(words, before).lower in ("the", "a", "of", "period", "total", "age")
        or word_at(words, before).tag == "filler"
    ):
        before -= 1
    word = word_at(words, before)
    is_count = not measure.unit and word_at(words, first + 1).tag in (*CONTENT, "or more")  # "after 11" may be an hour
    if word.tag in ("than", "limit"):
        measure.op = word.op
    elif word.tag == "only" or (word.lower == "by" and measure.family in TIMES):
        measure.op = "<="
    elif word.lower == "after" and before == first - 1 and (measure.family in TIMES or is_count):
        measure.op = ">" if measure.unit else ">="
    return before if measure.op else first


def _distant_comparator(words: list[Word], at: int) -> int:
    """ "3 bags or fewer", "the maximum refund is 500", "only make one call"."""
    measure = words[at]
    for place in range(at + 1, at + 4):
        word = word_at(words, place)
        if word.tag == "or more" or (word.tag in ("than", "limit") and word_at(words, place + 1).tag in _ENDS):
            measure.op = words.pop(place).op
            return at
        if word.tag not in CONTENT:
            break
    for place in range(at - 1, -1, -1):
        if words[place].tag == "limit" and word_at(words, place - 1).tag == "not":
            break  # "must not limit them to 3" asks for no fourth
        if words[place].tag == "limit":
            measure.op = words.pop(place).op
            return at - 1
        if words[place].tag not in (*CONTENT, "is", "the", "link", "filler", "must", "unit", "per", "least", "most"):
            break
    return at
