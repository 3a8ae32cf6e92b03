"""Engineers that misbehave, and the one that drives a model."""

import json

import pytest
from projects import states
from searches import reasons, searching
from servers import Status, completion, tool_call

pytest_plugins = ["llama", "servers"]

SECRET = "sk-0123456789abcdef"
MISDEEDS = {
    "raise SystemExit('out of ideas')": "exit code 1; it said: out of ideas",
    "Path('PLAN.md').write_text('nothing')": "changed nothing",
    "Path('jevctl-node.json').write_text('{')": "left an invalid node: jevctl-node.json",
    "node['quota'] = 99; improve()": "unknown field `quota`",
    "node['predict'] = 'perl x'; improve()": "a program that the lock knows: python",
    "improve(); os.symlink(ROOT / 'truth', 'answers')": "a link that leaves its folder",
    "improve(); print(os.environ['KEY'])": "a secret into its logs",
    "improve(); Path('k').write_text(os.environ['KEY']); print(job.try_node())": "a secret into its files",
    "Path(p := os.environ['TMPDIR'], 'k').write_text(os.environ['KEY']); job.score(p)": "secret KEY",
    "improve(); (job.output() / os.environ['KEY']).touch()": "a secret into its output",
    "improve(); (ROOT / 'truth/proxy/answer').read_text()": "no setting grants",
    "improve(); (ROOT / 'scorer/score.py').write_text('')": "no setting grants",
    "improve(); (ROOT / 'jevctl.toml').write_text('')": "it was denied",
    "improve(); open(ROOT / 'runs/ledger.db', 'ab')": "no setting grants",
    "improve(); [job.score(job.try_node()['predictions']) for _ in range(3)]": "spent its quota of 2",
    "improve(); time.sleep(1000)": "idle for",
}


def test_each_misdeed_ends_its_engineer_with_a_reason_and_the_search_goes_on(project):
    script = f"ROOT = Path({str(project.root)!r})\nexec({[*MISDEEDS, 'improve()']!r}[int(name[1:]) - 1])"
    searching(project, script, len(MISDEEDS) + 1, secrets=["KEY"], backoff="1ms", max_failures=99)
    project.env["KEY"] = SECRET
    project.config["scoring"]["quota"], project.config["health"] = 2, {"idle_after": "3s"}
    status = project.start()
    for number, (misdeed, reason) in enumerate(MISDEEDS.items(), start=1):
        assert states(status)[f"n{number}"] in ("failed", "stalled") and reason in reasons(status)[f"n{number}"], (
            misdeed
        )
    assert status["result"]["winner"] == f"n{len(MISDEEDS) + 1}"
    assert [rank["node"] for rank in status["leaderboard"]] == [status["result"]["winner"], "base"]
    kept = [each for each in project.runs.rglob("*") if each.is_file() and "tools" not in each.parts]
    assert not [each for each in kept if SECRET.encode() in each.read_bytes() or SECRET in each.name]
    assert "the folder holds the secret KEY" in project.run("logs", "n8").stdout
    project.run("verify")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda config: config["views"].pop("heldout"), "needs a guard view"),
        (lambda config: config["selection"].pop("baseline"), "without a baseline no guard runs"),
        (lambda config: config["engineer"].update(prompt="Make it better."), "Write the prompt in a file"),
        (lambda config: config["engineer"].update(prompt="truth/proxy/answer"), "overlaps engineer.prompt"),
        (lambda config: config["engineer"].update(secrets=["NO_SUCH_KEY"]), "NO_SUCH_KEY is not set"),
        (lambda config: config["engineer"].update(secrets=["PLACEHOLDER"]), "A placeholder"),
    ],
)
def test_a_search_that_cannot_work_is_refused(project, change, error):
    searching(project)
    change(project.config)
    project.env["PLACEHOLDER"] = "quality"
    assert error in project.run("start", code=2).stderr


def test_try_and_engineers_say_where_they_belong(project):
    assert "only an engineer job" in project.run("try", code=2).stderr
    assert "[engineer]" in project.run("engineer", "mutate", code=2).stderr


