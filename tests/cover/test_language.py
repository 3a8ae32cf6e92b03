from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevctl.cover.dates import Calendar
from jevctl.cover.language import Language
from jevctl.cover.syntax import CheckError

NEW_YORK = Calendar("America/New_York", "US")
TYPES = {"a": "timestamp", "b": "timestamp", "d": "date", "s": "string", "x": "float", "n": "int", "xs": "list[float]"}
LANGUAGE = Language(TYPES, NEW_YORK)


def run(check, language=LANGUAGE, **record):
    return language.program(language.parse(check))(language.values(record))


@pytest.mark.parametrize(
    ("start", "end", "days", "business_days"),
    [
        ("2024-07-03T12:00:00-04:00", "2024-07-08T12:00:00-04:00", 5, 2),  # over Independence Day
        ("2024-07-08T12:00:00-04:00", "2024-07-03T12:00:00-04:00", -5, -2),
        ("2024-03-08T23:30:00-05:00", "2024-03-12T03:30:00Z", 3, 1),  # late on Monday, after the clocks changed
        ("2021-12-30T12:00:00-05:00", "2022-01-03T12:00:00-05:00", 4, 1),  # New Year's Day, observed the year before
    ],
)
def test_days_are_counted_on_local_dates(start, end, days, business_days):
    assert run(f"days_between(a, b) == {days} && business_days_between(a, b) == {business_days}", a=start, b=end)


@given(st.dates(date(2019, 1, 1), date(2031, 1, 1)), st.integers(-600, 600))
def test_adding_business_days_is_stepping_over_open_days(day, count):
    start = stepped = datetime(day.year, day.month, day.day, 9, tzinfo=NEW_YORK.zone)
    for _ in range(abs(count)):
        stepped += timedelta(days=count // abs(count))
        while not NEW_YORK.is_business_day(stepped):
            stepped += timedelta(days=count // abs(count))
    assert NEW_YORK.add_business_days(start.astimezone(UTC), count) == stepped


def test_months_end_at_the_last_day_and_days_keep_the_local_time():
    assert run("add_months(a, 1) == b", a="2024-01-31T09:00:00-05:00", b="2024-02-29T09:00:00-05:00")
    assert run("add_years(a, 1) == b", a="2024-02-29T09:00:00-05:00", b="2025-02-28T09:00:00-05:00")
    assert run("add_days(a, 1) == b", a="2024-03-09T09:00:00-05:00", b="2024-03-10T09:00:00-04:00")
    assert run("d == day('2024-03-09') && days_between(d, a) == 0", d="2024-03-09", a="2024-03-10T04:00:00Z")


def test_a_year_that_the_calendar_does_not_know_is_an_error_and_no_loop():
    assert run("add_business_days(a, 9000000000) > a", a="2024-01-02T00:00:00Z") is None


def test_a_time_with_no_offset_is_not_guessed():
    assert LANGUAGE.values({"a": "2024-01-02T09:00:00", "b": "2024-01-02", "d": "01/02/2024"}) == {}


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("xs.all(n > 0)", "takes a name and a condition"),
        ("s.all(c, c == 'a')", "needs a list"),
        ("[1, 'a'].exists(e, e == 1)", "needs a list"),
        ("map(xs) == 1", "no function map"),
        ("matches()", "matches"),
    ],
)
def test_a_call_with_the_wrong_arguments_names_its_fault(check, cause):
    with pytest.raises(CheckError, match=cause):
        LANGUAGE.parse(check)


def test_business_days_need_a_calendar_and_take_extra_holidays():
    with pytest.raises(CheckError, match="need a calendar"):
        Language(TYPES, Calendar(None, None)).parse("business_days_between(a, b) > 0")
    closed = Language(TYPES, Calendar("UTC", "weekdays", [date(2024, 7, 5)]))
    assert run("business_days_between(a, b) == 2", closed, a="2024-07-03T12:00:00Z", b="2024-07-08T12:00:00Z")


@pytest.mark.parametrize(
    "check", ["x == 5", "x * 2 > n", "x in [4, 5]", "xs.all(e, e < 3)", "(n > 1 ? x : 0) > 4", "n < 2.5"]
)
def test_integers_mix_with_floats(check):
    assert run(check, x=5, n=2, xs=[1, 2.5]) is True


@pytest.mark.parametrize(
    "check",
    [
        "n - (1 - 2) == 3",
        "!(n > 1 && n > 5) || n == 0",
        "xs.filter(e, e > 1.0).size() == 1 && xs.exists_one(e, e == 1.0) && xs.map(e, e > 2.0, e * 2.0) == [5.0]",
        "{'é\\n': -3}['é\\n'] == -3",
        "(n > 5 ? false : n > 1) ? true : false",
    ],
)
def test_a_check_means_the_same_once_written_out_again(check):
    assert run(check, n=2, xs=[1, 2.5]) is True
    assert LANGUAGE.parse(str(LANGUAGE.parse(check))) == LANGUAGE.parse(check)


def test_the_fixed_parsers():
    text = "Dear [name], a CAT sat. Cats *purr*!\n\n* one\n- two"
    counts = "word_count(s), sentence_count(s), paragraph_count(s), bullet_count(s), placeholder_count(s)"
    more = "highlight_count(s), capital_word_count(s), mentions(s, 'cat'), occurrences(s, 'cat')"
    assert run(f"[{counts}, {more}] == [11, 3, 2, 2, 1, 1, 1, 1, 2]", s=text)
    assert run("is_json(s)", s='```JSON\n{"a": 1}\n```') and not run("is_json(s)", s="{a}")
