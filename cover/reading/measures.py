"""Gathering each number, with its unit and comparator, into one word: a measure."""

import re
from fractions import Fraction
from itertools import zip_longest

from jevctl.cover.reading.grammar import MONTHS, NUMBERS, ORDINALS, SCALES, TIMES
from jevctl.cover.reading.words import CONTENT, Word, spoken, words_of
from jevctl.cover.syntax import OPPOSITE

_ORDER = {"later than": ">", "earlier than": "<", "sooner than": "<"}
_FINITE = ("must", "may", "is")


def measured(text: str) -> list[Word]:
    words = _with_numbers(words_of(text))
    _gather_dates(words)
    _fold_negations(words)
    at = 0
    while at < len(words):
        at = _gather(words, at) + 1 if words[at].tag == "number" else at + 1
    for word, following in zip_longest(words, words[1:]):
        # "under this section", "over the phone": with no quantity in sight they are mere prepositions.
        if word.lower in ("under", "over", "within") and word.tag == "than" and _tag(following) != "least":
            word.tag = "link" if word.lower != "over" or _tag(following) != "the" else "than"
    return words


def _tag(word: Word | None) -> str:
    return word.tag if word else ""


def _at(words: list[Word], place: int) -> Word:
    return words[place] if 0 <= place < len(words) else Word("", "")


def _merge(words: list[Word], first: int, last: int, into: Word) -> int:
    into.text = spoken(words[first : last + 1])
    words[first : last + 1] = [into]
    return first


def _with_numbers(words: list[Word]) -> list[Word]:
    done: list[Word] = []
    for place, word in enumerate(words):
        last, following = _at(done, len(done) - 1), _at(words, place + 1)
        compared = last.tag in ("than", "only") or following.tag == "or more"
        compared |= word.lower == "one" and any(each.tag in ("only", "limit") for each in done[-3:])
        value = NUMBERS.get(word.lower)
        if word.lower in ORDINALS and following.family in TIMES:
            value = ORDINALS[word.lower]
        elif word.lower in ("once", "twice") and compared:
            value = 1 if word.lower == "once" else 2
        elif word.lower in ("a", "an") and last.tag == "than" and (following.unit or following.lower in SCALES):
            value = 1
        elif word.lower == "one" and not (compared or following.unit or following.lower in SCALES or last.number):
            value = None  # more often an article than a count
        if word.lower in SCALES and last.number:
            last.number, last.text = last.number * SCALES[word.lower], f"{last.text} {word.text}"
        elif value and last.number and last.text[0].isalpha() and last.number % 10 == 0 and value < last.number:
            last.number, last.text = last.number + value, f"{last.text} {word.text}"
        elif (
            word.tag == ")" and len(done) > 2 and done[-2].tag == "(" and last.number and done[-3].number == last.number
        ):
            del done[-2:]  # "ten (10) days"
        elif not (word.tag == "item" and last.number and word.text == f"({last.number})"):
            done.append(word if value is None else Word(word.text, "number", number=Fraction(value)))
    return done


def _gather_dates(words: list[Word]) -> None:
    """`2 August 2028` and `August 2, 2028`. The date is kept as the number YYYYMMDD."""
    for at in range(len(words)):
        run = [word for word in words[at : at + 4] if word.tag != ","][:3]
        if len(run) == 3 and run[2].number and 1900 < run[2].number < 2200:
            day, month = run[:2] if run[0].number else (run[1], run[0])
            if day.number and month.lower in MONTHS:
                date = run[2].number * 10_000 + (MONTHS.index(month.lower) + 1) * 100 + day.number
                _merge(words, at, words.index(run[2]), Word("", "date", number=date))


