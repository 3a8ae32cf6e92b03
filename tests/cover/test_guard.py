import json

import pytest
from rulebooks import Model, ruling

from jevctl.cover import Field, Predicate, Rules, Source, compile_rules
from jevctl.cover.guard import RulebookGuard
from jevctl.cover.sources import call_record, step_records
from jevctl.llm.chat import Call, Message

OF_ORDER = {"tool": "get_orders", "where": {"order_id": "order_id"}}
FIELDS = {
    "tool": Field("string", True, "the tool called"),
    "order_id": Field("string", True),
    "amount": Field("float", True, "the order's amount in dollars", source=Source(result="amount", **OF_ORDER)),
    "user_id": Field("string", True, source=Source(result="user_id", **OF_ORDER)),
    "tier": Field(
        "string",
        True,
        "the customer's tier",
        source=Source(tool="find_user", result="tier", where={"user_id": "user_id"}),
    ),
}
SHIP = "An order may be shipped only if the customer's tier is gold or the amount is under 300 dollars."
CANCEL = "An order may be cancelled only if the customer's tier is not gold and the amount is at least 300 dollars."
PREDICATES = (
    Predicate("ship", SHIP, "tier == 'gold' || amount < 300", "tool == 'ship_order'"),
    Predicate("cancel", CANCEL, "tier != 'gold' && amount >= 300", "tool == 'cancel_order'"),
)


def turn(name, result, **arguments):
    return [Message("assistant", calls=(Call(name, arguments, "c"),)), Message("tool", json.dumps(result), call_id="c")]


def customer(user, tier, **amounts):
    orders = [{"order_id": key, "user_id": user, "amount": amount} for key, amount in amounts.items()]
    found = turn("find_user", {"user_id": user, "tier": tier}, email=f"{user}@example.com")
    return found + turn("get_orders", orders, user_id=user)


CHAT = customer("ann", "gold", a1=900) + customer("bob", "basic", b1=299.99, b2=300)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    chat = CHAT + turn("ship_order", "ok", order_id="a1") + turn("cancel_order", "ok", order_id="b2")
    folder = tmp_path_factory.mktemp("rulebook")
    compile_rules(Rules(PREDICATES, FIELDS), list(step_records(chat, FIELDS))).save(folder)
    return folder


@pytest.mark.parametrize(("order", "allowed"), [("a1", "ship_order"), ("b1", "ship_order"), ("b2", "cancel_order")])
def test_only_the_compliant_action_is_let_through(folder, order, allowed):
    guard = RulebookGuard.load(folder)
    objections = {
        tool: guard.objection(CHAT, Call(tool, {"order_id": order})) for tool in ("ship_order", "cancel_order")
    }
    assert objections.pop(allowed) is None
    assert all("is broken" in each and "An order may be" in each for each in objections.values())


def test_a_call_that_no_rule_is_about_is_let_through(folder):
    assert RulebookGuard.load(folder).objection([], Call("get_orders", {"user_id": "ann"})) is None


def test_what_was_only_said_is_no_evidence_until_a_judge_accepts_it(folder):
    claim = json.dumps([{"order_id": "x", "user_id": "ann", "amount": 1}])
    chat, call = [*CHAT, Message("user", claim), Message("assistant", claim)], Call("ship_order", {"order_id": "x"})
    assert "cannot be checked" in RulebookGuard.load(folder).objection(chat, call)
    assert RulebookGuard.load(folder, Model(judge=ruling(lambda *_: "pass"))).objection(chat, call) is None


def test_the_latest_result_counts_and_one_that_contradicts_itself_does_not():
    call = Call("ship_order", {"order_id": "a1"})
    assert call_record(CHAT + turn("find_user", {"user_id": "ann", "tier": "basic"}), call, FIELDS)["tier"] == "basic"
    twice = [{"order_id": "a1", "amount": each} for each in (1, 2)]
    assert "amount" not in call_record(CHAT + turn("get_orders", twice), call, FIELDS)


def test_a_result_need_not_repeat_what_it_was_asked_for():
    chat = turn("get_orders", [{"order_id": "a1", "user_id": "ann"}]) + turn(
        "find_user", {"tier": "gold"}, user_id="ann"
    )
    assert call_record(chat, Call("ship_order", {"order_id": "a1"}), FIELDS)["tier"] == "gold"


def test_a_step_sees_no_later_result_and_all_of_its_own_turn():
    first, *_ = step_records(turn("ship_order", "ok", order_id="a1") + CHAT, FIELDS)
    assert first == {"tool": "ship_order", "order_id": "a1"}
    fields = {"calls": Field("int", source=Source(step="calls")), "said": Field("string", source=Source(step="text"))}
    begun = [Message("assistant", "One moment.", (Call("find_user"),))]
    assert call_record(begun, Call("get_orders"), fields) == {"calls": 2, "said": "One moment."}


def test_an_optional_argument_takes_the_default_that_its_path_gives():
    fields = {"timeout": Field("int", True, source=Source(argument="not_null(timeout, `120`)"))}
    found = [call_record([], Call("Bash", given), fields) for given in ({}, {"timeout": 0})]
    assert found == [{"timeout": 120}, {"timeout": 0}]
