import json
import re
import subprocess

import pytest
from projects import SCRIPTS, states
from rulebooks import REFUND, REFUND_TOML, ruling, task_of
from servers import HANG, completion

from jevctl.cover import read_records, read_rules
from jevctl.errors import UsageError

pytest_plugins = ["servers"]

SAMPLES = '{"amount": 10}\n{"amount": 900}\n'


def compile_refund(project, rules=REFUND_TOML, samples=SAMPLES, *flags):
    project.write("rules.toml", rules)
    project.write("samples.jsonl", samples)
    return project.json("cover", "compile", "rules.toml", "--records", "samples.jsonl", "--out", "book", *flags)[
        "predicates"
    ]


def play(body):
    instructions, prompt = (message["content"] for message in body["messages"])
    if task_of(instructions) == "judge":
        return completion(
            json.dumps(ruling(lambda *_: "pass")(prompt, body["response_format"]["json_schema"]["schema"]))
        )
    replies = {"label": {"label": "decidable"}, "check": {"check": "amount <= 500"}, "paraphrase": {"text": prompt}}
    return completion(json.dumps(replies[task_of(instructions)]))


def test_from_a_policy_to_verdicts(project):
    project.write("policy.md", f"\ufeff# Refunds\r\n\r\nHello. {REFUND}\r\n")
    project.write("fields.toml", REFUND_TOML)
    assert (
        "line 3: Hello."
        in project.run("cover", "decompose", "policy.md", "--out", "r.toml", "--fields", "fields.toml").stdout
    )
    rules = (project.root / "r.toml").read_text()
    assert compile_refund(project, rules + 'check = "amount <= 500"\n')[0]["route"] == "code"
    project.write("records.jsonl", '{"amount": 1}\n{"amount": NaN}\n{"amount": 900, "amount": 1}\n{"amount": 501}\n')
    lines = project.run("cover", "enforce", "book", "records.jsonl", "--json").stdout.splitlines()
    assert [json.loads(line)["verdicts"]["refunds-1"] for line in lines] == [
        "pass",
        "escalated",
        "escalated",
        "violation",
    ]
    failed = project.run("cover", "enforce", "book", "records.jsonl", "--fail", code=1)
    assert '`amount <= 500` with {"amount": 501}' in failed.stdout


def test_explain_shows_the_gate_and_a_counterexample(project):
    compile_refund(project, REFUND_TOML.replace("<=", "<"))
    shown = project.run("cover", "explain", "book").stdout
    assert "faithfulness" in shown and '{"amount":500}' in shown
    assert "Did you mean limit?" in project.run("cover", "explain", "book", "limt", code=2).stderr


def test_models_are_budgeted_cached_and_on_record(project, scripted):
    server = scripted(play)
    panel = [word for name in "ab" for word in ("--model", server.spec(model=name))]
    rules = REFUND_TOML.replace('check = "amount <= 500"', 'label = "decidable"')
    (short,) = compile_refund(project, rules, SAMPLES, *panel, "--cache", "cache", "--max-calls", "2")
    assert (short["route"], "budget" in short["reason"], len(server.requests)) == ("judge", True, 2)
    words = ["cover", "compile", "rules.toml", "--records", "samples.jsonl", "--out", "again", "--cache", "cache"]
    assert (project.json(*words, *panel)["predicates"][0]["route"], len(server.requests)) == ("code", 4)
    calls = [json.loads(line) for line in (project.root / "again/calls.jsonl").read_text().splitlines()]
    assert [(each["purpose"], REFUND in each["prompt"]) for each in calls] == [("label", True)] * 2 + [
        ("synthesize", True)
    ] * 2
    judged = project.run("cover", "enforce", "book", "samples.jsonl", "--judge", server.spec(), "--fail")
    assert judged.stdout == "2 records, 2 pass\n"
    assert "precision: 1/1" in project.run("cover", "study", "rules.toml", *panel).stdout


def test_a_compile_job_stops_at_wrap_up_and_resumes_with_its_calls(project, scripted):
    server = scripted(play)
    project.write("rules.toml", REFUND_TOML.replace('check = "amount <= 500"', ""))
    project.write("samples.jsonl", SAMPLES)
    places = {"OUTPUT": "output", "CHECKPOINTS": "checkpoints", "WRAP_UP": "rules.toml", "PROGRESS": "progress"}
    project.env |= {f"JEVCTL_{name}": str(project.root / place) for name, place in places.items()}
    words = ["cover", "compile", "rules.toml", "--records", "samples.jsonl", "--model", server.spec()]
    project.run(*words, code=75)
    assert "openai:scripted" in (project.root / "progress").read_text()
    project.env["JEVCTL_RESUME"] = str(project.root / "checkpoints/1")
    assert project.json(*words)["predicates"][0]["route"] == "code"
    assert len((project.root / "output/calls.jsonl").read_text().splitlines()) == len(server.requests) == 3


