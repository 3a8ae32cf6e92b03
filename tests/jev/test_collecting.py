"""`collect` and `compare` on a user's own tasks, with a large model behind a real server."""

import json

import pytest
from servers import Status, completion, tool_call

from jevctl.jev.decisions import read_decisions

pytest_plugins = ["servers"]

TASKS = """
from jevctl.jev.harness.environment import Toolbox

def track():
    return "Oslo"

def task(part, number):
    box = Toolbox(f"{part}/{number}", f"Where is parcel {number}?", [track])
    box.max_steps = 1
    return box
"""
TRACKS = completion(None, tool_call("track"))


@pytest.fixture(autouse=True)
def own_tasks(tmp_path):
    (tmp_path / "own.py").write_text(TASKS)


def test_it_resumes_without_paying_again_even_if_the_price_is_unknown(jev, new_job, scripted):
    server, cut = scripted(TRACKS), new_job(wrap_up=True)
    command = "collect", "own:task", "--tasks=3", "--llm", server.spec()
    jev(*command, env=cut.env, code=75)
    jev(*command, env=(resumed := new_job(resume=cut.checkpoint)).env)
    assert [each.task for each in read_decisions(resumed.output / "decisions.jsonl")] == [
        f"train-0/{n}" for n in range(3)
    ]
    assert len(server.requests) == 3


def test_a_spent_budget_ends_it_with_what_was_paid_for(jev, scripted, tmp_path):
    spec = scripted(TRACKS).spec("price=1000/1000")
    result = jev("collect", "own:task", "--llm", spec, "--max-cost=0.001", "--out=out", code=4)
    assert "stopped after 1 of 200" in result.stderr and len(read_decisions(tmp_path / "out")) == 1


def test_one_fault_costs_a_task_and_an_outage_ends_the_run(jev, scripted):
    flaky, down = (scripted(*replies).spec() for replies in ([Status(429), TRACKS], [Status(429)]))
    said = json.loads(jev("collect", "own:task", "--llm", flaky, "--tasks=3", "--out=out", "--json").stdout)
    assert (said["n"], said["faults"]) == (2, 1)
    assert "5 tasks in a row" in jev("collect", "own:task", "--llm", down, "--out=none", code=1).stderr


def test_tasks_that_cannot_be_compared_are_refused_at_the_first(jev, scripted):
    server = scripted(TRACKS)
    models = "--llm", server.spec(), "--model", server.spec()
    assert "Set its `success`" in jev("compare", "own:task", *models, code=2).stderr and len(server.requests) == 1
    assert "cannot use own:track" in jev("compare", "own:track", *models, code=2).stderr
