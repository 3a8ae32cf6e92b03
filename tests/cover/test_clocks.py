from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from rulebooks import admission, compiled, verdicts

from jevctl.cover import PAPER, Field, Predicate, Rules, compile_rules
from jevctl.errors import UsageError

ZONE = "America/New_York"
CALL = {"at": Field("timestamp", True, "when the call was placed")}
HOUR, DAY = f"at.getHours('{ZONE}')", f"at.getDayOfWeek('{ZONE}')"
MINUTE = f"{HOUR} * 60 + at.getMinutes('{ZONE}')"


def at(*moments):
    return [{"at": each} for each in moments]


SAMPLES = at("2025-03-04T15:00:00+00:00")


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("Calls must not be placed before 8 a.m.", f"{HOUR} >= 8", [f"{HOUR} > 8", "at.getHours() >= 8"]),
        ("Calls must be placed by 17:30.", f"{MINUTE} <= 1050", [f"{MINUTE} < 1050", f"{HOUR} <= 17"]),
        ("Calls must be placed before 17:00 UTC.", "at.getHours() < 17", [f"{HOUR} < 17"]),
        ("Calls must not be placed after 9 pm.", f"{HOUR} < 21", [f"{HOUR} <= 21"]),
        ("Do not place calls between midnight and 6 am.", f"{HOUR} >= 6", [f"{HOUR} > 6"]),
        (
            "Calls must be placed between 9:15 am and 9:45 am.",
            f"{HOUR} == 9 && at.getMinutes('{ZONE}') >= 15 && at.getMinutes('{ZONE}') < 45",
            [f"{HOUR} == 9"],
        ),
        ("Do not place calls until noon.", f"{HOUR} >= 12", [f"{HOUR} < 12"]),
        ("Calls may be placed only between 9am and 9pm.", f"{HOUR} >= 9 && {HOUR} < 21", [f"{HOUR} == 9"]),
        ("Never place a call between 10 pm and 6 am.", f"{HOUR} >= 6 && {HOUR} < 22", [f"{HOUR} >= 6"]),
        ("Do not place calls outside 09:00-18:00.", f"{HOUR} >= 9 && {HOUR} < 18", [f"{HOUR} < 9 || {HOUR} >= 18"]),
        ("Do not place calls on Fridays.", f"{DAY} != 5", [f"{DAY} != 4", "at.getDayOfWeek() != 5"]),
        ("Calls must not be placed at weekends.", f"{DAY} >= 1 && {DAY} <= 5", [f"{DAY} < 6"]),
        ("Calls may be placed only Friday through Monday.", f"{DAY} in [5, 6, 0, 1]", [f"{DAY} in [1, 2, 3, 4, 5]"]),
        (
            "Calls must be placed Mon-Fri, 9 am to 5 pm.",
            f"{DAY} in [1, 2, 3, 4, 5] && {HOUR} >= 9 && {HOUR} < 17",
            [f"{HOUR} >= 9 && {HOUR} < 17", f"{DAY} in [1, 2, 3, 4, 5] && {HOUR} >= 9 && {HOUR} <= 17"],
        ),
    ],
)
def test_hours_and_weekdays_are_held_against_the_text(text, right, wrong):
    found = admission(text, right, CALL, SAMPLES)
    assert found.route == "code", found.reason
    for check in wrong:
        assert admission(text, check, CALL, SAMPLES).counterexample, check


@pytest.mark.parametrize(
    "text",
    [
        "Calls must be placed before 5:00.",
        "Calls must be placed before 5 pm Pacific time.",
        "Calls must be placed before 5 pm PT.",
        "Calls must be placed before 5 p.m. Pacific.",
        "Calls must be placed before 5 p.m. Los Angeles time.",
        "Calls must also be placed on weekends.",
        "Calls must be placed after 5 pm.",
        "Before 5 pm, calls must be placed.",
        "Calls must be placed before 5 pm local time.",
        "Calls must be placed before 5 pm on Friday.",
        "Calls must be placed before 5 pm the next day.",
        "Calls must be placed before the 5 pm meeting.",
        "Calls must be placed before 5 pm in the customer's time.",
        "Calls must be placed from 08:30 to 5:00.",
        "Calls must be placed after 6 pm and before 5:30 am.",
        "Calls must not always be placed after 5 pm.",
        "Calls may also be placed between 9 am and 5 pm.",
        "Calls may be placed between 9 am and 5 pm, except on Sundays.",
        "Calls must not be placed on Sundays or on Saturdays between 9 am and 5 pm.",
        "Calls about payments made before 5 pm must not be placed.",
    ],
)
def test_a_time_that_is_not_plain_goes_to_the_judge(text):
    for hour in 5, 17:
        found = admission(text, f"{HOUR} < {hour}", CALL, SAMPLES)
        assert (found.route, found.counterexample) == ("judge", None)


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("Do not deploy on Fridays.", "when the deploy was approved"),
        ("Calls must not be placed on Fridays.", "when the previous call was placed"),
        ("Staff must not work after 10 pm.", "when the work started"),
        ("Do not call the patient on Fridays.", "when the patient called"),
        ("Trucks must not be unloaded on Fridays.", "when the truck was loaded"),
        ("The shop must be closed on Fridays.", "when the shop closed"),
    ],
)
def test_the_time_of_another_event_is_not_taken_for_the_texts(text, description):
    found = admission(text, f"{DAY} != 5", {"at": Field("timestamp", True, description)}, SAMPLES)
    assert (found.route, "may record something else" in found.reason) == ("judge", True)