HOOK_RULES = """\
[fields]
tool = { type = "string", attested = true }
command = { type = "string", attested = true, description = "the shell command" }

[[predicates]]
id = "no-force"
text = 'A Bash command must not contain "--force".'
when = "tool == 'Bash'"
check = "!command.contains('--force')"
"""


def hook(project, request, *flags):
    given = request if isinstance(request, str) else json.dumps({"hook_event_name": "PreToolUse", **request})
    done = subprocess.run(
        [f"{SCRIPTS}/jevctl", "cover", "hook", *flags], cwd=project.root, input=given, capture_output=True, text=True
    )
    return done.returncode, done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"]


def test_the_hook_denies_what_breaks_a_rule_and_blocks_on_any_failure(project, scripted):
    compile_refund(project, HOOK_RULES, '{"tool": "Bash", "command": "ls"}\n{"tool": "Read"}\n')
    unclear = {"tool_name": "Bash", "tool_input": {}}
    assert hook(project, {"tool_name": "Bash", "tool_input": {"command": "git push"}}, "book") == (0, "")
    assert hook(project, {"tool_name": "Write", "tool_input": {"content": "--force"}}, "book") == (0, "")
    assert hook(project, {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}, "book", "--ask") == (
        0,
        "deny",
    )
    assert (hook(project, unclear, "book"), hook(project, unclear, "book", "--ask")) == ((0, "deny"), (0, "ask"))
    assert hook(project, "not JSON", "book") == hook(project, unclear, "nowhere") == (2, "")
    assert hook(project, unclear, "book", "--judge", scripted(HANG).spec(), "--timeout", "1") == (2, "")


EVENT_RULES = """\
[fields]
type = { type = "string", attested = true, description = "kind of event" }
exit_code = { type = "int", attested = true, description = "the exit code" }

[[predicates]]
id = "clean"
text = 'If the type is "job_ended", the exit code must be 0.'
when = "type == 'job_ended'"
check = "exit_code == 0"
"""


def test_the_template_runs_in_a_ring_whose_own_events_can_then_be_checked(project):
    project.run("init", "cover")
    status = project.start()
    assert (states(status), status["result"]["winner"]) == ({"paper": "done", "faithful": "done"}, "faithful")
    stored = json.loads((project.output("faithful", "search") / "rulebook.json").read_text())
    assert [each["route"] for each in stored["predicates"]] == ["code", "code", "judge", "judge", "code"]
    assert compile_refund(project, EVENT_RULES, project.run("log", "--json").stdout)[0]["route"] == "code"
    summary = project.run("cover", "enforce", "book", "samples.jsonl", "--fail").stdout
    assert f"{len(project.events('job_ended'))} pass" in summary


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("check =", "chek =", "predicate limit: there is no key chek.*Did you mean check"),
        ('"int"', '"integer"', "field amount: there is no type integer"),
        ("true", '"yes"', "field amount: Expected `bool`"),
        (f'text = "{REFUND}"', "", "predicate limit: .*missing required field `text`"),
        ("[fields]", 'timezone = "America/NewYork"\n[fields]', "Did you mean America/New_York"),
        ("[fields]", 'calendar = "US"\n[fields]', "needs a time zone"),
        ("[[predicates]]", '[[predicates]]\nid = "limit"\ntext = "x"\n[[predicates]]', "predicate limit: 2 predicates"),
        (" }", ', source = { tool = "t", result = "a", where = { id = "amount" } } }', "goes in a circle"),
        (" }", ', source = { argument = "a[" } }', "field amount: .*JMESPath"),
        ('id = "limit"', "id = limit", "not valid TOML.*line 5"),
    ],
)
def test_a_bad_rulebook_names_the_place_and_the_cause(project, old, new, said):
    with pytest.raises(UsageError) as raised:
        read_rules(project.write("rules.toml", REFUND_TOML.replace(old, new)))
    assert re.search(said, f"{raised.value.cause} {raised.value.hint}", re.DOTALL)


@pytest.mark.parametrize(
    "saved", ['\ufeff{"a": 1}\r\n\r\n{"a": 2}', '[\n {"a": 1},\n {"a": 2}\n]\n', '{\n "a": 1\n}\n{"a": 2}']
)
def test_records_are_read_however_they_were_saved(project, saved):
    assert read_records(project.write("records.json", saved), {}) == [{"a": 1}, {"a": 2}]


def test_an_empty_export_is_no_pass(project):
    with pytest.raises(UsageError, match="no records"):
        read_records(project.write("records.jsonl", "\n"), {})


@pytest.mark.parametrize("broken", ['{"a": 1', "7"])
def test_a_broken_record_is_named_by_its_line(project, broken):
    with pytest.raises(UsageError, match="line 3"):
        read_records(project.write("records.jsonl", f'{{"a": 1}}\n\n{broken}\n{{"a": 2}}\n'), {})
