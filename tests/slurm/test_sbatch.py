import pytest
from cluster import ENDLESS
from projects import eventually, states

from jevctl.supervisor.folder import remove_folder


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--partition=none", "invalid partition specified: none"),
        ("--time=2:00:00", "PartitionTimeLimit"),
        ("--time=1 --hold", "leaves none beyond node_tail"),
        ("--array=1-9", "cannot work with --array"),
    ],
)
def test_a_refusal_gives_its_reason_and_leaves_nothing_queued(project, cluster, options, said):
    project.budget["node_tail"] = "1m"
    project.node("any")
    assert said in project.run("start", "--lock", "--sbatch", options, code=2).stderr
    assert (cluster.jobs(), (project.runs / "controller.parcel").exists()) == ([], False)


def test_a_queued_ring_is_shown_is_not_submitted_twice_and_can_be_called_off(project, cluster):
    project.env["TOKEN"] = "hunter2-hunter2"
    project.node("any", gpus=2, secrets=["TOKEN"])
    id = project.start("--sbatch", "--hold --gres=gpu:2")["slurm_job"]
    kept = [cluster.home / f"state/hash.{id[-1]}/job.{id}/{name}" for name in ("script", "environment")]
    assert not any(b"hunter2" in file.read_bytes() for file in (*kept, *project.runs.glob("controller.*")))
    assert f"Slurm job {id} is to run the next ring: pending (JobHeldUser)" in project.run("status", code=2).stderr
    assert f"Slurm job {id}" in project.run("start", "--lock", "--sbatch", "", code=4).stderr
    path, project.env["PATH"] = project.env["PATH"], f"{project.root / 'down'}:{project.env['PATH']}"
    project.write("down/squeue", "#!/bin/sh\necho Unable to contact slurm controller; exit 1").chmod(0o755)
    assert "may be queued here already" in project.run("start", "--lock", "--sbatch", "", code=4).stderr
    project.env["PATH"] = path
    assert f"Cancelled Slurm job {id}" in project.run("seal").stderr
    assert cluster.jobs() == []


def test_a_preempted_ring_seals_and_goes_on_and_a_cancelled_one_seals_and_stops(project, cluster):
    project.node("long", params=ENDLESS | {"per_ring": 2})
    project.start()
    project.nodes["long"]["params"] = ENDLESS
    project.run("export", "--format", "snapshot", "--out", "r1.snapshot")
    remove_folder(project.runs)
    project.go_on("--accept-change", "long", "--rings", "5", "--sbatch", "--exclusive", snapshot="r1.snapshot")
    project.await_checkpoint("r2", 1)
    assert "a controller on localhost" in project.run("recover", code=4).stderr
    cluster.preempt()
    project.await_checkpoint("r3", 1)
    cluster.run(f"scancel {cluster.jobs('running')[0]}")
    eventually(lambda: not cluster.jobs())
    status = project.status()
    assert (status["ring"], status["state"], states(status)) == ("r3", "sealed", {"long": "carried_over"})
    assert "No ring follows r3: it was ended by SIGTERM" in (project.runs / "controller.log").read_text()
    project.run("verify")