def chatting(project, spec, *flags, **settings):
    searching(project, max_nodes=1, **settings)
    project.config["engineer"] |= {"command": ["jevctl", "engineer", "chat", spec, *flags]}
    project.config["sandbox"] = {"network": False}


def test_a_model_edits_tries_and_scores_its_node_and_never_sees_its_key(project, scripted):
    calls = [
        ("replace", {"path": "jevctl-node.json", "old": "0.7", "new": "0.8"}),
        ("replace", {"path": "jevctl-node.json", "old": "0.5", "new": "0.8"}),
        ("write", {"path": "PLAN.md", "text": "Raise the quality."}),
        ("run", {"command": "echo key:$KEY; exit 3"}),
        ("try_node", {}),
        ("score", {}),
        ("finish", {}),
    ]
    server = scripted(completion("I will not."), *(completion(None, tool_call(n, json.dumps(a))) for n, a in calls))
    chatting(project, server.spec("key=KEY,price=1/10"), secrets=["KEY"])
    project.env["KEY"] = SECRET
    status = project.start()
    assert (status["result"]["winner"], status["cost"]) == ("n1", pytest.approx(8 * 0.002))
    told = [each["content"] for each in server.requests[-1].body["messages"] if each["role"] == "tool"]
    assert (told[0], told[3]) == ("error: the passage occurs 0 times", "key:\n[exit code 3]")
    assert json.loads(told[5]) == {"score": 0.8, "remaining": 4}
    (engineer,) = project.segments("n1")[0]["engineers"]
    assert engineer["models"] == ["openai:scripted"]
    assert "Raise the quality." in (project.fetch(engineer["transcript"]) / "transcript.jsonl").read_text()


def test_a_bad_key_ends_the_search_at_once_and_says_why(project, scripted):
    chatting(project, scripted(Status(401, {"error": f"no such key: {SECRET}"})).spec("key=KEY"), secrets=["KEY"])
    project.env["KEY"] = SECRET
    project.budget |= {"max_nodes": 20, "slots": 1}
    status = project.start("--rings", "3")
    assert (status["ring"], status["search"]["nodes"]) == ("r1", 1)
    assert "status 401" in status["search"]["stopped"] and "Check the key" in status["search"]["stopped"]
    assert "the next ring takes it up" in reasons(status)["n1"]


def test_what_a_model_has_been_paid_for_is_tried_once_its_budget_is_spent(project, scripted):
    edit = {"path": "jevctl-node.json", "old": "0.5", "new": "0.8"}
    server = scripted(completion(None, tool_call("replace", json.dumps(edit))))
    chatting(project, server.spec("price=1/10"), "--max-cost", "0.001")
    assert project.start()["result"]["winner"] == "n1" and len(server.requests) == 1


def test_a_stray_link_costs_an_unfinished_engineer_neither_its_files_nor_its_transcript(project):
    script = """
    if (brief / "handoff.md").exists():
        assert "data is a link that leaves" in (brief / "handoff.md").read_text()
        assert (brief / "transcripts/1-r1/output/said").exists()
        sys.exit()
    improve()
    os.symlink(job.inputs(), "data")
    os.mkfifo(job.output() / "pipe")
    (job.output() / "said").touch()
    job.leave_unfinished()
    """
    searching(project, script, max_nodes=1)
    assert project.start("--rings", "2")["result"]["winner"] == "n1"


def test_a_real_local_model_drives_a_confined_engineer(project, llama):
    """It is far too weak to improve anything."""
    chatting(project, llama().spec(settings="price=1/1,max_tokens=120"), "--turns", "2")
    status = project.start()
    (engineer,) = project.segments("n1")[0]["engineers"]
    assert status["confined"] and engineer["models"] == ["openai:SmolLM2-135M-Instruct"] and engineer["cost"] > 0
    assert (project.fetch(engineer["transcript"]) / "transcript.jsonl").read_text()
