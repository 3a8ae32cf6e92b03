"""Days, months and business days, all counted on the local dates of one time zone."""

from bisect import bisect_left, bisect_right
from calendar import monthrange
from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import holidays

from jevctl.errors import UsageError, suggest

WEEKDAYS = "weekdays"


class Calendar:
    """A year that the holiday tables do not cover is a ValueError, which also bounds every loop."""

    def __init__(self, timezone: str | None, name: str | None, closed: Collection[date] = ()) -> None:
        if name and not timezone:
            raise UsageError("`calendar` needs a time zone", 'Add one, such as timezone = "America/New_York".')
        self.timezone, self.zone = timezone, _zone(timezone) if timezone else UTC
        self.has_business_days = name is not None
        self._holidays = _holidays(name) if name and name != WEEKDAYS else holidays.HolidayBase()
        self._closed = set(closed)
        self._open_days: dict[int, list[date]] = {}

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def day(self, written: str) -> datetime:
        return datetime.combine(date.fromisoformat(written), time(), self.zone)

    def days_between(self, start: datetime, end: datetime) -> int:
        return (self.local(end).date() - self.local(start).date()).days

    def business_days_between(self, start: datetime, end: datetime) -> int:
        first, last = self.local(start).date(), self.local(end).date()
        years = map(self._open_in, range(min(first, last).year, max(first, last).year + 1))
        return sum(bisect_right(days, last) - bisect_right(days, first) for days in years)

    def is_business_day(self, moment: datetime) -> bool:
        day = self.local(moment).date()
        return day in self._open_in(day.year)

    def add_days(self, moment: datetime, count: int) -> datetime:
        return self.local(moment) + timedelta(days=count)  # the same time on the local clock

    def add_business_days(self, moment: datetime, count: int) -> datetime:
        start = self.local(moment)
        if count == 0:
            return start
        year, days = start.year, self._open_in(start.year)
        place = count + (bisect_right(days, start.date()) - 1 if count > 0 else bisect_left(days, start.date()))
        while place >= len(days):
            place, year = place - len(days), year + 1
            days = self._open_in(year)
        while place < 0:
            year -= 1
            days = self._open_in(year)
            place += len(days)
        return datetime.combine(days[place], start.timetz())

    def add_months(self, moment: datetime, count: int) -> datetime:
        start = self.local(moment)
        year, month = divmod(start.year * 12 + start.month - 1 + count, 12)
        return start.replace(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))

    def add_years(self, moment: datetime, count: int) -> datetime:
        return self.add_months(moment, 12 * count)

    def _open_in(self, year: int) -> list[date]:
        if year not in self._open_days:
            if not self._holidays.start_year <= year <= self._holidays.end_year:
                raise ValueError(f"the calendar does not know the holidays of {year}")
            days = map(date.fromordinal, range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1))
            self._open_days[year] = [d for d in days if self._holidays.is_working_day(d) and d not in self._closed]
        return self._open_days[year]


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"there is no time zone {name}", suggest_zone(name)) from None


def suggest_zone(name: str) -> str:
    """ "Paris" is nearer to Europe/Paris than its spelling shows."""
    zones, city = available_timezones(), f"/{name.replace(' ', '_').lower()}"
    meant = min((each for each in zones if each.lower().endswith(city)), default=name)
    return suggest(meant, zones)


def _holidays(name: str) -> holidays.HolidayBase:
    country, _, region = name.partition("-")
    try:
        return holidays.country_holidays(country, subdiv=region or None)
    except (NotImplementedError, TypeError):
        hint = f'Give a country such as "US", a region such as "DE-BY", or "{WEEKDAYS}" for no holidays.'
        raise UsageError(f"there is no calendar {name}", hint) from None
