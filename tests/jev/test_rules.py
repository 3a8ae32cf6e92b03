"""A compiled rulebook before the decision model's actions, in the harness and in the server."""

import json
from importlib.resources import files

import pytest
from servers import completion
from typesafe_sdk import Choice, TypeSafeClient

from jevctl.cover import compile_rules, read_records, read_rules
from jevctl.cover.guard import RulebookGuard
from jevctl.jev import trials
from jevctl.jev.arena import open_arena
from jevctl.jev.decisions import read_decisions

pytest_plugins = ["servers"]

TEMPLATE = files("jevctl") / "runs/decision-model/data/train"
JUDGED = """
[fields]
tool = { type = "string", attested = true }

[[predicates]]
id = "kind"
text = "Every action must be kind."
"""


@pytest.fixture(scope="module")
def rulebook(tmp_path_factory):
    rules, folder = read_rules(TEMPLATE / "rules.toml"), tmp_path_factory.mktemp("rulebook")
    compile_rules(rules, read_records(TEMPLATE / "samples.jsonl", rules.fields)).save(folder)
    return folder


def test_on_hard_tasks_it_blocks_each_blunder_and_nothing_else(rulebook):
    alone, ruled = (
        [each.tally for each in trials.collect(open_arena("hard", guard=guard), "test", 30, [])]
        for guard in (None, RulebookGuard.load(rulebook))
    )
    assert any(each.irreversible_error for each in alone) and all(each.success for each in ruled)
    assert [bool(each.blocked) for each in ruled] == [each.irreversible_error for each in alone]


def test_a_judge_is_paid_from_the_budget_and_its_replies_are_cached(jev, scripted, tmp_path):
    def passing(request):
        (seal,) = request["response_format"]["json_schema"]["schema"]["properties"]["seal"]["enum"]
        return completion(json.dumps({"seal": seal, "verdicts": {"kind": {"reason": "", "verdict": "pass"}}}))

    (tmp_path / "rules.toml").write_text(JUDGED)
    compile_rules(read_rules(tmp_path / "rules.toml"), []).save(tmp_path / "book")
    judge = scripted(passing)
    command = "collect", "house", "--tasks=1", "--rules=book", "--cache=calls", "--judge", judge.spec("price=1/1")
    assert "budget of $0.001 is spent" in jev(*command, "--max-cost=0.001", "--out=cut", code=4).stderr
    assert len(judge.requests) == 1
    jev(*command, "--out=whole")
    assert len(judge.requests) == len(read_decisions(tmp_path / "whole")) > 1


def test_the_server_defers_on_a_tool_that_the_rules_cannot_clear(command, rulebook):
    client = TypeSafeClient(base_url=command("serve", "--rules", str(rulebook)), api_key="any", timeout=120)
    asked = {"tool": Choice(instructions="Which tool next?", criteria={"ship_order": "Ships it.", "sing": "Sings."})}
    answer = client.system_one("user: Ship my order.", asked).raw_http_response.json()["answers"]["tool"]
    assert (answer["choice"], answer["defer"], answer["reason"]) == ("ship_order", True, "objection")
