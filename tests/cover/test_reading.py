import itertools
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rulebooks import AMOUNT, admission, compiled, verdicts

from jevctl.cover import Field, Predicate, Rules, Settings, compile_rules
from jevctl.cover.reading import grammar

ROUTES = {"=": "code", "~": "split", "x": "judge", "?": None}
MONDAY = datetime(2025, 3, 3, 15, tzinfo=UTC)
SLIPS = {" <= ": " < ", " < ": " <= ", " >= ": " > ", " && ": " || ", " || ": " && ", " == ": " != ", "!": ""}


def wordings():
    for block in Path(__file__).with_name("wordings.txt").read_text().split("\n\n")[1:]:
        text, *lines = block.strip().splitlines()
        declared = [line.split(": ") for line in lines if line[1] != " "]
        fields = {name: Field(kind, True, description) for name, kind, description, *_ in declared}
        columns = [values_of(place, kind, *seen) for place, (_, kind, _, *seen) in enumerate(declared)]
        records = [dict(zip(fields, row, strict=True)) for row in itertools.product(*columns)]
        checks = [(line[2:], ROUTES[line[0]]) for line in lines if line[1] == " "]
        yield pytest.param(text, fields, records, checks, id=text[:70])


def values_of(place, kind, seen=""):
    if kind == "string":
        return [seen] if seen.endswith((".", "?")) else seen.split(", ")
    moments = [(MONDAY + timedelta(days=place * step)).isoformat() for step in (-7, 7)]
    lists, days = {"list[int]": [[1]], "list[string]": [[seen]]}, [each[:10] for each in moments]
    return {"bool": [True, False], "timestamp": moments, "date": days, **lists}.get(kind, [1])


def slips(check):
    """The check with one operator or one number changed."""
    for right, wrong in SLIPS.items():
        for found in re.finditer(re.escape(right) + "(?!=)", check):
            yield check[: found.start()] + wrong + check[found.end() :]
    for found in re.finditer(r"(?<![\w.'-])\d+(?![\w.'-])", check):
        yield f"{check[: found.start()]}{int(found[0]) + 1}{check[found.end() :]}"


@pytest.mark.parametrize(("text", "fields", "records", "checks"), list(wordings()))
def test_a_right_check_is_admitted_and_no_slip_of_it(text, fields, records, checks):
    for check, route in checks:
        found = admission(text, check, fields, records)
        assert found.route == route if route else found.counterexample is None, (check, found.reason)
    right, route = checks[0]
    for slip in slips(right) if route != "judge" else ():
        assert admission(text, slip, fields, records).route == "judge", slip


def test_a_refusal_quotes_the_words_that_nothing_accounts_for():
    found = admission("A refund to a foreign address must not exceed 500 dollars.")
    assert (found.gate, found.reason.endswith('"foreign address"')) == ("faithfulness", True)


def test_a_counterexample_lies_on_the_boundary():
    assert admission(check="amount < 500").counterexample == {"amount": 500}


def test_it_lists_what_it_presumes_and_strict_presumes_nothing():
    text = "The clerk must not issue a refund of more than 500 dollars."
    found = admission(text)
    assert (found.route, found.presumed) == ("code", ("clerk",))
    assert admission(text, settings=Settings(strict=True)).route == "judge"


STATUTE = (
    "The financial institution shall {}send the consumer a notice of a preauthorized electronic fund transfer "
    "at least 10 days before the transfer{}."
)
NOTICE = {"days": Field("int", True, "days before the preauthorized transfer that the notice was sent")}


def test_a_statutes_qualifier_needs_a_field_that_knows_it():
    assert admission(STATUTE.format("", ""), "days >= 10", NOTICE, [{"days": 12}]).route == "code"
    fields = {"days": Field("int", True, "days before the transfer that the notice was sent")}
    found = admission(STATUTE.format("", ""), "days >= 10", fields, [{"days": 12}])
    assert (found.route, "preauthorized" in found.reason) == ("judge", True)


def test_a_statutes_vague_duty_is_split_and_its_vague_exception_is_judged():
    rulebook = compiled(STATUTE.format("promptly ", ""), "days >= 10", NOTICE, [{"days": 12}])
    assert verdicts(rulebook, {"days": 9}, {"days": 10}) == ["violation", "escalated"]
    found = admission(STATUTE.format("", " unless it is urgent"), "days >= 10", NOTICE, [{"days": 12}])
    assert (found.route, found.reason.endswith('"unless it is urgent"')) == ("judge", True)