def _fold_negations(words: list[Word]) -> None:
    """ "No more than" is one comparator. The "not" of "must not exceed" stays, as it may govern a whole list."""
    for at in reversed(range(len(words))):
        word = words[at]
        if word.lower in _ORDER:
            word.tag, word.op = "than", _ORDER[word.lower]
        compared = at + 1 + (_at(words, at + 1).lower == "to")
        governs = word.lower == "not" and _at(words, at - 1).tag in _FINITE
        if word.lower in ("no", "not") and _at(words, compared).tag == "than" and not governs:
            _merge(words, at, compared, Word("", "than", op=OPPOSITE[words[compared].op]))


def _gather(words: list[Word], at: int) -> int:
    measure, first, last = Word("", "measure", number=words[at].number), at, at
    if _at(words, first - 1).family in ("dollars", "euros", "pounds"):
        first -= 1
        measure.unit = words[first].unit
    last = _range(words, first, last, measure)
    last += _at(words, last + 1).lower in ("further", "additional", "full") and bool(_at(words, last + 2).unit)
    for _ in range(2):  # "3 or more days", "3 days or more"
        following = _at(words, last + 1)
        if following.tag == "unit" and measure.unit in ("", following.unit):
            measure.unit, last = following.unit, last + 1
        elif following.tag == "or more":
            measure.op, last = following.op, last + 1
    if measure.upper is not None:
        measure.op = "between"
        first -= _at(words, first - 1).lower in ("between", "from", "within")
    elif not measure.op:
        first = _leading_comparator(words, first, measure)
    at = _merge(words, first, last, measure)
    if not measure.op:
        at = _distant_comparator(words, at)
    if measure.family in TIMES and _at(words, at + 1).tag == "before":
        _count_backwards(measure)
    return at


def _count_backwards(measure: Word) -> None:
    """ "No later than 3 days before" is at least 3 days. "Up to 3 days before" is said of both, so it stays unread."""
    if re.search(r"\b(later|latest|earlier|earliest|sooner|by)\b", measure.lower):
        measure.op = measure.op.translate(str.maketrans("<>", "><"))
    elif "up to" in measure.lower:
        measure.tag = "ambiguous"


def _range(words: list[Word], first: int, last: int, measure: Word) -> int:
    joint = last + 1 + (_at(words, last + 1).tag == "unit")
    end = joint + 1 + (_at(words, joint + 1).tag == "unit")
    opener, word = _at(words, first - 1).lower, _at(words, joint)
    is_range = word.lower == "to" or word.tag == "to" or (word.lower == "and" and opener == "between")
    if not (is_range and _at(words, end).tag == "number") or (opener == "from" and joint > last + 1):
        return last
    if joint > last + 1 and words[last + 1].unit != _at(words, end + 1).unit:
        return last
    measure.upper = words[end].number
    return end


def _leading_comparator(words: list[Word], first: int, measure: Word) -> int:
    before = first - 1
    while (
        _at(words, before).lower in ("the", "a", "of", "period", "total", "age") or _at(words, before).tag == "filler"
    ):
        before -= 1
    word = _at(words, before)
    if word.tag in ("than", "limit"):
        measure.op = word.op
    elif word.tag == "only" or (word.lower == "by" and measure.family in TIMES):
        measure.op = "<="
    elif word.lower == "after" and measure.family in TIMES and before == first - 1:
        measure.op = ">"
    return before if measure.op else first


def _distant_comparator(words: list[Word], at: int) -> int:
    """ "3 bags or fewer", "the maximum refund is 500", "only make one call"."""
    measure = words[at]
    for place in range(at + 1, at + 4):
        word = _at(words, place)
        if word.tag == "or more" or (word.tag in ("than", "limit") and _at(words, place + 1).tag in (".", ",", "")):
            measure.op = words.pop(place).op
            return at
        if word.tag not in CONTENT:
            break
    for place in range(at - 1, -1, -1):
        if words[place].tag == "limit":
            measure.op = words.pop(place).op
            return at - 1
        if words[place].tag not in (*CONTENT, "is", "the", "link", "filler", "must", "unit", "per"):
            break
    return at
