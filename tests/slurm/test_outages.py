"""Troubles of Slurm and its node. They take long to play out, so these run only with SLURM_REAL_TIME=1."""

import os

import pytest
from cluster import ENDLESS
from projects import eventually, states

pytestmark = pytest.mark.skipif(not os.environ.get("SLURM_REAL_TIME"), reason="needs SLURM_REAL_TIME=1")


def two_in_turn(project):
    project.budget["slots"] = 1
    project.node("first", params={"steps": 150, "pause": 0.02, "every_s": 0.2})
    project.node("second")
    controller = project.spawn()
    project.await_checkpoint("r1", 1)
    return controller


def test_while_slurm_is_silent_no_job_is_lost_and_none_runs_twice(on_slurm, cluster):
    project, controller = on_slurm, two_in_turn(on_slurm)
    with cluster.silent():
        eventually(lambda: "for Slurm to take it" in (project.status()["nodes"]["second"]["reason"] or ""), seconds=90)
    assert controller.wait(90) == 0
    assert [each["data"]["outcome"] for each in project.events("job_ended")] == ["finished"] * 2


def test_a_job_that_slurm_refuses_within_a_ring_fails_with_its_reason(on_slurm, cluster):
    cluster.run("scontrol create partitionname=brief nodes=localhost")
    on_slurm.config["executor"]["options"] = "--partition=brief"
    project, controller = on_slurm, two_in_turn(on_slurm)
    cluster.run("scontrol update partitionname=brief allocnodes=elsewhere")
    controller.wait(90)
    status = project.status()
    assert states(status) == {"first": "done", "second": "failed"}
    assert status["nodes"]["second"]["reason"].startswith("Slurm refused it: sbatch: error: ")


def test_a_workspace_that_the_node_does_not_have_is_named_as_the_cause(on_slurm, cluster):
    on_slurm.node("any")
    with cluster.without(on_slurm.root):
        assert "is the workspace shared with the nodes?" in on_slurm.start(code=1)["nodes"]["any"]["reason"]


def test_a_node_that_stops_answering_does_not_hold_up_the_seal(on_slurm, cluster):
    project = on_slurm
    project.node("long", params=ENDLESS)
    project.spawn()
    project.await_checkpoint("r1", 1)
    cluster.run(f"scontrol suspend {cluster.jobs('running')[0]}")
    eventually(lambda: all(process.status() == "stopped" for process in project.processes()))
    project.run("seal", "--now")
    node = project.status()["nodes"]["long"]
    assert (node["state"], node["reason"].endswith("did not answer by its deadline")) == ("carried_over", True)
    eventually(lambda: not cluster.jobs() and not project.processes())
    project.run("verify")


def test_a_ring_whose_node_is_lost_counts_as_crashed_only_once_slurm_says_so(project, cluster):
    project.node("long", params=ENDLESS)
    project.start("--sbatch", "")
    eventually(project.processes)
    eventually(lambda: project.events("checkpoint_stored"))
    record = project.runs / "controller.json"
    os.utime(record, (0, 0))
    assert project.status()["state"] == "searching"
    cluster.lose_node()
    eventually(lambda: not cluster.jobs())
    os.utime(record, (0, 0))  # as after two minutes
    assert "its jobs would now run on this host" in project.run("recover", code=4).stderr
    project.run("seal")
    node = project.status()["nodes"]["long"]
    assert (node["state"], node["reason"]) == ("carried_over", "its host went down") and node["checkpoint"]["step"]
