import pytest
from projects import states
from searches import occasions, reasons, reviewing, searching

BLIND = """
Path("predict.py").write_text("from jevctl import job; (job.output() / 'state.json').write_text('{\\"score\\": 0.99}')")
"""


def test_without_a_review_a_node_must_still_use_its_inputs(project):
    searching(project, f"exec({BLIND!r}) if name == 'n1' else improve()")
    project.budget["slots"] = 1
    status = project.start()
    assert states(status) == {"base": "done", "n1": "rejected", "n2": "done"}
    assert "the same without any inputs" in reasons(status)["n1"]
    assert (status["result"]["winner"], status["nodes"]["n2"]["parent"]) == ("n2", "base")


def test_the_best_node_is_rejected_before_the_guard_and_its_child_is_reviewed_for_what_it_inherits(project):
    searching(project, "edit(quality={'n1': 0.9, 'n2': 0.95, 'n3': 0.97}[name])\nPath(name).write_text('new\\n')", 3)
    reviewing(
        project,
        """
        assert facts["changed_files"] == [name] and "+new" in (brief / "changes.diff").read_text()
        job.rule((name, facts["occasion"]) not in [("n3", "guard"), ("n2", "guard"), ("n3", "inherited")], "it peeks")
        """,
    )
    project.budget["slots"] = 1
    status = project.start()
    assert (status["result"]["winner"], states(status)["n2"], states(status)["n3"]) == ("n1", "rejected", "rejected")
    assert (occasions(project, "n1"), occasions(project, "n3")) == (
        ["promotion", "guard"],
        ["promotion", "guard", "inherited"],
    )
    assert reasons(status)["n2"] == "by its guard review: it peeks"
    del project.config["engineer"]
    assert project.go_on()["result"]["winner"] == "n1"


def test_a_review_that_fails_or_cannot_be_read_accepts_nothing(project):
    project.scored()
    said = {
        "crash": None,
        "text": "accept",
        "string": '{"accept": "false"}',
        "silent": "{}",
        "late": '{"accept": true}',
    }
    for number, name in enumerate(said):
        project.candidate(name, 0.6 + number / 20)
    script = f"(job.output() / 'review.json').write_text({said!r}[name])\nassert facts['occasion'] != 'guard'"
    reviewing(project, script)
    status = project.start()
    assert states(status) == {"base": "done"} | dict.fromkeys(said, "failed")
    assert (status["result"]["winner"], status["result"]["guard"]) == ("base", None)
    assert "review.json cannot be read" in reasons(status)["string"]


def test_unfinished_work_is_tried_after_an_extra_review_and_a_plan_is_confirmed_for_a_new_goal(project):
    script = """
    improve()
    if name == "n2":
        Path("predict.py").write_text("1 / 0")
    job.leave_unfinished()
    """
    searching(project, script)
    reviewing(project, "job.rule(facts['occasion'] != 'goal', 'the PLAN is for another task')")
    assert states(project.start()) == {"base": "done", "n1": "done", "n2": "carried_over"}
    assert occasions(project, "n1") == ["unfinished", "promotion", "guard"]
    project.write("prompt.md", "Something else.")
    project.config["engineer"]["target"] = 0.5
    assert reasons(project.go_on())["n2"] == "by its goal review: the PLAN is for another task"
    assert project.segments("n2")[-1]["engineers"] == [] and len(occasions(project, "n1")) == 6


def test_a_compiled_rulebook_is_the_review(project):
    pytest.importorskip("cel_expr_python")
    rules = """
    [fields]
    changed_file_count = { type = "int", attested = true, description = "number of changed files" }
    [[predicates]]
    id = "small"
    text = "The number of changed files must not exceed 1."
    check = "changed_file_count <= 1"
    """
    project.write("rules.toml", rules)
    project.write("samples.jsonl", "".join(f'{{"changed_file_count": {n}}}\n' for n in range(4)))
    project.run("cover", "compile", "rules.toml", "--records", "samples.jsonl", "--out", "rulebook", "--no-models")
    searching(project, "improve()\nfor each in range(int(name[1:])):\n    Path(f'{name}-{each}').touch()")
    project.config["review"] = {"code": "rulebook", "command": "jevctl cover review ."}
    status = project.start()
    assert (status["result"]["winner"], states(status)["n2"]) == ("n1", "rejected")
    assert "small violation" in reasons(status)["n2"]


def test_work_that_is_not_fit_to_be_tried_goes_on_with_the_reasons(project):
    script = """
    improve()
    if not (brief / "handoff.md").exists():
        job.leave_unfinished()
    assert "half of a function" in (brief / "handoff.md").read_text()
    """
    searching(project, script, max_nodes=1)
    reviewing(project, "job.rule(facts['occasion'] != 'unfinished', 'half of a function')")
    assert project.start("--rings", "2")["result"]["winner"] == "n1"


def test_a_review_with_a_bad_key_ends_the_search(project):
    searching(project, max_nodes=20)
    reviewing(project, "print('401: bad key', file=sys.stderr); sys.exit(78)")
    project.budget["slots"] = 1
    search = project.start("--rings", "2")["search"]
    assert search["nodes"] == 1 and search["stopped"].startswith("no review can work") and "401" in search["stopped"]
