"""Where the text names days of the week or a time of day, and the check takes them from a moment."""

import re
from collections.abc import Iterator
from itertools import takewhile

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.candidates import moment_named
from jevctl.cover.reading.grammar import WEEKDAYS
from jevctl.cover.reading.logic import TRUE, Truth, every, some
from jevctl.cover.reading.periods import is_put_off
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, spoken, words_of

_DAYS = {name: {number} for number, day in enumerate(WEEKDAYS) for name in (day, f"{day}s", day[:3])}
_DAYS |= {"weekday": {1, 2, 3, 4, 5}, "weekdays": {1, 2, 3, 4, 5}, "weekend": {0, 6}, "weekends": {0, 6}}
_CUES = {"before": "<", "prior to": "<", "after": ">", "by": "<="}
_PAIRS = (("between", "and"), ("from", "until"))
_THROUGH = ("to", "through")
_ELSEWHERE = re.compile(
    r"\b(([A-Z][a-z]+|s) (time|clock)|[Ll]ocal|zone|Eastern|Central|Mountain|Pacific|[A-Z]{1,3}T|UTC)\b"
)
_HALF_A_DAY, _WHOLE_DAY = re.compile(r"([1-9]|1[0-2]):\d\d"), re.compile(r"(0\d|1[3-9]|2\d):\d\d")
_DAWN, _NOON, _NIGHT = 5 * 60, 12 * 60, 21 * 60


def names_a_time(text: str) -> bool:
    return any(word.tag == "clock" or word.lower in _DAYS for word in words_of(text))


def names_a_zone(words: list[Word]) -> bool:
    return bool(_ELSEWHERE.search(spoken(words)))


def anchor_clocks(statement: Statement, terms: Terms) -> None:
    if not terms.takes_hour_or_day:
        return
    days, times = [*_days(statement, terms)], [*_times(statement, terms)]
    found = sorted([*days, *times], key=lambda each: each.at)
    if days and not all(map(_is_within_a_day, times)):
        raise Unreadable("this may be a time of each day, or one moment of the week", [days[0].key, times[0].key])
    if times and any(word.lower in ("on", "or") for each in days for word in each.words[1:]):
        raise Unreadable("it is not plain on which days this holds", times[0].words)
    if len(days) == len(times) == 1 and _are_adjacent(*found):
        earlier, later = found
        earlier.words += [*later.words, *statement.between(earlier, later)]
        earlier.source, earlier.possibly = every(each.truth for each in found)
        found = [earlier]
    statement.anchors += found


def _days(statement: Statement, terms: Terms) -> Iterator[Anchor]:
    """ "On Fridays", "on a Saturday or Sunday", "Monday to Friday". The "Sunday edition" need not appear on one."""
    taken: list[Word] = []
    for key in (word for word in statement.body if word.lower in _DAYS and word not in taken):
        if key.next.tag == "to" or key.next.lower in _THROUGH:
            run = [key, key.next, key.next.next]
            if not all(len(_DAYS.get(word.lower, ())) == 1 for word in run[::2]):
                raise Unreadable("it is not plain which days are meant by", run)
            (start,), (end,) = (_DAYS[word.lower] for word in run[::2])
            days = {(start + count) % 7 for count in range((end - start) % 7 + 1)}
        else:
            run = _listed(key)
            days = {day for word in run for day in _DAYS.get(word.lower, ())}
        is_range = bool(run[1:]) and run[1].lower not in (",", "and", "or")
        cues = [key.lead] * (key.lead.lower in ("on", "at", "during", *["from"] * is_range))
        is_set = bool(cues) or (is_range and key.lead.tag != "link")
        is_one = key.previous.lower not in ("a", "the", "any") and key.previous is not key.lead  # "this Friday"
        is_one |= key.previous.lower == "the" and key.lower != "weekend"
        if not is_set or is_one or run[-1].next.tag in (*CONTENT, "before", "after") or run[-1].next.lower == "of":
            continue
        taken += run
        name, zone, said = _setting(statement, [*cues, *run], terms)
        source = f"{name}.getDayOfWeek('{zone}') in {sorted(days)}"
        yield Anchor("period", source, key, [terms.glosses[name]], said, "on", f"day of {name}")


def _listed(key: Word) -> list[Word]:
    later = (word for word in key.clause if word.at >= key.at)
    run = [*takewhile(lambda word: word.lower in (*_DAYS, ",", "and", "or", "a", "on"), later)]
    return run[: max(at for at, word in enumerate(run) if word.lower in _DAYS) + 1]


def _times(statement: Statement, terms: Terms) -> Iterator[Anchor]:
    taken: list[Word] = []
    for key in (word for word in statement.body if word.tag == "clock" and word not in taken):
        op, run = _phrase_of(key, statement)
        taken += run
        if not op or run[-1].next.tag == "the":  # "by 9 am the next day"
            continue
        clocks = [word for word in run if word.tag == "clock"]
        if not _are_plain(clocks):
            raise Unreadable("this may be in the morning or the evening", run)
        name, zone, said = _setting(statement, run, terms)
        surely, possibly = _range(name, zone, *map(_minute, clocks)) if clocks[1:] else _limit(name, zone, op, key)
        anchor = Anchor("period", surely, key, [terms.glosses[name]], said, op, f"time of {name}", possibly=possibly)
        anchor.negated = run[0].lower == "outside"
        yield anchor


