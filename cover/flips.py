"""Finding the values at which an answer changes."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

CLOCK = (".getHours", ".getMinutes", ".getSeconds")
_SWEEPS = {".getDayOfWeek": range(8), ".getDate": range(32), ".getDayOfMonth": range(32)}
_SWEEPS |= dict.fromkeys((".getMonth", ".getDayOfYear"), range(0, 380, 14))
CYCLES = (*CLOCK, *_SWEEPS)
_MINUTES = [*range(0, 1440, 25), 1439]  # out of step with the hour


def flip(holds: Callable[[int], Any], low: int, high: int) -> int | None:
    """The first step at which the answer differs from that at `low`."""
    first = holds(low)
    if holds(high) == first:
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) == first else (low, middle)
    return high


def round_the_cycles(
    getters: Collection[str], start: datetime, step: timedelta, holds: Callable[[datetime], Any]
) -> Iterator[datetime]:
    """An hour or a weekday comes round again, so halving a long span finds none of its bounds."""
    for days in (_SWEEPS[each] for each in sorted(getters) if each in _SWEEPS):
        yield from (start + timedelta(days=each) for each in days)
        yield from _either_side(start, [timedelta(days=each) for each in days], step, holds)
    if step < timedelta(days=1) and any(each in CLOCK for each in getters):
        yield from (start.replace(hour=hour) for hour in range(24))
        marks = [timedelta(minutes=each) for each in _MINUTES]
        yield from _either_side(start.replace(hour=0, minute=0), marks, step, holds)


def _either_side(
    origin: datetime, marks: list[timedelta], step: timedelta, holds: Callable[[datetime], Any]
) -> Iterator[datetime]:
    for low, high in pairwise(each // step for each in marks):
        if found := flip(lambda count: holds(origin + count * step), low, high):
            yield from (origin + (found - 1) * step, origin + found * step)
