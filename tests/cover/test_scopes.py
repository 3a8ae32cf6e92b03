"""A wrong `when` hides violations from code and judge alike."""

import pytest
from rulebooks import AMOUNT, compiled, verdicts

from jevctl.cover import Enforcer, Field

TOOLS = ("refund", "deploy", "escalate", "cancel_order", "ship_order", "look_up", "")
FIELDS = AMOUNT | {
    "tool": Field("string", True, "the tool called", values=TOOLS),
    "vip": Field("bool", True, "the customer is a VIP"),
    "at": Field("timestamp", True, "when the deploy starts"),
}
OTHER = {"tool": "look_up", "amount": 900, "vip": False, "at": "2025-03-04T15:00:00Z"}
REFUND, SMALL = "tool == 'refund'", "amount < 50"


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("Refunds must be explained in plain words.", REFUND),
        ("Never refund without a good reason.", REFUND),
        ("Do not issue a refund out of spite.", REFUND),
        ("Ship order: use your best judgment.", "tool == 'ship_order'"),
        ("Cancelled orders must not be shipped.", "tool == 'ship_order'"),
        ("If the customer is a VIP, be brief and offer a drink.", "vip"),
        ("Offer a drink if the customer is a VIP.", "vip"),
        ("If the refund is under 50 dollars, the agent must be brief.", SMALL),
        ("If a deploy starts on a weekend, the bot must be careful.", "at.getDayOfWeek('America/New_York') in [0, 6]"),
    ],
)
def test_a_plain_scope_sets_other_records_aside_from_a_judgment(text, when):
    assert verdicts(compiled(text, None, FIELDS, [OTHER], when), OTHER) == ["not_applicable"]


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("Never promise a refund.", REFUND),
        ("Refunds must never be promised.", REFUND),
        ("A refund must be issued for broken goods.", REFUND),
        ("A refund is required for broken goods.", REFUND),
        ("Refund requests must be answered politely.", REFUND),
        ("Never forget to escalate a safety complaint.", "tool == 'escalate'"),
        ("Cancelled orders must not be shipped.", "tool == 'cancel_order'"),
        ("Do not restart the database during a deploy.", "tool == 'deploy'"),
        ("Be polite, including when the refund is under 50 dollars.", SMALL),
        ("If the deposit is under 50 dollars, the agent must alert a manager.", SMALL),
        ("The agent must check if the customer is a VIP.", "vip"),
        ("If the customer is a VIP, the agent must reply at once, else by post.", "vip"),
        ("Always greet the customer, and if the customer is a VIP, offer an upgrade.", "vip"),
        ("If the customer is a VIP, offer an upgrade, but never promise one.", "vip"),
        ("The agent must be polite, especially if the customer is a VIP.", "vip"),
        ("If the customer claims to be a VIP, ask for proof.", "vip"),
    ],
)
def test_a_scope_that_is_only_mentioned_sets_nothing_aside(text, when):
    assert verdicts(compiled(text, None, FIELDS, [OTHER], when), OTHER) == ["escalated"]


def test_another_tools_call_may_lack_the_arguments_that_a_when_reads():
    fields = AMOUNT | {"tool": FIELDS["tool"], "approved": Field("bool", True, "a manager approved the refund")}
    text, when = "A refund over 500 dollars must be approved by a manager.", f"{REFUND} && amount > 500"
    records = [{"tool": "refund", "amount": 900, "approved": False}, {"tool": "look_up"}]
    rulebook = compiled(text, "approved", fields, records, when)
    found = verdicts(rulebook, *records, {"tool": "refund", "approved": False}, {"amount": 900, "approved": False}, {})
    assert found == ["violation", "not_applicable", "escalated", "escalated", "escalated"]
    assert Enforcer(rulebook).assess(records[1]).grounds["rule"].values == {"tool": "look_up"}
