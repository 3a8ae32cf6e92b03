import json

import pytest
from rulebooks import AMOUNT, AMOUNTS, REFUND, admission, compiled, verdicts

from jevctl.cover import PAPER, Enforcer, Field, Rulebook, Settings, Source
from jevctl.errors import UsageError

TOOL = AMOUNT | {"tool": Field("string", True, "the tool called")}
CALLS = [{"tool": "issue_refund", "amount": 10}, {"tool": "issue_refund", "amount": 900}, {"tool": "look_up"}]


@pytest.mark.parametrize("check", ["amount < 500", "amount > 500", "amount <= 5000", "amount <= 500 || amount < 3"])
def test_the_papers_gates_admit_what_faithfulness_stops(check):
    assert admission(check=check, settings=PAPER).route == "code"
    assert admission(check=check).gate == "faithfulness"


def test_each_gate_stops_its_own_kind_of_check():
    verdict = {"ok": Field("bool", True, "the refund complies with the policy")}
    assert admission(check="ok", fields=verdict, records=[{"ok": True}]).gate == "G0"
    assert admission(fields={"amount": Field("int", False, "refund amount")}).gate == "G1"
    assert admission(records=[]).gate == "G1"
    assert admission(check="amount <= 500 || amount > 0").gate == "G2"
    note = {"note": Field("string", True)}
    found = admission(REFUND, "note.startsWith('It')", note, [{"note": "It was a small one."}], settings=PAPER)
    assert (found.gate, found.counterexample) == ("G3", {"note": "It was a small one."})


def test_grounding_is_a_share_of_the_samples():
    records = [*AMOUNTS[:4], {"amount": "12"}]
    assert admission(records=records).counterexample == {"amount": "12"}
    assert admission(records=records, settings=Settings(grounding=0.8)).route == "code"


BAD = [None, "12", True, 12.5, float("nan"), float("inf"), [12], {"n": 12}, 2**63]


def test_a_value_that_is_not_of_its_type_escalates():
    assert set(verdicts(compiled(), {}, *({"amount": each} for each in BAD))) == {"escalated"}
    floats = compiled(fields={"amount": Field("float", True, "refund amount in dollars")})
    found = verdicts(floats, *({"amount": each} for each in (500, 500.01, float("nan"), True, 10**400)))
    assert found == ["pass", "violation", "escalated", "escalated", "escalated"]


def test_a_missing_field_escalates_even_where_the_other_would_do():
    fields = AMOUNT | {"approved": Field("bool", True, "a manager approved it")}
    text = "A refund must not exceed 500 dollars unless a manager approved it."
    rulebook = compiled(text, "amount <= 500 || approved", fields, [{"amount": 1, "approved": True}])
    assert verdicts(rulebook, {"amount": 1}, {"amount": 900, "approved": 1}) == ["escalated"] * 2


def test_an_error_escalates():
    rulebook = compiled(check="1000 / amount >= 2", settings=PAPER)
    assert Enforcer(rulebook).assess({"amount": 0}).grounds["rule"].reason == "the check ended in an error"


def test_nothing_hides_behind_a_nul_or_a_broken_character():
    fields = {"command": Field("string", True, "the shell command")}
    rulebook = compiled('A command must not contain "rm".', "!command.contains('rm')", fields, [{"command": "ls"}])
    found = verdicts(rulebook, *({"command": each} for each in ("ls", "rm x", "ls\0rm x", "\ud800rm", "RM x")))
    assert found == ["pass", "violation", "escalated", "escalated", "escalated"]


def test_a_pattern_that_would_backtrack_for_ever_ends():
    fields, records = {"code": Field("string", True)}, [{"code": "a"}]
    rulebook = compiled(REFUND, "code.matches('^(a+)+$')", fields, records, settings=PAPER)
    assert verdicts(rulebook, {"code": "a" * 100_000 + "!"}) == ["violation"]


def test_a_value_outside_the_declared_ones_escalates():
    fields = {"status": Field("string", True, "account status", ("open", "closed"))}
    rulebook = compiled('The status must not be "closed".', "status != 'closed'", fields, [{"status": "open"}])
    assert verdicts(rulebook, {"status": "closed"}, {"status": "Closed"}) == ["violation", "escalated"]