def test_a_qualifier_that_a_field_could_tell_stops_the_check_that_omits_it():
    fields = {
        "days": Field("int", True, "days before the transfer that the notice was sent"),
        "standing": Field("bool", True, "the transfer is preauthorized"),
    }
    found = admission(STATUTE.format("", ""), "days >= 10", fields, [{"days": 12, "standing": True}])
    assert (found.route, "leaves out `standing`" in found.reason) == ("judge", True)


def test_a_vague_duty_with_its_own_subject_is_judged_for_every_record():
    text = "Extensions longer than 7 days need approval, and any extension requires extenuating circumstances."
    fields = {"days": Field("int", True, "days of the extension"), "approved": Field("bool", True, "it has approval")}
    fields["circumstances"] = Field("string", True, "the circumstances")
    records = [{"days": days, "approved": False, "circumstances": "I was ill."} for days in (2, 9)]
    assert verdicts(compiled(text, "days <= 7 || approved", fields, records), *records) == ["escalated", "violation"]


def test_a_string_with_no_letter_breaks_no_ban_on_capitals():
    fields, records = {"name": Field("string", True, "the name")}, [{"name": each} for each in ("ops", "Ops", "123")]
    rulebook = compiled("The name must contain no capital letters.", "is_lowercase(name)", fields, records)
    assert verdicts(rulebook, *records) == ["pass", "violation", "escalated"]


@pytest.mark.parametrize(("state", "verdict"), [("has been", "not_applicable"), ("is waiting to be", "escalated")])
def test_a_when_sets_nothing_aside_by_a_flag_that_records_something_else(state, verdict):
    fields, records = {"tasted": Field("bool", True, f"the soup {state} tasted")}, [{"tasted": False}]
    rulebook = compiled("If the soup has been tasted, it must be served politely.", None, fields, records, "tasted")
    assert verdicts(rulebook, *records) == [verdict]


def test_a_record_that_makes_no_use_of_a_permission_is_left_open():
    text = "Tenants may sublet for up to 60 nights, provided that the landlord consents."
    fields = {"nights": Field("int", True, "nights sublet"), "consent": Field("bool", True, "the landlord consents")}
    records = [{"nights": nights, "consent": False} for nights in (0, 1)]
    for check in "nights <= 60 && consent", "nights == 0 || (nights <= 60 && consent)":
        assert verdicts(compiled(text, check, fields, records), *records) == ["escalated", "violation"]


LONG = (
    "{}the agent{} must send the{} notice{} to the customer{} within 10 days of the{} request{}, "
    "unless the customer has withdrawn the request{}."
)
QUALIFIERS = [
    *((0, each) for each in ("In Texas, ", "For students, ", "If it rains, ", "Europe: ", "Where applicable, ")),
    *((1, each) for each in (" on duty", " who sold the policy", " (in Texas)")),
    *((2, each) for each in (" heartfelt", " Spanish", " first")),
    *((3, each) for each in (" by courier", " with the contract", " and a voucher", " that a child would follow")),
    *((4, each) for each in (" overseas", " of a reseller's shop", " and apologise")),
    *((5, each) for each in (" second", " notarised")),
    *((6, each) for each in (" from a minor", " on the premium plan", ", including the reasons")),
    *((7, each) for each in (" under duress", " or died")),
]


@pytest.mark.parametrize(("place", "qualifier"), [(0, ""), *QUALIFIERS])
def test_no_qualifier_is_passed_over_however_long_the_rule(place, qualifier):
    fields = {
        "days": Field("int", True, "days from the request until the notice was sent"),
        "withdrawn": Field("bool", True, "the customer has withdrawn the request"),
    }
    text = LONG.format(*(qualifier * (at == place) for at in range(8)))
    found = admission(text, "withdrawn || days <= 10", fields, [{"days": 1, "withdrawn": False}])
    assert found.route == ("judge" if qualifier else "code"), found.presumed


def test_a_flag_that_the_text_hints_at_blocks_the_check_that_omits_it():
    text = "The clerk must not issue a refund of more than 500 dollars."
    fields = AMOUNT | {"present": Field("bool", True, "the clerk is at the counter today")}
    assert admission(text, fields=fields, records=[{"amount": 1, "present": True}]).route == "judge"


