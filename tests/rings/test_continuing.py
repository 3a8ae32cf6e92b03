import json

import pytest
from projects import COUNTER, spoil, states


def test_a_training_crosses_rings_without_losing_or_repeating_a_step(project):
    project.node("long", params={"steps": 8, "per_ring": 3})
    done = project.run("start", "--lock", "--rings", 9)
    assert "No ring follows r3: nothing is carried over" in done.stderr
    state, segments = project.state("long"), project.segments("long")
    assert (state["taken"], state["resumed_at"]) == (list(range(8)), [3, 6])
    assert [each["state"] for each in segments] == ["carried_over", "carried_over", "done"]
    assert [each["snapshot_in"] for each in segments] == [None, *(each["snapshot_out"] for each in segments[:2])]
    assert [each["resumed_from"] for each in segments] == [None, *(each["checkpoint"]["hash"] for each in segments[:2])]
    tree = project.run("lineage", "long").stdout
    assert all(
        word in tree for word in ("r2  carried_over", "resumed at step 6", segments[0]["code"][:12], "train seed")
    )
    project.run("verify")


def test_rings_stop_after_one_that_advanced_nothing(project):
    project.node("stuck", "job.leave_unfinished()")
    assert "advanced nothing" in project.run("start", "--lock", "--rings", 5).stderr
    assert project.status()["ring"] == "r1"


def test_later_rings_run_the_project_as_it_was_first_frozen(project):
    sabotage = f"Path({str(project.root / 'long/train.py')!r}).write_text('broken')\n"
    file = project.root / project.node("long", params={"steps": 4, "per_ring": 2})["code"] / "train.py"
    file.write_text(file.read_text().replace("params = ", sabotage + "params = "))
    project.config["sandbox"] = {"write": ["long"]}
    assert states(project.start("--rings", 3)) == {"long": "done"}
    assert file.read_text() == "broken"


def test_a_fork_resumes_from_its_own_snapshot(project):
    project.node("long", params={"steps": 9, "per_ring": 2})
    first = project.start()
    project.go_on()
    project.go_on(snapshot=first["snapshot"][:8])
    assert [(each["ring"], each["checkpoint"]["step"]) for each in project.segments("long")] == [("r1", 2), ("r3", 4)]
    assert [each["ring"] for each in project.segments("long", "--ring", "r2")] == ["r1", "r2"]


def test_a_new_chain_takes_no_checkpoint_from_another(project):
    project.node("long", params={"steps": 9, "per_ring": 2})
    project.start()
    assert project.start()["nodes"]["long"]["checkpoint"]["step"] == 2


def test_an_equal_key_is_trained_once_whatever_the_name_ring_or_chain(project):
    project.node("one", code="same")
    project.node("twin", code="same")
    project.start()
    nonce = project.state("one")["nonce"]
    project.nodes["renamed"] = project.nodes.pop("one")
    assert project.json("start")["nodes"]["renamed"]["trainings"] == 0
    project.start()
    assert project.state("twin")["nonce"] == project.state("renamed")["nonce"] == nonce
    assert len(project.events("job_started")) == 1
    assert project.segments("renamed")[0]["trained_by"] == {"ring": "r1", "node": "one"}


CHANGES = {
    "code: extra.py": (True, lambda project, node: project.write("long/extra.py", "")),
    "command": (True, lambda project, node: node.update(train="python train.py --again")),
    "params: lr from 1 to 1.0": (True, lambda project, node: node["params"].update(lr=1.0)),
    "environment, through env: MODE": (True, lambda project, node: node.update(env={"MODE": "1"})),
    "environment: lock file": (False, lambda project, node: project.write("uv.lock", "the needed node's too")),
    "inputs: x.txt": (False, lambda project, node: project.write("data/x.txt", "other")),
    "assets: words": (False, lambda project, node: project.write("words/list", "other")),
    "train_seed": (False, lambda project, node: node.update(train_seed=1)),
    "ablate": (False, lambda project, node: node.update(ablate=["dropout"])),
    "needs: step": (False, lambda project, node: project.nodes["step"].update(train_seed=1)),
}


@pytest.mark.parametrize("named", CHANGES)
def test_a_checkpoint_resumes_only_under_its_own_key(project, named):
    acceptable, change = CHANGES[named]
    for name in ("data/x.txt", "words/list", "uv.lock"):
        project.write(name, "first")
    project.config.update(train_inputs="data", lock_files=["uv.lock"])
    project.node("step")
    node = project.node("long", params={"steps": 4, "per_ring": 2, "lr": 1}, assets=["words"], needs=["step"])
    project.start()
    change(project, node)
    refusal = project.run("continue", "--from", "last", code=4).stderr
    assert named in refusal and "--restart long" in refusal and ("--accept-change" in refusal) == acceptable
    if acceptable:
        assert states(project.go_on("--accept-change", "long"))["long"] == "done"
    else:
        project.run("continue", "--from", "last", "--accept-change", "long", code=4)
        status = project.go_on("--restart", "long")
        assert (status["ring"], status["nodes"]["long"]["checkpoint"]["step"]) == ("r2", 2)


