"""Numbers that are spelt out, scaled, or said twice."""

from fractions import Fraction

from jevctl.cover.reading.grammar import MONEY, NUMBERS, ORDINALS, SCALES, TIMES
from jevctl.cover.reading.words import CONTENT, Word, spoken, word_at

HALF = Fraction(1, 2)
_SIGNS = {"positive": ">", "negative": "<"}


def with_numbers(words: list[Word]) -> list[Word]:
    done: list[Word] = []
    at = 0
    while at < len(words):
        word, value = words[at], _value(words, at)
        if value is not None:
            value, end = _compound(words, at, value)
            if is_and_a_half(words[end:]) and words[end - 1].lower not in SCALES:
                value, end = value + HALF, end + 3
            done.append(Word(spoken(words[at:end]), "number", number=value))
            at = end + _repetition(words[end : end + 3], value)
            continue
        if word.lower == "half" and word_at(words, at + 1).lower in ("a", "an") and word_at(words, at + 2).unit:
            word, at = Word(spoken(words[at : at + 2]), "number", number=HALF), at + 1
        if word.lower == "nonzero":
            word = Word(word.text, "measure", op="!=", number=Fraction(0))
        is_sign = word_at(words, at - 1).tag in ("filler", "is", "not") and word_at(words, at + 1).tag not in CONTENT
        if word.lower in _SIGNS and (is_sign or word_at(words, at + 1).lower in ("balance", "amount", "total")):
            word = Word(word.text, "measure", op=_SIGNS[word.lower], number=Fraction(0))
        done.append(word)
        at += 1
    return done


def is_and_a_half(words: list[Word]) -> bool:
    return [word.lower for word in words[:3]] == ["and", "a", "half"]


def _value(words: list[Word], at: int) -> Fraction | None:
    word, last, following = words[at], word_at(words, at - 1), word_at(words, at + 1)
    if word.tag == "clock":
        return None
    compared = last.tag in ("than", "only") or following.tag == "or more"
    sized = bool(following.unit) or following.lower in SCALES
    if word.lower in ORDINALS and following.family in TIMES and last.lower != "of":  # "of first-year pay" is a name
        return Fraction(ORDINALS[word.lower])
    if word.lower in ("once", "twice") and (compared or following.lower == "at most"):
        if word.lower == "twice" and following.lower in ("that", "this", "as", "those"):
            return None
        return Fraction(1 if word.lower == "once" else 2)
    is_limited = last.tag == "than" or word_at(words, at - 2).tag == "limit" or word_at(words, at + 2).tag == "or more"
    if word.lower in ("a", "an") and sized and is_limited:
        return Fraction(1)
    if word.lower == "one":  # more often an article than a count
        limited = any(each.tag in ("only", "limit") for each in words[max(0, at - 3) : at])
        opens_a_range = last.lower in ("between", "from") and following.lower in ("and", "to")
        counts = last.tag in ("light", "word") and following.tag == "word" and following.lower not in ("way", "off")
        return Fraction(1) if compared or sized or limited or opens_a_range or counts else None
    return Fraction(NUMBERS[word.lower]) if word.lower in NUMBERS else word.number


def _compound(words: list[Word], at: int, group: Fraction) -> tuple[Fraction, int]:
    """ "Two thousand five hundred and fifty", and where it ends."""
    total, room = Fraction(0), 10 if words[at].lower in NUMBERS and group >= 20 else 0
    is_money = word_at(words, at - 1).family in MONEY
    while True:
        step = 1 + (word_at(words, at + 1).lower == "and" and room >= 100)
        word = word_at(words, at + step)
        if word.text == "K" and not is_money:  # it may be kelvin
            word.tag = "ambiguous"
        if word.lower in SCALES and step == 1 and word.tag != "ambiguous":
            room = SCALES[word.lower]
            total, group = (total + group * room, Fraction(0)) if room >= 1000 else (total, group * room)
        elif 0 < NUMBERS.get(word.lower, 0) < room:
            group, room = group + NUMBERS[word.lower], 10 if NUMBERS[word.lower] >= 20 else 0
        else:
            return total + group, at + 1
        at += step


def _repetition(following: list[Word], value: Fraction) -> int:
    """The length of the "(30)" in "thirty (30) days"."""
    if [word.text for word in following[:1]] == [f"({value})"]:
        return 1
    return 3 if [word.text for word in following] == ["(", str(value), ")"] else 0
