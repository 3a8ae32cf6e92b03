"""Where the text names days of the week or a time of day, and the check takes them from a moment."""

import re
from collections.abc import Iterator
from itertools import takewhile

from jevctl.cover.reading.anchors import Anchor
from jevctl.cover.reading.candidates import moment_named
from jevctl.cover.reading.grammar import WEEKDAYS
from jevctl.cover.reading.logic import Truth, every
from jevctl.cover.reading.periods import is_put_off
from jevctl.cover.reading.statements import Statement
from jevctl.cover.reading.terms import Terms
from jevctl.cover.reading.words import CONTENT, Unreadable, Word, spoken, words_of

_DAYS = {name: {number} for number, day in enumerate(WEEKDAYS) for name in (day, f"{day}s", day[:3])}
_DAYS |= {"weekday": {1, 2, 3, 4, 5}, "weekdays": {1, 2, 3, 4, 5}, "weekend": {0, 6}, "weekends": {0, 6}}
_CUES = {"before": "<", "after": ">", "by": "<="}
_RANGE_CUES = ("between", "from", "outside")
_THROUGH = ("to", "through")
_ELSEWHERE = re.compile(r"\b([A-Z][a-z]+ time|[Ll]ocal|zone|[A-Z]{1,3}T|UTC)\b")
_HALF_A_DAY, _WHOLE_DAY = re.compile(r"([1-9]|1[0-2]):\d\d"), re.compile(r"(0\d|1[3-9]|2\d):\d\d")
_DAWN, _NOON, _NIGHT = 5 * 60, 12 * 60, 21 * 60


def names_a_time(text: str) -> bool:
    return any(word.tag == "clock" or word.lower in _DAYS for word in words_of(text))


def anchor_clocks(statement: Statement, terms: Terms) -> None:
    found = [*_days(statement, terms), *_times(statement, terms)] if terms.by_calendar else []
    days, times = ([each for each in found if (each.key.tag == "clock") == is_time] for is_time in (False, True))
    if days and not all(map(_is_within_a_day, times)):
        raise Unreadable("this may be a time of each day, or one moment of the week", [days[0].key, times[0].key])
    if len(days) == len(times) == 1 and _are_adjacent(days[0], times[0]):
        earlier, later = sorted(found, key=lambda each: each.at)
        earlier.words += [later.key, *later.words, *statement.between(earlier, later)]
        earlier.source, earlier.leeway = every(each.truth for each in found)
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
        is_set = key.lead.lower in ("on", "at", "during") or (run[1:] and run[1].lower not in (",", "and", "or"))
        is_set = is_set and (key.lead.tag != "link" or key.lead.lower in ("on", "at", "during", "from"))
        is_one = key.previous.lower not in ("a", "the", "any") and key.previous is not key.lead  # "this Friday"
        is_one |= key.previous.lower == "the" and key.lower != "weekend"
        if not is_set or is_one or run[-1].next.tag in (*CONTENT, "before", "after") or run[-1].next.lower == "of":
            continue
        taken += run
        cues = [key.lead] * (key.lead.lower in ("on", "at", "during", "from"))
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
        cue, joint = key.previous, key.next
        spans = joint.tag == "to" or joint.lower in _THROUGH or (cue.lower, joint.lower) == ("between", "and")
        if joint.next.tag == "clock" and (spans or (cue.lower, joint.lower) == ("from", "until")):
            op, run = "between", [*[cue] * (cue.lower in _RANGE_CUES), key, joint, joint.next]
            op *= cue in run or cue.tag in (",", "(", "only") or cue.lower in _DAYS
        elif cue.tag == "until" and key.role == "duty" and is_put_off(statement):
            op, run = "<", [cue, key]
        elif (cue.lower, joint.tag) == ("at", "or more"):
            op, run = joint.op, [cue, key, joint]
        else:
            op, run = (cue.op if cue.tag == "than" else _CUES.get(cue.tag) or _CUES.get(cue.lower, "")), [cue, key]
        taken += run
        if op not in ("between", "<", "<=", ">", ">=") or cue.lower in ("since", "the") or run[-1].next.tag == "the":
            continue
        clocks = [word.lower for word in run if word.tag == "clock"]
        if any(_HALF_A_DAY.fullmatch(each) for each in clocks) and not any(map(_WHOLE_DAY.fullmatch, clocks)):
            raise Unreadable("this may be in the morning or the evening", run)
        name, zone, said = _setting(statement, run, terms)
        start, end = int(key.number or 0), int(run[-1].number or 0)
        surely, possibly = _range(name, zone, start, end) if op == "between" else _limit(name, zone, op, key)
        anchor = Anchor("period", surely, key, [terms.glosses[name]], said, op, f"time of {name}", leeway=possibly)
        anchor.negated = cue.lower == "outside"
        yield anchor


def _range(name: str, zone: str, start: int, end: int) -> Truth:
    """People differ on whether its last minute is in it."""
    joint = "&&" if start < end else "||"
    return Truth(*(f"{_at(name, zone, '>=', start)} {joint} {_at(name, zone, op, end)}" for op in ("<", "<=")))


def _limit(name: str, zone: str, op: str, clock: Word) -> Truth:
    """One in the night is early in its day, and late in the day before. Only a judge can say which counts."""
    minute = int(clock.number or 0)
    if minute <= _DAWN:
        raise Unreadable("it is not plain which night is meant by", [clock])
    plain, is_upper = _at(name, zone, op, minute), op.startswith("<")
    if minute < _NOON:
        night, day = _at(name, zone, ">=", _NIGHT), _at(name, zone, "<", _NIGHT)
        return Truth(plain, f"{plain} || {night}") if is_upper else Truth(f"{plain} && {day}", plain)
    night, day = _at(name, zone, "<", _DAWN), _at(name, zone, ">=", _DAWN)
    return Truth(f"{plain} && {day}", plain) if is_upper else Truth(plain, f"{plain} || {night}")


def _at(name: str, zone: str, op: str, minute: int) -> str:
    hours = f"{name}.getHours('{zone}')"
    if minute % 60 == 0 and op in ("<", ">="):
        return f"{hours} {op} {minute // 60}"
    return f"{hours} * 60 + {name}.getMinutes('{zone}') {op} {minute}"


def _setting(statement: Statement, run: list[Word], terms: Terms) -> tuple[str, str, list[Word]]:
    """The field, the time zone, and the words that these account for."""
    gloss = moment_named(statement, run[0], terms)
    if not gloss or (gloss.type == "date" and any(word.tag == "clock" for word in run)):
        raise Unreadable("no field holds the time of", run)
    if run[-1].next.text == "UTC" and gloss.type == "timestamp":
        return gloss.name, "UTC", [*run, run[-1].next]
    if _ELSEWHERE.search(spoken([*statement.words, *gloss.words])):
        raise Unreadable("it is not plain which time zone is meant by", run)
    if not terms.timezone:
        raise Unreadable("set `timezone`, to say whose clock is meant by", run)
    return gloss.name, terms.timezone, run


def _is_within_a_day(times: Anchor) -> bool:
    ends = [int(word.number or 0) for word in times.words if word.tag == "clock"]
    return ends[0] < ends[-1] and not times.negated


def _are_adjacent(days: Anchor, times: Anchor) -> bool:
    a, b = sorted((days, times), key=lambda each: each.at)
    gap = [word for word in a.key.clause if a.at < word.at < b.at and word not in (*a.words, *b.words)]
    return a.key.clause is b.key.clause and a.glosses == b.glosses and all(word.tag == "," for word in gap)