def test_weights_after_an_accepted_change_stay_their_nodes_and_stand_in_for_nothing(project):
    node = project.node("long", params={"steps": 5, "per_ring": 2})
    project.start()
    node["params"]["per_ring"] = 99
    project.go_on("--accept-change", "long")
    project.nodes["clean"] = node
    project.go_on()
    assert (project.state("long")["resumed_at"], project.state("clean")["resumed_at"]) == ([2], [])
    assert "accepted a change of params at step 2" in project.run("lineage", "long").stdout


def test_a_finished_node_whose_key_changed_trains_anew(project):
    node = project.node("short", params={"steps": 3, "every_s": 0})
    project.start()
    node["params"]["steps"] = 4
    project.go_on()
    assert project.state("short")["resumed_at"] == []


def test_a_node_that_sat_out_a_ring_resumes(project):
    node = project.node("long", params={"steps": 4, "per_ring": 2})
    project.node("other")
    project.start()
    del project.nodes["long"]
    project.go_on()
    project.nodes["long"] = node
    project.go_on()
    assert [each["ring"] for each in project.segments("long")] == ["r1", "r3"]
    assert project.state("long")["resumed_at"] == [2]


def test_a_failed_node_keeps_its_checkpoint_and_resumes(project):
    script = """
    if not job.resume():
        with job.checkpoint(7) as folder:
            (folder / "state.json").write_text("7")
        sys.exit("out of luck")
    (job.output() / "state.json").write_text((job.resume() / "state.json").read_text())
    """
    project.node("unlucky", script)
    assert states(project.start(code=1)) == {"unlucky": "failed"}
    project.go_on()
    assert project.state("unlucky") == 7


def test_a_damaged_checkpoint_is_refused_and_an_earlier_one_is_the_way_out(project):
    project.node("long", params={"steps": 6, "per_ring": 2})
    project.start("--rings", 2)
    spoil(project.file_of(project.status()["nodes"]["long"]["checkpoint"]["hash"]))
    recorded = len(project.events())
    assert "--restart long@2" in project.run("continue", "--from", "last", code=3).stderr
    assert "It has steps 2, 4" in project.run("continue", "--from", "last", "--restart", "long@3", code=2).stderr
    assert len(project.events()) == recorded
    project.go_on("--restart", "long@2", "--rings", 3)
    assert project.state("long")["taken"] == list(range(6))


def test_damaged_weights_are_never_silently_trained_again(project):
    project.node("short")
    spoil(project.file_of(project.start()["nodes"]["short"]["weights"]))
    project.run("continue", "--from", "last", code=3)
    node = project.start(code=1)["nodes"]["short"]
    assert node["state"] == "interrupted" and "--restart short" in node["reason"]
    assert len(project.events("job_started")) == 1
    assert states(project.go_on("--restart", "short")) == {"short": "done"}
    assert project.state("short")["taken"] == [0]


def test_superseded_checkpoints_leave_the_disk_unless_pinned(project):
    script = """
    for step in range(1, 8):
        with job.checkpoint(step, pin=step == 2) as folder:
            (folder / "state.json").write_text(f"state {step}")
    job.leave_unfinished()
    """
    project.node("saver", script)
    snapshot = json.loads(project.object(project.start()["snapshot"]).read_text())
    assert [each["step"] for each in snapshot["carried"]["saver"]["progress"]["default"]["checkpoints"]] == [2, 6, 7]
    stored = {file.read_bytes() for file in project.runs.glob("objects/*/*")}
    assert {content for content in stored if content.startswith(b"state ")} == {b"state 2", b"state 6", b"state 7"}
    project.run("verify")


def test_resumed_nodes_count_against_max_nodes_and_go_first(project):
    project.budget["max_nodes"] = 1
    long = project.node("long", params={"steps": 4, "per_ring": 2})
    project.start()
    del project.nodes["long"]
    project.node("new")
    project.nodes["long"] = long
    status = project.go_on()
    assert states(status) == {"new": "carried_over", "long": "done"}
    assert "max_nodes" in status["nodes"]["new"]["reason"]


def test_a_renamed_node_resumes_unless_it_is_restarted(project):
    project.node("old", params={"steps": 9, "per_ring": 2})
    project.start()
    project.nodes["new"] = project.nodes.pop("old")
    assert "resuming at step 2" in project.run("continue", "--from", "r1", "--dry-run").stdout
    assert project.go_on("--restart", "new")["nodes"]["new"]["checkpoint"]["step"] == 2
    assert project.go_on(snapshot="r1")["nodes"]["new"]["checkpoint"]["step"] == 4


def test_what_follows_the_loop_can_fail_without_losing_the_training(project):
    script = COUNTER.replace("save(job.output())", "assert job.resume()\nsave(job.output())")
    project.node("long", script, params={"steps": 3, "pause": 0.4})
    project.start(code=1)
    project.go_on()
    assert (project.state("long")["taken"], project.state("long")["resumed_at"]) == ([0, 1, 2], [3])


def test_a_second_loop_is_refused_as_it_would_resume_from_the_firsts_checkpoint(project):
    project.node("twice", COUNTER + "list(job.steps(2, save=save, load=load))")
    project.start(code=1)
    assert "one steps() loop" in project.run("logs", "twice").stdout
