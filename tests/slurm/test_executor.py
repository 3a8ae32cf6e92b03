"""What only a cluster does to a job."""

import json

import pytest
from cluster import ENDLESS
from projects import COUNTER, Project, eventually, states


@pytest.mark.parametrize(
    ("options", "node", "said"),
    [
        ("--partition=none", {}, "invalid partition specified: none"),
        ("", {"gpus": 3}, "Requested node configuration is not available"),
        ("--nodes 1 train.sh", {}, "train.sh is no option"),
    ],
)
def test_what_slurm_would_refuse_is_refused_in_its_words_before_the_lock(on_slurm, options, node, said):
    on_slurm.config["executor"]["options"] = options
    on_slurm.node("any", **node)
    assert said in on_slurm.run("start", "--lock", code=2).stderr
    assert not on_slurm.runs.exists()


def test_queue_time_is_waiting_and_no_secret_reaches_slurm_or_a_file(on_slurm, cluster):
    project = on_slurm
    project.config["executor"]["options"] = "--hold"
    project.config["health"] = {"idle_after": "1s"}
    project.env |= {"TOKEN": "hunter2-named", "OTHER_TOKEN": "hunter2-unnamed", "SQUEUE_PARTITION": "urgent"}
    project.node("held", "assert len(os.environ['TOKEN']) == 13\n(job.output() / 'w').touch()", secrets=["TOKEN"])
    project.node("never")
    controller = project.spawn()
    eventually(lambda: len(cluster.jobs()) == 2)
    eventually(lambda: all("JobHeldUser" in job["evidence"] and job["seconds"] > 2 for job in project.status()["jobs"]))
    assert states(project.status()) == {"held": "waiting", "never": "waiting"}
    controller.kill()
    controller.wait()
    files = [*cluster.home.glob("state/hash.*/job.*/*"), *project.runs.glob("r1/jobs/**/*"), project.runs / "ledger.db"]
    kept = b"".join(file.read_bytes() for file in files if file.is_file() and not file.is_symlink())
    assert b"JEVCTL_PARCEL_KEY=" in kept and b"hunter2" not in kept
    project.spawn("recover")
    cluster.run("scontrol release name=r1-held")
    eventually(lambda: states(project.status())["held"] == "done")
    project.run("seal")
    assert "not started: it still waited in Slurm's queue" in project.status()["nodes"]["never"]["reason"]
    assert (len(project.events("job_started")), cluster.jobs("pending")) == (2, [])


def test_slurm_assigns_the_gpus_and_memory_that_this_host_lacks(cluster, tmp_path):
    project = Project(tmp_path / "100%j of it")
    cluster.admit(project)
    project.config["executor"] = {"kind": "slurm", "gpu_options": "--partition=urgent"}
    project.env["CUDA_VISIBLE_DEVICES"] = "7"
    sees = "job.report(cards=os.environ['CUDA_VISIBLE_DEVICES'])\n(job.output() / 'w').touch()"
    project.node("none", sees)
    project.node("two", sees, gpus=2, memory="3TiB", train_seed=1)
    nodes = project.start()["nodes"]
    assert (nodes["none"]["progress"], nodes["two"]["progress"]) == ({"cards": ""}, {"cards": "0,1"})
    end = next(each["data"] for each in project.events("job_ended") if each["data"]["progress"]["cards"])
    allocation = json.loads((project.fetch(end["logs"]) / "allocation.json").read_text())
    asked = cluster.run(f"squeue --noheader --states=all --format='%P %m' --jobs={allocation['slurm_job']}")
    assert (asked.split(), allocation["host"]) == (["urgent", f"{3 * 2**20 + 256}M"], "localhost")


def test_a_job_over_the_partitions_time_limit_fails_rather_than_wait_for_good(on_slurm, cluster):
    on_slurm.budget["duration"] = "2h"
    on_slurm.node("long")
    assert "PartitionTimeLimit" in on_slurm.start(code=1)["nodes"]["long"]["reason"]
    assert cluster.jobs() == []


def test_a_job_waits_for_the_one_of_its_partitions_that_can_run_it(on_slurm, cluster):
    project = on_slurm
    busy = cluster.run("sbatch --parsable --partition=urgent --exclusive --output=/dev/null --wrap='sleep 300'")
    cluster.run("sbatch --partition=urgent --exclusive --output=/dev/null --wrap=true")  # is ahead of it
    project.budget["duration"] = "2h"
    project.config["executor"]["options"] = "--partition=main,urgent"
    project.node("long")
    controller = project.spawn()
    eventually(lambda: len(cluster.jobs()) == 3)
    eventually(lambda: "PartitionTimeLimit" in (project.status()["nodes"]["long"]["reason"] or ""))
    cluster.run(f"scancel {busy}")
    assert controller.wait(60) == 0


def test_a_job_that_is_preempted_or_loses_its_node_resumes_without_a_retry(on_slurm, cluster):
    project = on_slurm
    project.config["executor"]["options"] = "--exclusive"
    # As Lightning does. It must not pass for finished.
    leaves = "signal.signal(signal.SIGTERM, lambda *_: ((job.output() / 'w').touch(), os._exit(0)))\n"
    project.node("long", leaves + COUNTER, params=ENDLESS)
    project.spawn()
    project.await_checkpoint("r1", 1)
    cluster.preempt()
    project.await_checkpoint("r1", 2)
    cluster.lose_node()
    project.await_checkpoint("r1", 3)
    project.run("seal")
    ends = [(each["data"]["outcome"], each["data"]["reason"].split()[-1]) for each in project.events("job_ended")]
    assert ends[:2] == [("lost", "PREEMPTED"), ("lost", "NODE_FAIL")]
    steps = [each["data"]["resume"]["step"] for each in project.events("job_started")[1:]]
    assert 0 < steps[0] < steps[1]


def test_doctor_names_the_partitions(project, cluster):
    (finding,) = [each for each in project.json("doctor")["findings"] if each["name"] == "Slurm"]
    assert finding["ok"] and "main* (1:00:00)" in finding["detail"]
