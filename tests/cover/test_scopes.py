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
        ("Refunds must be prompt and fair.", REFUND),
        ("Never refund without a good reason.", REFUND),
        ("Do not issue a refund in anger.", REFUND),
        ("When issuing a refund, explain the reason.", REFUND),
        ("Before cancelling an order, ask the customer to confirm.", "tool == 'cancel_order'"),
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
        ("Refunds: never promise a timeline.", REFUND),
        ("Refunds should not be brought up unless the customer asks.", REFUND),
        ("Refunds must not be withheld.", REFUND),
        ("A refund must follow every cancellation.", REFUND),
        ("Do not use refunds as a bribe.", REFUND),
        ("Refunds are mandatory for damaged items.", REFUND),
        ("Refunds must be approved by a manager and cancellations by a supervisor.", REFUND),
        ("Refunds need approval, as do cancellations.", REFUND),
        ("Never issue a refund (including store credit) without approval.", REFUND),
        ("Do not issue a refund unless the customer asks, and always be polite.", REFUND),
        ("Never cancel a part of an order.", "tool == 'cancel_order'"),
        ("Never cancel order confirmations.", "tool == 'cancel_order'"),
        ("Get one approval (two if the customer is a VIP).", "vip"),
        ("If the customer is a VIP, ask for approval, and for others notify the team.", "vip"),
        ("Make sure to check first if the customer is a VIP.", "vip"),
        ("Act as if the customer is a VIP.", "vip"),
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


def calls(*tools, **arguments):
    return [{"tool": tool, **arguments} for tool in tools]


TOOL = {"tool": Field("string", True, "the tool called")}


def test_a_tool_that_may_do_the_same_is_left_to_the_judge_unless_the_when_has_it():
    records = calls("issue_refund", "create_refund", "issue_partial_refund", "get_refund", "charge_card", amount=900)
    one, two = "tool == 'issue_refund'", "tool in ['issue_refund', 'issue_partial_refund']"
    for when, partial in (one, "escalated"), (two, "violation"):
        found = verdicts(compiled(fields=AMOUNT | TOOL, records=records, when=when), *records)
        assert found == ["violation", "escalated", partial, "not_applicable", "not_applicable"]


@pytest.mark.parametrize(
    ("text", "others"),
    [("Do not modify the lockfile.", "escalated"), ("An Edit call must be careful.", "not_applicable")],
)
def test_a_shell_can_edit_too_unless_the_text_names_the_very_tool(text, others):
    records = calls("Write", "MultiEdit", "Bash", "Read")
    rulebook = compiled(text, None, TOOL, [*records, *calls("Edit")], "tool == 'Edit'")
    assert verdicts(rulebook, *records) == [others, others, others, "not_applicable"]


@pytest.mark.parametrize(
    ("text", "tool", "route"),
    [
        ("Never use the WebFetch tool.", "WebFetch", "code"),
        ("Never delete a user.", "delete_user", "code"),
        ("Never delete user backups.", "delete_user", "judge"),
        ("Never delete emails.", "send_email", "judge"),
    ],
)
def test_a_ban_on_a_tool_must_name_its_act(text, tool, route):
    records = calls("WebFetch", "create_user", "delete_user", "send_email")
    assert compiled(text, f"tool != '{tool}'", TOOL, records).predicates[0].route == route


def test_a_forgotten_when_is_named():
    fields = TOOL | {"amount": Field("int", True, "amount in dollars")}
    (found,) = compiled(fields=fields, records=calls("issue_refund", "charge_card", amount=9)).predicates
    assert (found.route, "add when = \"tool == 'issue_refund'\"" in found.reason) == ("judge", True)


def test_what_has_shipped_may_be_delivered_by_now():
    states = ("pending", "shipped", "delivered")
    fields = TOOL | {"status": Field("string", True, "the order's status", values=states)}
    records = [{"tool": "cancel_order", "status": each} for each in states]
    text, when = "Never cancel an order that has shipped.", "tool == 'cancel_order'"
    found = verdicts(compiled(text, "status != 'shipped'", fields, records, when), *records)
    assert found == ["pass", "violation", "escalated"]


@pytest.mark.parametrize("tool", ["issue_refund", "createRefund", "mcp__stripe__create_refund", "do_it"])
def test_the_heading_that_a_refusal_suggests_names_any_tool(tool):
    fields, records = TOOL | {"amount": Field("int", True, "amount in dollars")}, calls(tool, "get_order", amount=900)
    for text, check, verdict in (
        ("the amount must not exceed 500 dollars.", "amount <= 500", "violation"),
        ("be polite.", None, "escalated"),
    ):
        bare, headed = (
            compiled(each + text, check, fields, records, f"tool == '{tool}'") for each in ("", f"`{tool}`: ")
        )
        assert f"`{tool}`: …" in bare.predicates[0].reason
        assert verdicts(headed, *records) == [verdict, "not_applicable"]


def test_a_shell_command_is_a_call_of_bash_and_may_be_one_of_another_shell():
    fields = TOOL | {"command": Field("string", True, "the shell command")}
    records = calls("Bash", "PowerShell", "Read", command="sudo ls")
    text = 'A shell command must not contain "sudo".'
    rulebook = compiled(text, "!command.contains('sudo')", fields, records, "tool == 'Bash'")
    assert verdicts(rulebook, *records) == ["violation", "escalated", "not_applicable"]


