"""What keeps a check from code whatever second readers say, since models can share a mistake."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from jevctl.cover.reading.clocks import names_a_zone
from jevctl.cover.reading.measures import measured
from jevctl.cover.reading.names import is_term_of_art
from jevctl.cover.reading.vocabulary import OFFICIALS, SOFT
from jevctl.cover.reading.words import Unreadable, Word, has, name_words, spoken, words_of
from jevctl.cover.rules import Field
from jevctl.cover.syntax import Node, conditions, simplified
from jevctl.cover.values import MOMENTS

_CODE = re.compile(r"""&&|\|\||[<>=!]=|["'](?:check|seal|unread)["']\s*:""")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_PROPER_NAME = re.compile(r"(?<=\bthe )(?:[A-Z][a-z]+ )+(?:Act|Regulation|Directive)\b")  # the Fair Housing Act
_PRESENCE = re.compile(r'(?!\w*days_between).+ (> 0|>= 1|!= 0|!= "")|(0 <|1 <=|0 !=|"" !=) (?!\w*days_between).+')
_SHORTEST_STATUTE = 12  # words
_CONVERSIONS = (1, 7, 12, 24, 60, 100, 1000)  # between weeks and days, dollars and cents, and the like


def refuse_code(text: str) -> None:
    """Readers of a text that spells out a check, or their reply, are not blind."""
    if found := _CODE.search(text):
        raise Unreadable(f"the text holds code, `{found[0]}`, which a reader could copy", [])


def refuse_reading(text: str, check: Node, presumed: Sequence[str], fields: Mapping[str, Field], strict: bool) -> None:
    words = measured(text)
    if presumed and (strict or not _is_statute(words)):
        raise Unreadable(f'no field records "{"; ".join(presumed)}", which may narrow the rule', [])
    _refuse_dropped_field(check, presumed, fields)
    _refuse_stand_ins(check, words, fields)
    _refuse_other_zone(check, words, fields)
    known, told = _spoken_of(check.names(), fields), [fields[name].description for name in check.names()]
    held = [float(each) for each in _NUMBER.findall(" ".join([str(check), *told]))]
    names = " ".join(_PROPER_NAME.findall(text)).split()
    for word in words:
        if _is_vague(word) and word.sense not in known and word.text not in names:
            raise Unreadable("only a judge can settle", [word])
        numbers = _figures(word, text)
        if numbers and not any(_stands_for(number, each) for number in numbers for each in held):
            raise Unreadable("the check lacks a number of the text", [word])


def _is_statute(words: list[Word]) -> bool:
    """A statute says again, in each clause, much that is true of all its cases. An everyday rule has no idle word."""
    words = [word for word in words if word.tag != ","]
    is_legal = any(w.tag == "ref" or w.lower in (*OFFICIALS, "shall") or is_term_of_art(w, words) for w in words)
    return is_legal and len(words) >= _SHORTEST_STATUTE


def _refuse_other_zone(check: Node, words: list[Word], fields: Mapping[str, Field]) -> None:
    """Readers, like authors, forget that CEL counts in UTC, and take the rulebook's zone where the text has its own."""
    for part in (part for part in check.walk() if part.op.startswith(".get") and part.args[0].op != "-"):
        if all(fields[name].type not in MOMENTS for name in part.names() & fields.keys()):
            continue
        if len(part.args) == 1:
            raise Unreadable(f"`{part}` counts in UTC: name the time zone, as in getHours('Europe/Paris')", [])
        city = str(part.args[1].value).split("/")[-1].replace("_", " ")
        if part.args[1].op == "literal" and names_a_zone(words) and city not in spoken(words):
            raise Unreadable(f"the text may mean another time zone than {part.args[1]}", [])


def _refuse_dropped_field(check: Node, presumed: Sequence[str], fields: Mapping[str, Field]) -> None:
    """A reader who cannot tell how to use a field leaves its words out, and so agrees with a check that drops it."""
    known = _spoken_of(check.names(), fields)
    left = [word for quote in presumed for word in words_of(quote) if word.tag == "word"]
    for name, field in fields.items():
        if field.attested and not field.is_prose:
            own = _spoken_of([name], fields) - known
            if shared := [word for word in left if word.sense in own]:
                raise Unreadable(f"the check leaves out {name}, which may record", shared[:1])


def _refuse_stand_ins(check: Node, words: list[Word], fields: Mapping[str, Field]) -> None:
    """That there is some of a thing, or that the agent uses a keyword, is how a check stands in for a judgment."""
    quoted = " ".join(word.lower for word in words if word.tag == "quote")
    for test in conditions(simplified(check)):
        sought = [part.value for part in test.walk() if isinstance(part.value, str) and part.value]
        if sought and any(fields[name].is_prose for name in test.names()):
            if any(each.lower() not in quoted for each in sought):
                raise Unreadable(
                    f"`{test}` searches what the agent says for something that the text does not quote", []
                )
        elif _PRESENCE.fullmatch(str(test)) and not has(words, "measure"):
            raise Unreadable(f"`{test}` takes any amount for enough, and the text names none", [])


def _spoken_of(names: Iterable[str], fields: Mapping[str, Field]) -> set[str]:
    return {word.sense for name in names for word in (*name_words(name), *words_of(fields[name].description))}


def _is_vague(word: Word) -> bool:
    return word.tag == "vague" and word.is_of_degree and word.lower not in (*SOFT, "relevant")


def _figures(word: Word, text: str) -> list[float]:
    """What a check may hold for one in digits. "One or more" and "annually" are often met with no number."""
    digits, number = _NUMBER.search(word.text), float(word.number or 0)
    if not (number and digits and digits[0] in text):
        return []
    return {"measure": [number], "clock": [number, number // 60]}.get(word.tag, [])


def _stands_for(number: float, held: float) -> bool:
    """Also as its neighbour, since `< 501` says "at most 500"."""
    scaled = (each for factor in _CONVERSIONS for each in (abs(number) * factor, abs(number) / factor))
    return abs(abs(number) - held) == 1 or any(math.isclose(each, held) for each in scaled)
