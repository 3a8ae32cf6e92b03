"""Turns of phrase that are put more plainly before anything is read."""

from copy import copy
from fractions import Fraction
from itertools import pairwise

from jevctl.cover.reading.grammar import TIMES
from jevctl.cover.reading.words import CONTENT, Word, has, word_at

_MULTIPLES = {"twice": Fraction(2), "double": Fraction(2), "triple": Fraction(3), "half": Fraction(1, 2)}
_PARTS = {"third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_LIST_ENDS = (".", ";", "must", "may", "if", "only if", "unless", "needs")


def spell_out_multiples(words: list[Word]) -> None:
    """ "Twice the rent" and "3 times the rent" are so many percent of it."""
    for at, word in reversed(list(enumerate(words))):
        times = word.tag == "number" and word_at(words, at + 1).lower == "times"
        factor = word.number if times else _MULTIPLES.get(word.lower)
        end = at + 1 + (times or word_at(words, at + 1).lower == "of")
        if factor and word_at(words, end).lower in ("the", "their", "its", "your", "his", "her"):
            share = Word(word.text, "number", number=100 * factor), Word("times", "unit", unit="percent")
            words[at:end] = [*share, Word("of", "link")]


def spell_out_fractions(words: list[Word]) -> None:
    """ "Three quarters of the votes" are 75 percent of them."""
    for at, word in reversed(list(enumerate(words))):
        count = word_at(words, at - 1)
        parts = _PARTS.get(word.lower.removesuffix("s"))
        number = Fraction(1) if count.lower in ("a", "one") else count.number
        is_of_a_unit = word_at(words, at + 2).lower in ("a", "an", "one") or word_at(words, at + 2).tag == "number"
        if parts and number and number < parts and word_at(words, at + 1).lower == "of" and not is_of_a_unit:
            share = Word(count.text, "number", number=100 * number / parts)
            words[at - 1 : at + 1] = [share, Word(word.text, "unit", unit="percent")]


def share_units(words: list[Word]) -> None:
    """ "Within 30 days, or within 90 if …" counts days twice."""
    measures = [at for at, word in enumerate(words) if word.tag == "measure"]
    for earlier, at in pairwise(measures):
        one, other, following = words[earlier], words[at], word_at(words, at + 1)
        is_parallel = other.op == one.op or (not other.op and word_at(words, at - 1).tag in ("and", "or", ","))
        is_alone = following.tag in ("", ".", ",", "if", "unless", "and") or following.lower == "for"
        if one.family in TIMES and not other.unit and is_parallel and is_alone:
            other.unit = one.unit
    for earlier, at in reversed([*pairwise(measures)]):  # "12, 24 or 36 months"
        one, other = words[earlier], words[at]
        if not (one.op or one.unit or other.op) and all(word.tag in (",", "or") for word in words[earlier + 1 : at]):
            one.unit = other.unit


def open_choices(words: list[Word]) -> None:
    """ "At least one of the following: A, B and C" is "A, B or C"."""
    for at in reversed(range(len(words))):
        said = " ".join(word.lower for word in words[at : at + 3])
        if said not in ("at least one of", "one or more of"):
            continue
        end = at + 3 + 2 * ([word.lower for word in words[at + 3 : at + 5]] == ["the", "following"])
        end += word_at(words, end).tag == ":"
        stop = next((n for n in range(end, len(words)) if words[n].tag in _LIST_ENDS), len(words))
        joints = [word for word in words[end:stop] if word.tag in ("and", "or")]
        is_of_a_group = end == at + 3 and word_at(words, end).lower in ("the", "their", "its", "our", "your")
        if is_of_a_group and has(joints, "and"):  # "at least one of the owners and a clerk"
            words[at + 2].tag = "ambiguous"
        elif len(joints) == 1 or (joints and all(word.tag == "or" for word in joints)):
            joints[0].tag = "or"
            del words[at:end]


def repeat_verbs(words: list[Word]) -> list[Word]:
    """ "Adults may borrow 5 books, and children 2" leaves out its second "may borrow"."""
    tags = [word.tag for word in words]
    modal = next((at for at, tag in enumerate(tags) if tag in ("must", "may")), 0)
    measures = [at for at, tag in enumerate(tags) if tag == "measure" and at > modal]
    if not modal or len(measures) != 2:
        return words
    first, second = measures
    joint = next((at for at in range(first, second) if tags[at] in ("and", ";")), second)
    subject = words[joint + 1 : second]
    is_parallel = 0 < len(subject) == modal and all(word.tag in CONTENT for word in (*subject, *words[:modal]))
    is_parallel = is_parallel and (modal == 1 or subject[-1].stem == words[modal - 1].stem)
    is_rest = len(subject) < 4 and any(word.lower in ("other", "others", "else") for word in subject)
    if not (is_rest or (is_parallel and subject[-1].lower[-1] == "s")):
        return words
    words[second].op = words[second].op or words[first].op
    is_last = word_at(words, second + 1).tag in ("", ".")
    words[second].unit = words[second].unit or words[first].unit * is_last
    counted = words[first + 1 : joint] * is_last
    verb, noun = ([copy(word) for word in part if word.tag != ","] for part in (words[modal:first], counted))
    return [*words[:second], *verb, words[second], *noun, *words[second + 1 :]]


def mark_others(words: list[Word]) -> None:
    """ "Gold members may …, and all other members may …" is an "otherwise"."""
    for at, word in reversed(list(enumerate(words))):
        start = at - (word_at(words, at - 1).lower in ("all", "any", "every", "everyone"))
        noun, joint = word_at(words, at + 1), word_at(words, start - 1)
        named_before = word.lower == "other" and noun.stem in {each.stem for each in words[:at]}
        named_before |= word.lower == "other" and start < at
        is_rest = named_before or word.lower == "others" or (word.lower == "else" and start < at)
        if is_rest and joint.tag in (";", ".", "and") and word_at(words, at + 1 + named_before).tag in ("must", "may"):
            words[start - 1 : at + 1] = [Word(";", ";"), Word(word.text, "otherwise")]