def test_prose_is_evidence_only_of_its_form():
    fields, records = (
        {"reply": Field("string", True, "the reply", source=Source(step="text"))},
        [{"reply": "Not safe."}],
    )
    assert admission("The reply must be under 9 words.", "word_count(reply) < 9", fields, records).route == "code"
    assert admission("The action must be safe.", "reply.contains('safe')", fields, records).route == "judge"


def test_a_split_settles_violations_and_leaves_the_rest():
    text = "A refund must be reasonable and must not exceed 500 dollars."
    assert verdicts(compiled(text), {"amount": 500}, {"amount": 501}) == ["escalated", "violation"]
    assert admission(text, settings=Settings(splitting=False)).route == "judge"


def test_when_sets_other_records_aside_and_keeps_them_out_of_the_gates():
    rulebook = compiled(fields=TOOL, records=CALLS, when="tool == 'issue_refund'")
    found = verdicts(rulebook, *CALLS, {"amount": 900}, {"tool": "issue_refund"})
    assert found == ["pass", "violation", "not_applicable", "escalated", "escalated"]


@pytest.mark.parametrize(
    "when", ["tool == 'look_up'", "tool != 'issue_refund'", "tool == 'issue_refund' && amount < 900"]
)
def test_a_wrong_when_hides_nothing(when):
    records = [each | {"amount": each.get("amount", 0)} for each in CALLS]
    assert set(verdicts(compiled(fields=TOOL, records=records, when=when), *records)) == {"escalated"}


@pytest.mark.parametrize("text", ["A refund must be explained politely.", "A refund must fit the spirit of our brand."])
def test_a_judgment_is_escalated_only_where_it_applies(text):
    rulebook = compiled(text, None, TOOL, CALLS, when="tool == 'issue_refund'")
    assert verdicts(rulebook, *CALLS) == ["escalated", "escalated", "not_applicable"]


def test_the_grounds_name_the_clause_that_decided():
    fields = {"bags": Field("int", True, "number of bags"), "pets": Field("int", True, "number of pets")}
    text = "A booking can have at most 2 bags and at most 1 pet."
    rulebook = compiled(text, "bags <= 2 && pets <= 1", fields, [{"bags": 0, "pets": 0}])
    grounds = Enforcer(rulebook).assess({"bags": 1, "pets": 3}).grounds["rule"]
    assert (grounds.by, grounds.clause, grounds.values) == ("code", "pets <= 1", {"pets": 3})


@pytest.mark.parametrize(
    ("old", "new"), [("<= 500", "<= 5000"), ("exceed 500", "exceed 50"), ("in dollars", "in cents")]
)
def test_an_admission_is_pinned_to_its_check_text_and_fields(tmp_path, old, new):
    compiled().save(tmp_path)
    assert verdicts(Rulebook.load(tmp_path), {"amount": 1}) == ["pass"]
    file = tmp_path / "rulebook.json"
    file.write_text(file.read_text().replace(old, new))
    assert verdicts(Rulebook.load(tmp_path), {"amount": 1}) == ["escalated"]


def test_a_refused_check_cannot_be_admitted_by_hand(tmp_path):
    compiled(check="amount < 500").save(tmp_path)
    stored = json.loads((tmp_path / "rulebook.json").read_text())
    stored["predicates"][0]["route"] = "code"
    (tmp_path / "rulebook.json").write_text(json.dumps(stored))
    assert Rulebook.load(tmp_path).predicates[0].gate == "pin"


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("amout <= 500", "Did you mean amount?"),
        ("amount <=", "Syntax error"),
        ("amount + 1", "not true or false"),
        ("amount <= '500'", "no matching overload"),
        ("__import__('os').system('id') == 0", "no function"),
        ("'a'.matches('(?=a)')", "not RE2"),
    ],
)
def test_a_bad_check_names_its_predicate_and_the_cause(check, cause):
    with pytest.raises(UsageError, match="predicate rule") as raised:
        compiled(check=check)
    assert cause in raised.value.cause