def test_the_fields_of_other_rules_do_not_disturb_a_reading():
    fields = AMOUNT | {
        "approved": Field("bool", True, "a manager approved the refund"),
        "items": Field("int", True, "number of items"),
    }
    texts = {
        "amount <= 500": "A refund must not exceed 500 dollars.",
        "amount <= 100 || approved": "A refund over 100 dollars must be approved by a manager.",
        "items <= 3": "A refund may cover at most three items.",
    }
    rules = Rules(tuple(Predicate(check, text, check) for check, text in texts.items()), fields)
    rulebook = compile_rules(rules, [{"amount": 5, "approved": True, "items": 1}])
    assert [each.route for each in rulebook.predicates] == ["code"] * 3


def test_what_no_probe_finds_still_never_decides():
    rulebook = compiled(check="amount % 100003 == 77777 ? true : amount <= 500")
    assert verdicts(rulebook, {"amount": 177_780}) == ["escalated"]


def test_where_careful_people_differ_it_escalates():
    fields = {
        "asked": Field("timestamp", True, "when it was requested"),
        "paid": Field("timestamp", True, "when it was paid"),
    }
    days = ("02T09:00", "04T09:00", "04T17:00", "05T09:00")
    records = [{"asked": "2025-06-02T09:00:00-04:00", "paid": f"2025-06-{day}:00-04:00"} for day in days]
    rulebook = compiled(
        "A claim must be paid within 2 days of the request.", "paid <= add_days(asked, 2)", fields, records
    )
    assert verdicts(rulebook, *records) == ["pass", "pass", "escalated", "violation"]


@pytest.mark.parametrize(
    ("text", "check", "expected"),
    [
        (
            "must be taken within 72 hours before",
            "left - taken <= duration('72h')",
            "violation pass escalated escalated",
        ),
        ("must be taken within 72 hours of", "taken - left <= duration('72h')", "escalated pass pass violation"),
        ("must not be taken within 3 days of", "days_between(left, taken) > 3", "escalated violation violation pass"),
        (
            "must not be taken within 3 days after",
            "days_between(left, taken) > 3",
            "escalated escalated violation pass",
        ),
    ],
)
def test_a_window_leaves_open_what_lies_beyond_its_other_end(text, check, expected):
    fields = {
        "taken": Field("timestamp", True, "when the test was taken"),
        "left": Field("timestamp", True, "time of departure"),
    }
    records = [{"taken": f"2025-06-{day:02}T12:00:00Z", "left": "2025-06-15T12:00:00Z"} for day in (1, 14, 16, 29)]
    assert verdicts(compiled(f"The test {text} departure.", check, fields, records), *records) == expected.split()


@pytest.mark.parametrize(
    ("text", "check", "inside", "alone"),
    [
        ('The reply must not mention "AI".', "occurrences(reply, 'AI') == 0", "Send an email.", "I am an AI."),
        (
            'The reply must not use the word "I" more than once.',
            "occurrences(reply, 'I') <= 1",
            "It is in.",
            "I think I can.",
        ),
    ],
)
def test_a_word_within_another_is_no_violation(text, check, inside, alone):
    fields, records = {"reply": Field("string", True, "the reply")}, [{"reply": inside}, {"reply": alone}]
    assert verdicts(compiled(text, check, fields, records), *records) == ["escalated", "violation"]


def test_another_spelling_of_a_banned_value_does_not_pass():
    fields = {"channel": Field("string", True, "the channel posted to")}
    records = [{"channel": each} for each in ("general", "random", "#general", "General", "general-chat")]
    rulebook = compiled('The channel must not be "general".', "channel != 'general'", fields, records[:2])
    assert verdicts(rulebook, *records) == ["violation", "pass", "escalated", "escalated", "pass"]


@pytest.mark.parametrize("check", ["days <= 7", "days >= 5 && days <= 7"])
def test_sooner_than_a_range_of_days_is_left_open(check):
    fields, records = {"days": Field("int", True, "days until the refund was paid")}, [{"days": n} for n in (4, 6, 8)]
    rulebook = compiled("A refund must be paid in 5-7 days.", check, fields, records)
    assert verdicts(rulebook, *records) == ["escalated", "pass", "violation"]


PHRASES = [
    each for listed in (*grammar.ROLES.values(), *grammar.COMPARISONS.values()) for each in grammar.phrases(listed)
]
THINGS = ["refund", "500 dollars", "3 days", "fair", "2 to 4", '"x"', "(a)", *",;:.()"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PHRASES) | st.sampled_from(THINGS) | st.text(max_size=3), min_size=1, max_size=14))
def test_no_text_crashes_the_reader_or_admits_a_constant_that_it_lacks(words):
    assert admission(" ".join(["A", *words]), "amount <= 7654321").route == "judge"
