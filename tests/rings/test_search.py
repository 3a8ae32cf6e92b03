"""The search: trying, handing over from ring to ring, and stopping."""

import json
from datetime import datetime

import pytest
from projects import eventually, states
from searches import reasons, searching

RELAY = """
turn = len(list(brief.glob("transcripts/*"))) + 1
job.report(model=f"model-{turn}", cost=0.25)
if turn == 1:
    print("chatter\\n" * 300, "The layer called fovea must stay frozen.", "chatter\\n" * 5000)
    Path("PLAN.md").write_text("the first plan")
    Path("notes.txt").write_text("first")
    edit(quality=0.9, steps=40, pause=0.1)
    sys.exit(subprocess.run(["jevctl", "try"]).returncode)
if turn == 2:
    print(job.score(job.try_node()["predictions"]), "more chatter\\n" * 5000)
    Path("PLAN.md").write_text("the second plan")
    Path("predict.py").rename("half-edited.py")
    job.leave_unfinished()
subprocess.run(["cp", "-r", brief, job.output() / "brief"], check=True)
Path("half-edited.py").rename("predict.py")
print(job.score(job.try_node()["predictions"]))
"""


def test_one_node_is_edited_in_three_rings_with_a_try_that_is_cut_off_and_resumes(project):
    searching(project, RELAY, trains=True, target=0.9)
    # Its training would go on for nothing if only predict.py were missing.
    project.write(
        "base/train.py",
        (project.root / "base/train.py").read_text().replace("params =", "open('predict.py')\nparams =", 1),
    )
    project.budget["slots"] = 1
    project.start("--detach")
    eventually(lambda: project.status()["nodes"].get("n1", {}).get("progress", {}).get("step"))
    project.run("seal")
    assert states(project.status()) == {"base": "done", "n1": "carried_over"}
    project.budget["max_nodes"] = 1
    project.write("prompt.md", "Make it much better.")
    assert "tried as it stands: ended with exit code 1" in reasons(project.go_on())["n1"]
    project.write("prompt.md", "Make it the best.")
    status = project.go_on()
    assert (status["result"]["winner"], status["cost"], status["search"]["nodes"]) == ("n1", 0.75, 1)

    lineage = project.json("lineage", "n1")
    segments, engineers = lineage["segments"], [each for had in lineage["segments"] for each in had["engineers"]]
    assert len({each["lock"] for each in segments}) == 3 and lineage["quota"] == {"limit": 5, "spent": 2}
    assert [each["models"] for each in engineers] == [["model-1"], ["model-2"], ["model-3"]]
    prompts = [project.object(each["prompt"]).read_text() for each in engineers]
    assert prompts == ["Make it better.", "Make it much better.", "Make it the best."]
    assert "fovea" in (project.fetch(engineers[0]["logs"]) / "stdout").read_text()
    trained = project.state("n1", "proxy")
    assert trained["taken"] == list(range(40)) and trained["resumed_at"] == [segments[0]["checkpoint"]["step"]]
    assert all(each["weights"] == segments[-1]["weights"][each["view"]] for each in lineage["scores"])

    brief = project.fetch(engineers[2]["transcript"]) / "brief"
    handoff, prompt = (brief / "handoff.md").read_text(), (brief / "prompt.md").read_text()
    assert (
        "The layer called fovea must stay frozen." in handoff and "the second plan" in handoff and len(handoff) < 12000
    )
    assert (brief / "PLAN.md").read_text() == "the first plan"
    assert (
        prompt.startswith("Make it the best.") and "4 of its 5 scores" in prompt and "confirm that the PLAN" in prompt
    )
    assert sorted(each.name for each in (brief / "transcripts").iterdir()) == ["1-r1", "2-r2"]
    assert "model-2" in project.run("lineage", "n1").stdout
    project.run("gc", "--keep-rings", "1")
    project.run("verify")


def test_the_template_grows_a_tree_over_rings_and_its_winner_passes_the_guard(project):
    project.run("init", "search")
    config = project.root / "jevctl.toml"
    config.write_text(config.read_text().replace("max_nodes = 8", "max_nodes = 3"))
    status = project.start("--rings", "2")
    assert (status["ring"], status["search"]["nodes"], set(states(status).values()) - {"duplicate"}) == (
        "r2",
        5,
        {"done"},
    )
    assert (
        status["result"]["winner"] != "start"
        and project.status("r1")["result"]["guard"]["evidence"] == "held-out items"
    )
    made = [project.segments(name)[0] for name in status["nodes"]]
    assert len({each["code"] for each in made}) > 1 and len({json.dumps(each["params"]) for each in made}) > 1
    assert not any(each["network"] for each in made)
    assert "└ n" in project.run("status").stdout


