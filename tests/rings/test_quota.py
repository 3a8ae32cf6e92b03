import pytest
from projects import eventually

ASKER = """
def ask(value, **options):
    folder = Path(os.urandom(4).hex())
    folder.mkdir()
    (folder / "state.json").write_text(json.dumps({"score": value}))
    try:
        return job.score(folder, **options)
    except job.ScoreError as error:
        return error.exit_code

def keep(answers):
    (job.output() / "state.json").write_text(json.dumps(answers))
"""


@pytest.fixture
def asking(project):
    project.scored()
    project.config["scoring"]["quota"] = 3
    project.budget["slots"] = 1
    return lambda script, **settings: project.candidate("asker", 0.9, ASKER + script, **settings)


def answers(project):
    return project.state("asker", "proxy")


def spent(project):
    return project.json("lineage", "asker")["quota"]["spent"]


def test_a_burst_of_calls_cannot_exceed_the_quota(project, asking):
    asking("from concurrent.futures import ThreadPoolExecutor\nkeep(list(ThreadPoolExecutor(9).map(ask, range(9))))")
    project.start()
    assert (answers(project).count(4), spent(project), len(project.scores("asker", "query"))) == (6, 3, 3)


def test_no_fork_resets_the_quota_but_a_new_chain_has_its_own(project, asking):
    asking("keep([ask(1), ask(2)])", params={"round": 1})
    project.start()
    for round, go, expected in (
        (2, project.go_on, 1),
        (3, lambda: project.go_on(snapshot="r1"), 2),
        (4, project.start, 0),
    ):
        project.nodes["asker"]["params"]["round"] = round
        go()
        assert answers(project).count(4) == expected


def test_a_repeated_id_gets_the_first_answer_free_even_with_the_quota_spent(project, asking):
    asking("keep([ask(1, id='a'), ask(2), ask(3), ask(4, id='a'), ask(5, id='b')])")
    project.start()
    first, _, _, again, refused = answers(project)
    assert (first, again, refused) == ({"score": 1, "remaining": 2}, {"score": 1, "remaining": 0}, 4)
    project.go_on("--restart", "asker")
    assert (answers(project)[0]["score"], spent(project)) == (1, 3)


def test_a_failed_scoring_is_charged_and_a_refused_call_is_not(project, asking):
    project.view("heldout", "guard")
    script = f"""
os.mkdir("linked"), os.mkdir("empty")
os.symlink({str(project.root / "truth/proxy/answer")!r}, "linked/state.json")
codes = [subprocess.run(["jevctl", "score", folder]).returncode for folder in ("linked", "empty", "missing")]
keep([*codes, ask(1, view="heldout"), ask(1, view="typo"), ask("no number", id=job.inputs().name)])
"""
    asking(script)
    project.config["train_inputs"] = "data/proxy"
    project.start()
    assert (answers(project), spent(project)) == ([2, 2, 2, 2, 2, 1], 1)
    assert "only a train or engineer job" in project.run("score", "data", code=2).stderr


def test_a_call_waits_while_the_controller_is_down_and_is_charged_once(project, asking):
    asking("job.report(step=1)\ntime.sleep(1.5)\njob.report(step=2)\nkeep(ask(7))")
    controller = project.spawn()
    project.await_step("asker")
    controller.kill()
    controller.wait()
    eventually(lambda: project.status()["nodes"]["asker"]["progress"]["step"] == 2)
    project.run("recover")
    assert (answers(project), spent(project)) == ({"score": 7, "remaining": 2}, 1)