def test_the_seconds_after_a_deadline_never_pass():
    rulebook = compiled("Calls must be placed by 17:30.", f"{MINUTE} <= 1050", CALL, SAMPLES)
    moments = at("2025-03-04T17:30:00-05:00", "2025-03-04T17:30:45-05:00", "2025-03-04T17:31:00-05:00")
    assert verdicts(rulebook, *moments) == ["pass", "escalated", "violation"]


def test_a_rulebook_must_say_whose_clock_counts():
    rules = Rules((Predicate("rule", "Calls must be placed before 5 pm.", "at.getHours() < 17"),), CALL)
    (found,) = compile_rules(rules, SAMPLES).predicates
    assert (found.route, "set `timezone`" in found.reason) == ("judge", True)


def test_a_misspelt_zone_is_named_with_the_one_that_is_meant():
    with pytest.raises(UsageError, match=r"no time zone Europe/Pariss\. Did you mean Europe/Paris"):
        compiled("Calls must be placed before 5 pm.", "at.getHours('Europe/Pariss') < 17", CALL, SAMPLES)
    with pytest.raises(UsageError) as raised:
        Rules((), CALL, "Paris").dates()
    assert raised.value.hint == "Did you mean Europe/Paris?"


def test_the_night_after_a_deadline_and_the_last_minute_of_a_range_are_left_open():
    late = at("2025-03-04T20:59:00-05:00", "2025-03-04T21:00:00-05:00", "2025-03-05T01:00:00-05:00")
    rulebook = compiled("Calls must be placed before 9 pm.", f"{HOUR} < 21", CALL, SAMPLES)
    assert verdicts(rulebook, *late) == ["pass", "violation", "escalated"]
    rulebook = compiled("Calls must be placed between 9 am and 9 pm.", f"{HOUR} >= 9 && {HOUR} < 21", CALL, SAMPLES)
    assert verdicts(rulebook, *late) == ["pass", "escalated", "violation"]


def test_verdicts_follow_the_local_clock_when_it_changes():
    text, check = "Never place a call between 10 pm and 6 am.", f"{HOUR} >= 6 && {HOUR} < 22"
    start = datetime.fromisoformat("2025-03-08T00:30:00+00:00")
    moments = [start + timedelta(hours=hours) for hours in range(72)]
    wanted = ["pass" if 6 <= each.astimezone(ZoneInfo(ZONE)).hour < 22 else "violation" for each in moments]
    assert verdicts(compiled(text, check, CALL, SAMPLES), *at(*(each.isoformat() for each in moments))) == wanted


@pytest.mark.parametrize(
    ("getter", "value"),
    [("Hours", 3), ("Minutes", 59), ("DayOfWeek", 0), ("Date", 28), ("Month", 1), ("DayOfYear", 300)],
)
def test_g2_finds_where_a_part_of_a_moment_matters(getter, value):
    assert admission("It is so.", f"at.get{getter}('{ZONE}') != {value}", CALL, SAMPLES, settings=PAPER).route == "code"
    assert admission("It is so.", f"at.get{getter}('{ZONE}') < 400", CALL, SAMPLES, settings=PAPER).gate == "G2"


def test_g2_finds_the_hour_of_a_lists_item():
    fields, records = {"at": Field("list[timestamp]", True)}, [{"at": [SAMPLES[0]["at"]]}]
    assert (
        admission("It is so.", f"at.all(t, t.getHours('{ZONE}') < 17)", fields, records, settings=PAPER).route == "code"
    )