def _phrase_of(key: Word, statement: Statement) -> tuple[str, list[Word]]:
    """Its comparator, which is empty if it has none, and its words."""
    cue, joint = key.previous, key.next
    is_joined = joint.tag == "to" or joint.lower in _THROUGH or (cue.lower, joint.lower) in _PAIRS
    if is_joined and joint.next.tag == "clock":
        run = [key, joint, joint.next]
        if cue.lower in ("between", "from", "outside"):
            return "between", [cue, *run]
        return "between" if cue.tag in (",", "(", "only") or cue.lower in _DAYS else "", run
    if (cue.lower, joint.tag) == ("at", "or more"):
        return joint.op, [cue, key, joint]
    if cue.tag == "until" and key.role == "duty" and is_put_off(statement):
        return "<", [cue, key]
    is_order = cue.tag == "than" and cue.op[0] in "<>"
    return cue.op if is_order else _CUES.get(cue.lower, ""), [cue, key]


def _are_plain(clocks: list[Word]) -> bool:
    """ "4:30" is, only in a range of one day whose other end is such as "08:30" or "16:00"."""
    written = [word.lower for word in clocks if word.lower[0].isdigit()]
    if len({each.endswith("m") for each in written}) > 1:
        return False
    is_of_24_hours = any(map(_WHOLE_DAY.fullmatch, written)) and _minute(clocks[0]) < _minute(clocks[-1])
    return is_of_24_hours or not any(map(_HALF_A_DAY.fullmatch, written))


def _minute(clock: Word) -> int:
    return int(clock.number or 0)


def _range(name: str, zone: str, start: int, end: int) -> Truth:
    """People differ on whether its last minute is in it."""
    since = Truth(*[_at(name, zone, ">=", start)] * 2) if start else TRUE
    until = Truth(_at(name, zone, "<", end) if end else "false", _at(name, zone, "<=", end))
    return every([since, until]) if start < end else some([since, until])


def _limit(name: str, zone: str, op: str, clock: Word) -> Truth:
    """One in the night is early in its day, and late in the day before. Only a judge can say which counts."""
    minute = _minute(clock)
    if minute <= _DAWN:
        raise Unreadable("it is not plain which night is meant by", [clock])
    stated = Truth(*[_at(name, zone, op, minute)] * 2)
    if op == ">":  # people differ on the seconds of that very minute
        stated = stated._replace(possibly=_at(name, zone, ">=", minute))
    elif op == "<=":
        seconds = f"({_minutes(name, zone)}) * 60 + {name}.getSeconds('{zone}')"
        stated = stated._replace(surely=f"{seconds} <= {minute * 60}")
    night = Truth("false", _at(name, zone, ">=", _NIGHT) if minute < _NOON else _at(name, zone, "<", _DAWN))
    return some([stated, night]) if op.startswith("<") == (minute < _NOON) else every([stated, ~night])


def _at(name: str, zone: str, op: str, minute: int) -> str:
    if minute % 60 == 0 and op in ("<", ">="):
        return f"{name}.getHours('{zone}') {op} {minute // 60}"
    return f"{_minutes(name, zone)} {op} {minute}"


def _minutes(name: str, zone: str) -> str:
    return f"{name}.getHours('{zone}') * 60 + {name}.getMinutes('{zone}')"


def _setting(statement: Statement, run: list[Word], terms: Terms) -> tuple[str, str, list[Word]]:
    """The field, the time zone, and the words that these account for."""
    gloss = moment_named(statement, run[0], terms)
    if not gloss or (gloss.type == "date" and any(word.tag == "clock" for word in run)):
        raise Unreadable("no field holds the time of", run)
    if run[-1].next.text == "UTC" and gloss.type == "timestamp":
        return gloss.name, "UTC", [*run, run[-1].next]
    is_whose = any(word.lower == "time" and word.at > run[0].at for word in statement.words)
    if is_whose or names_a_zone([*statement.words, *gloss.words]):
        raise Unreadable("it is not plain which time zone is meant by", run)
    if not terms.timezone:
        raise Unreadable("set `timezone`, to say whose clock is meant by", run)
    return gloss.name, terms.timezone, run


def _is_within_a_day(times: Anchor) -> bool:
    ends = [_minute(word) for word in times.words if word.tag == "clock"]
    return ends[0] < ends[-1] and not times.negated


def _are_adjacent(a: Anchor, b: Anchor) -> bool:
    gap = [word for word in a.key.clause if a.at < word.at < b.at and word not in (*a.words, *b.words)]
    return a.key.clause is b.key.clause and a.glosses == b.glosses and all(word.tag == "," for word in gap)
