"""Three rings on Slurm end with the weights of one local run.

By default the job ends each ring itself, at a third of its steps. With SLURM_REAL_TIME=1, which takes four minutes,
the clock does: the ring's cutoff under the executor, and the allocation's time limit under --sbatch.
"""

import os
from datetime import datetime

import pytest
from projects import Project, eventually

REAL_TIME = bool(os.environ.get("SLURM_REAL_TIME"))
# Logistic regression by SGD with momentum, so that a lost step, velocity or random state changes the weights.
TRAIN = """
import math, pickle, random
params = job.params(pause=0, leave_every=None)
dice, state = random.Random(job.seed()), {"weights": [0.0] * 8, "velocity": [0.0] * 8}
save = lambda folder: (folder / "state").write_bytes(pickle.dumps((state, dice.getstate())))

def load(folder):
    saved, drawn = pickle.loads((folder / "state").read_bytes())
    state.update(saved)
    dice.setstate(drawn)

for count, step in enumerate(job.steps(300, save=save, load=load, every_s=0.2)):
    if count and params["leave_every"] and step % params["leave_every"] == 0:
        with job.checkpoint(step) as folder:
            save(folder)
        job.leave_unfinished()
    point = [dice.gauss(0, 1) for _ in range(8)]
    error = 1 / (1 + math.exp(-sum(w * x for w, x in zip(state["weights"], point)))) - (sum(point) > 0)
    state["velocity"] = [0.9 * v + error * x for v, x in zip(state["velocity"], point)]
    state["weights"] = [w - 0.01 * v for w, v in zip(state["weights"], state["velocity"])]
    time.sleep(params["pause"])
(job.output() / "weights.json").write_text(json.dumps(state["weights"]))
"""


@pytest.fixture(scope="module")
def local_weights(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("local"))
    project.node("model", TRAIN)
    return project.start()["nodes"]["model"]["weights"]


def paced(project, real_pause):
    project.budget["node_tail"] = "6s"
    project.node("model", TRAIN, params={"pause": real_pause} if REAL_TIME else {"pause": 0.025, "leave_every": 100})


def test_through_the_executor_with_a_job_cancelled_and_the_controller_killed(on_slurm, cluster, local_weights):
    project = on_slurm
    paced(project, real_pause=0.27)
    project.budget |= {"duration": "40s"} if REAL_TIME else {}
    controller = project.spawn("start", "--lock", "--rings", "3")
    project.await_checkpoint("r1", 1)
    cluster.run(f"scancel {cluster.jobs('running')[0]}")
    project.await_checkpoint("r2", 1)
    controller.kill()
    controller.wait()
    project.run("recover")
    status = project.go_on()
    assert (status["ring"], status["nodes"]["model"]["weights"]) == ("r3", local_weights)
    ends = [each["data"] for each in project.events("job_ended")]
    assert [end["outcome"] for end in ends] == ["lost", "unfinished", "unfinished", "finished"]
    assert ends[0]["reason"].endswith("ended as CANCELLED")
    assert [end["out_of_time"] for end in ends[1:3]] == [REAL_TIME] * 2
    project.run("verify")


def test_through_sbatch_with_each_ring_in_its_own_allocation(project, cluster, local_weights):
    paced(project, real_pause=0.36)
    project.env["TOKEN"], project.nodes["model"]["secrets"] = "hunter2-hunter2", ["TOKEN"]
    first = project.start("--rings", "5", "--sbatch", "--time=1 -J chain")["slurm_job"]
    project.await_checkpoint("r1", 1)
    assert eventually(project.processes)[0].environ()["CUDA_VISIBLE_DEVICES"] == ""  # it asked for none
    project.write("model/train.py", "raise SystemExit('edited since the lock')")
    eventually(lambda: not cluster.jobs(), seconds=240)
    status = project.status()
    assert (status["ring"], status["nodes"]["model"]["weights"]) == ("r3", local_weights)
    allocations = cluster.run("squeue --noheader --states=all --name=chain --sort=i --format='%i %T %S'")
    ids, endings, starts = zip(*map(str.split, allocations.splitlines()), strict=True)
    assert (ids[0], endings) == (first, ("COMPLETED",) * 3)
    for number, start in enumerate(starts, start=1):
        stop = project.status(f"r{number}")["stop_at"]
        assert datetime.fromisoformat(stop).timestamp() < datetime.fromisoformat(start).timestamp() + 60
    assert [each["data"]["out_of_time"] for each in project.events("job_ended")[:2]] == [REAL_TIME] * 2
    assert "No ring follows r3: nothing is carried over" in (project.runs / "controller.log").read_text()
    project.run("verify")