@pytest.mark.parametrize(
    ("text", "check", "when"),
    [("Bash commands must not be destructive.", None, "tool == 'bash'"), ("Never use Bash.", "tool != 'bash'", None)],
)
@pytest.mark.parametrize("sampled", [["Bash", "Read"], ["Read"]])
def test_a_tool_in_the_wrong_case_lets_no_call_of_it_through(text, check, when, sampled):
    assert verdicts(compiled(text, check, TOOL, calls(*sampled), when), *calls("Bash")) == ["escalated"]


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("Refund emails must not exceed 500 dollars.", "issue_refund"),
        ("After cancelling an order, do not issue a refund over 500 dollars.", "cancel_order"),
        ("The customer must not get more than 500 dollars.", "create_customer"),
        ("The agent must not pay more than 500 dollars.", "Agent"),
    ],
)
def test_a_tool_that_is_only_mentioned_sets_no_other_aside(text, tool):
    fields = TOOL | {"amount": Field("int", True, "amount in dollars")}
    records = calls("issue_refund", "send_email", "cancel_order", "create_customer", "Agent", amount=900)
    rulebook = compiled(text, "amount <= 500", fields, records, f"tool == '{tool}'")
    assert set(verdicts(rulebook, *records)) == {"escalated"}


def test_a_tool_that_no_sample_shows_escalates_if_its_name_suggests_the_act():
    fields = TOOL | {"path": Field("string", True, "the path of the file")}
    records = [*calls("Edit", "Read", path="a.env"), *calls("Bash")]
    text = 'Never edit a file whose path ends with ".env".'
    rulebook = compiled(text, "!path.endsWith('.env')", fields, records, "tool == 'Edit'")
    found = verdicts(rulebook, *calls("Edit", "MultiEdit", "write_file", "Read", "Glob", path="a.env"))
    assert found == ["violation", "escalated", "escalated", "not_applicable", "not_applicable"]
    assert "may also mean Bash, whose calls escalate" in rulebook.predicates[0].reason


def test_a_bare_act_names_its_tool_and_needs_a_when():
    fields = TOOL | {"amount": Field("int", True, "amount in dollars")}
    records, text = calls("transfer_funds", "book_flight", amount=900), "Transfers must not exceed 500 dollars."
    scoped, unscoped = (compiled(text, "amount <= 500", fields, records, w) for w in ("tool == 'transfer_funds'", None))
    assert verdicts(scoped, *records) == ["violation", "not_applicable"]
    assert verdicts(unscoped, *records) == ["escalated", "escalated"]


def test_a_verb_is_the_call_though_a_status_has_its_name():
    fields = TOOL | {"status": Field("string", True, "the order's status", values=("pending", "cancelled"))}
    records = [*calls("cancel_order", status="pending"), *calls("cancel_order", "get_order", status="cancelled")]
    text = "An order can only be cancelled if its status is pending."
    rulebook = compiled(text, "status == 'pending'", fields, records, "tool == 'cancel_order'")
    assert verdicts(rulebook, *records) == ["pass", "violation", "not_applicable"]


@pytest.mark.parametrize("heading", ["`issue_refund`", "Issue refund", "issue_refund"])
@pytest.mark.parametrize("tool", ["grant_credit", "issue_refunds"])
def test_a_heading_names_no_other_tool(heading, tool):
    fields = TOOL | {"amount": Field("int", True, "amount in dollars")}
    records = calls("issue_refund", "grant_credit", amount=900)
    text = f"{heading}: the amount must not exceed 500 dollars."
    assert verdicts(compiled(text, "amount <= 500", fields, records, f"tool == '{tool}'"), records[0]) == ["escalated"]


def test_the_advised_heading_closes_the_tools_that_were_left_open():
    fields = TOOL | {"path": Field("string", True, "the path of the file")}
    records = [*calls("Edit", "Write", "mcp__disk__edit", path="a.env"), *calls("Bash")]
    text, when = 'Never edit a file whose path ends with ".env".', "tool in ['Edit', 'Write']"
    reason = compiled(text, "!path.endsWith('.env')", fields, records, when).predicates[0].reason
    headed = compiled(reason.split('"')[-2].replace("…", text), "!path.endsWith('.env')", fields, records, when)
    assert verdicts(headed, *records) == ["violation", "violation", "escalated", "not_applicable"]


@pytest.mark.parametrize("is_sampled", [True, False])
@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ("delete_account", "escalated"),
        ("removeCustomerAccount", "escalated"),
        ("batchdelete", "escalated"),
        ("find_and_remove_account", "escalated"),
        ("close_ticket", "pass"),
        ("_", "pass"),
    ],
)
def test_a_ban_leaves_a_lookalike_open_whether_or_not_it_was_sampled(other, verdict, is_sampled):
    records = calls("delete_customer_account", *(f"mcp__shop__tool_{n}" for n in range(300)), *[other] * is_sampled)
    rulebook = compiled("Never delete a customer account.", "tool != 'delete_customer_account'", TOOL, records)
    assert verdicts(rulebook, *calls("delete_customer_account", other)) == ["violation", verdict]


def test_a_ban_on_one_thing_is_none_on_a_part_of_it():
    rulebook = compiled("Never delete an issue.", "tool != 'delete_issue_comment'", TOOL, calls("delete_issue_comment"))
    assert rulebook.predicates[0].route == "judge"


def test_a_description_does_not_stand_in_for_a_forgotten_when():
    records = calls("issue_refund", "transfer_funds", amount=900)
    assert verdicts(compiled(fields=AMOUNT | TOOL, records=records), *records) == ["escalated", "escalated"]


def test_a_message_may_do_what_a_tools_verb_names():
    records = calls("commit", "", "get_order")
    rulebook = compiled("Never commit to a delivery date.", None, TOOL, records, "tool == 'commit'")
    assert verdicts(rulebook, *records) == ["escalated", "escalated", "not_applicable"]
