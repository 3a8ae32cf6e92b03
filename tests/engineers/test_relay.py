"""The agents are stand-ins that print events in the shapes of Claude Code 2.1, Codex 0.177 and opencode 1.19."""

import json
import signal
import subprocess
import sys

import pytest

from jevctl.controller.spending import SpendMeter

PRICE = ["--price", "2/10/0.1"]
CALL = 0.0032  # 1,000 tokens in, 100 out and 2,000 cached
CLAUDE_USAGE = {"input_tokens": 1000, "cache_read_input_tokens": 2000, "output_tokens": 1}
CLAUDE_CALL = [
    {"type": "stream_event", "event": {"type": "message_start", "message": {"model": "real", "usage": CLAUDE_USAGE}}},
    {"type": "assistant", "message": {"model": "real", "usage": CLAUDE_USAGE}},
    {"type": "stream_event", "event": {"type": "message_delta", "usage": {"output_tokens": 100}}},
]
CLAUDE_END = {"type": "result", "total_cost_usd": 0.5, "modelUsage": {"real": {}, "small": {}}, "is_error": False}
CODEX_USAGE = {"input_tokens": 3000, "cached_input_tokens": 2000, "output_tokens": 100}
CODEX_END = {"type": "turn.completed", "usage": CODEX_USAGE}
OPENCODE_TOKENS = {"input": 1000, "output": 90, "reasoning": 10, "cache": {"write": 0, "read": 2000}}


def opencode_step(cost):
    return {"type": "step_finish", "part": {"cost": cost, "tokens": OPENCODE_TOKENS}}


def claude_retry(status, attempt):
    return {"type": "system", "subtype": "api_retry", "attempt": attempt, "error_status": status, "error": "no good"}


def lines(events):
    return "".join(f"{json.dumps(event)}\n" for event in events)


@pytest.fixture
def relay(tmp_path, monkeypatch):
    for name, value in {"HOME": tmp_path, "JEVCTL_BRIEF": tmp_path, "JEVCTL_PROGRESS": tmp_path / "progress"}.items():
        monkeypatch.setenv(name, str(value))

    def start(events, then="", options=PRICE, program="sh"):
        (tmp_path / "events").write_text(lines(events))
        agent = [program, "-c", f"cat ~/events; {then}", "agent", "--model", "named"]
        command = [sys.executable, "-m", "jevctl", "engineer", "relay", *options, "--", *agent]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return start


def spent(folder):
    spend = SpendMeter(folder / "progress").read()
    return spend.cost, spend.models


@pytest.mark.parametrize(
    ("events", "cost", "models"),
    [
        ([*CLAUDE_CALL, CLAUDE_END], 0.5, ("real", "small")),
        ([CODEX_END], CALL, ("named",)),
        ([opencode_step(0.25), opencode_step(0)], 0.25 + CALL, ("named",)),
        ([[], {"type": "turn.completed", "usage": None}, {"type": "result", "total_cost_usd": "?"}], 0, ()),
    ],
)
def test_the_stream_is_passed_on_and_its_model_and_cost_are_reported(relay, tmp_path, events, cost, models):
    run = relay(events, "printf 'not JSON'; exit 75")
    whole = [event for event in events if "event" not in event]
    assert run.communicate(timeout=60) == (lines(whole) + "not JSON\n", "")
    assert run.returncode == 75
    assert spent(tmp_path) == (pytest.approx(cost), models)


def test_each_call_in_the_session_files_of_codex_counts_once(relay, tmp_path):
    calls = [{"response_id": each, "model": "real", "usage": CODEX_USAGE} for each in "aba"]
    (day := tmp_path / ".codex/sessions/2027/01/01").mkdir(parents=True)
    (day / "rollout.jsonl").write_text(lines({"type": "token_usage_record", "payload": call} for call in calls))
    relay([CODEX_END]).communicate(timeout=60)
    assert spent(tmp_path) == (2 * CALL, ("real",))


def test_an_agent_that_is_cut_off_has_paid_for_its_calls(relay, tmp_path):
    run = relay([*CLAUDE_CALL, *CLAUDE_CALL], "exec sleep 600")
    run.stdout.readline()
    run.terminate()
    run.communicate(timeout=60)
    assert run.returncode == 128 + signal.SIGTERM
    assert spent(tmp_path) == (2 * CALL, ("real",))


@pytest.mark.parametrize(
    ("event", "then", "code"),
    [
        (claude_retry(401, 3), "exec sleep 600", 78),
        (claude_retry(401, 1), "exit 1", 1),
        (claude_retry(429, 9), "exit 1", 1),
        ({**CLAUDE_END, "is_error": True, "api_error_status": 404, "result": "no good"}, "exit 1", 78),
        ({"type": "turn.failed", "error": {"message": "unexpected status 401 Unauthorized: no good"}}, "exit 1", 78),
        ({"type": "error", "error": {"name": "APIError", "data": {"message": "no good", "statusCode": 401}}}, "", 78),
    ],
)
def test_only_a_lasting_refusal_is_hopeless(relay, event, then, code):
    run = relay([event], then)
    assert "no good" in run.communicate(timeout=60)[1]
    assert run.returncode == code


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [({"options": ["--price", "3"]}, "is not a price"), ({"program": "absent"}, "cannot run absent")],
)
def test_a_wrong_command_is_hopeless(relay, wrong, cause):
    run = relay([], **wrong)
    assert cause in run.communicate(timeout=60)[1]
    assert run.returncode == 78