def test_a_later_try_ends_an_earlier_one_and_a_crash_loses_neither(project):
    script = """
    edit(quality=0.9, steps=10_000, pause=0.1)
    first = subprocess.Popen(["jevctl", "try"], stdout=subprocess.PIPE)
    while not Path(os.environ["GO"]).exists():
        time.sleep(0.05)
    edit(steps=2)
    second = job.try_node()
    assert "a later try took its place" in json.loads(first.communicate()[0])["error"] and first.returncode == 1
    assert json.loads(Path(second["weights"], "state.json").read_text())["taken"] == [0, 1]
    """
    (signals := project.root.parent / "signals").mkdir()
    searching(project, script, trains=True, env={"GO": str(signals / "go")})
    project.config["sandbox"], project.budget["slots"] = {"read": [str(signals)]}, 1
    controller = project.spawn()
    eventually(project.processes)
    eventually(lambda: project.status()["nodes"].get("n1", {}).get("progress", {}).get("step"))
    controller.kill()
    controller.wait()
    (signals / "go").touch()
    assert project.json("recover")["result"]["winner"] == "n1"
    jobs = [(job["kind"], job["outcome"]) for job in project.segments("n1")[0]["jobs"] if job["view"] == "proxy"]
    assert jobs[:3] == [("engineer", "finished"), ("train", "unfinished"), ("train", "finished")]
    assert [kind for kind, _ in jobs].count("train") == 2


def test_an_engineer_changes_commands_and_params_that_commands_name(project):
    script = "node['predict'].append('--quick')\nedit(quality=0.7)"
    searching(project, script, max_nodes=1)
    project.nodes["base"]["predict"] = "python predict.py {quality}"
    project.start()
    assert project.segments("n1")[0]["predict"] == ["python", "predict.py", "0.7", "--quick"]


@pytest.mark.parametrize(
    ("script", "settings", "nodes", "stopped"),
    [
        ("improve()", {"target": 0.52}, 2, "n2 reached the target of 0.52"),
        ("edit(quality=0.4 - int(name[1:]) / 100)", {"plateau": 2}, 2, "the last 2 nodes brought no better score"),
    ],
)
def test_the_search_stops_at_a_target_or_on_a_plateau_and_no_ring_follows(project, script, settings, nodes, stopped):
    searching(project, script, max_nodes=20, **settings)
    project.budget["slots"] = 1
    status = project.start("--rings", "3")
    assert (status["ring"], status["search"]) == ("r1", {"nodes": nodes, "stopped": stopped, "shelved": []})


def test_max_cost_wraps_up_a_running_engineer_and_holds_for_the_chain(project):
    script = """
    job.report(cost=-5)
    job.report(cost=1.5)
    while not job.wrap_up_requested():
        time.sleep(0.05)
    job.leave_unfinished()
    """
    searching(project, script, max_nodes=20)
    project.budget |= {"slots": 1, "max_cost": 1.0}
    status = project.start("--rings", "3")
    assert (status["ring"], status["cost"], states(status)["n1"]) == ("r1", 1.5, "carried_over")
    assert "max_cost is 1" in project.run("continue", "--from", "last", code=4).stderr


def test_a_rate_limit_passes_and_a_lasting_failure_ends_the_search_with_its_cause(project):
    script = "sys.exit('429: slow down') if name != 'n4' else improve()"
    searching(project, script, max_nodes=20, backoff="400ms", max_failures=4)
    project.budget["slots"] = 1
    status = project.start("--rings", "3")
    assert (status["ring"], status["result"]["winner"], status["search"]["nodes"]) == ("r1", "n4", 8)
    assert (
        status["search"]["stopped"].startswith("4 engineers in a row failed") and "429" in status["search"]["stopped"]
    )
    begun = [datetime.fromisoformat(project.segments(name)[0]["jobs"][0]["started_at"]) for name in ("n7", "n8")]
    assert (begun[1] - begun[0]).total_seconds() >= 0.8


def test_engineers_that_fail_side_by_side_count_once(project):
    searching(project, "time.sleep(1); sys.exit('429') if name != 'n4' else improve()", 4, max_failures=2)
    project.budget["slots"] = 3
    assert project.start()["result"]["winner"] == "n4"


def test_a_bad_night_loses_no_winner_and_nodes_that_are_left_out_are_named(project):
    searching(project, max_nodes=1, target=0.51)
    assert project.start()["result"]["winner"] == "n1"
    misnamed = (project.root / "data/proxy/name").rename(project.root / "data/proxy/other")
    assert states(project.go_on(code=1))["n1"] == "failed"
    misnamed.rename(project.root / "data/proxy/name")
    assert project.go_on()["result"]["winner"] == "n1"
    project.nodes["base"]["predict"] = "python3 predict.py"
    assert "1 node of the search left out (n1)" in project.run("continue", "--from", "last", "--dry-run").stdout


def test_a_node_that_crashes_is_not_run_again_in_every_ring_and_forks_share_no_name(project):
    searching(project, "Path('predict.py').write_text('1 / 0') if name == 'n1' else improve()", max_nodes=1)
    assert states(project.start())["n1"] == "failed"
    assert list(states(project.go_on()).items())[1:] == [("n1", "failed"), ("n2", "done")]
    assert [len(each["jobs"]) for each in project.segments("n1")] == [2, 0]
    assert list(states(project.go_on("--restart", "n1", snapshot="r1"))) == ["base", "n1", "n3"]
    assert len(project.segments("n1")[-1]["jobs"]) == 1
    project.nodes["n3"] = project.nodes["base"]
    assert "the search has made a node of that name" in project.run("continue", "--from", "last", code=2).stderr
