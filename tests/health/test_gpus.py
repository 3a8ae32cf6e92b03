"""GPUs, through the real pynvml and a stand-in for NVIDIA's library. A job "uses" a card by writing its state."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

STRANGER = os.getpid()
HOSTS_PID = 2**22 + 1  # no process has it here
SEES = "cards = os.environ['CUDA_VISIBLE_DEVICES']\njob.report(cards=cards)\n"
WAIT = "\nwhile not released(): time.sleep(0.1)"


@pytest.fixture
def install(ring, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")

    def install(cards):
        (tmp_path / "lib").mkdir()
        source, library = Path(__file__).with_name("nvml_double.c"), tmp_path / "lib/libnvidia-ml.so.1"
        defines = [f'-DSTATE="{ring.shared}"', f"-DCARDS={cards}"]
        subprocess.run(["cc", "-shared", "-fPIC", *defines, "-o", library, source], check=True)
        ring.project.env["LD_LIBRARY_PATH"] = str(library.parent)
        ring.project.env.pop("CUDA_VISIBLE_DEVICES", None)

    return install


def using(state):
    return SEES + f"me = os.getpid()\n(SHARED / cards).write_text(f{state!r})" + WAIT


def test_only_a_jobs_own_activity_on_its_card_counts_and_what_cannot_be_told_is_unknown(ring, install):
    install(cards=10)
    ring.project.config["health"] = {"idle_after": "2s", "unknown_after": "8s"}
    idle = {
        "holding-memory": "{me} 0",
        "no-samples-as-success": "-1 0\n{me} 0",
        "beside-a-busy-stranger": f"{{me}} 0\n{STRANGER} 100",
        "never-touched-it": "",
    }
    unknown = {"unsupported": "-2 3\n{me} 90", "card-lost": "-2 15", "in-a-container": f"{HOSTS_PID} 90"}
    for name, state in (idle | unknown | {"busy": f"{{me}} 50\n{STRANGER} 100"}).items():
        ring.node(name, using(state))
    ring.node("busy-child", "if os.fork():\n    sys.exit(os.wait()[1])\n" + using("{me} 50"))
    ring.node("unsupported-with-a-busy-cpu", using("-2 3").replace("time.sleep(0.1)", "pass"))
    ring.start()
    shown = ring.watch(lambda _, states: all(states[name] == "stalled" for name in idle | unknown))
    jobs = ring.finish()
    assert (shown["busy"]["activity"], shown["busy"]["evidence"].rpartition(", ")[2]) == ("computing", "GPU 50%")
    assert all(jobs[name]["reason"].startswith("idle for 2s") for name in idle)
    for name in unknown:
        assert jobs[name]["reason"].startswith("no activity could be measured for 8s")
        assert "GPU unreadable" in jobs[name]["reason"]
    assert {jobs[name]["outcome"] for name in ("busy", "busy-child", "unsupported-with-a-busy-cpu")} == {"finished"}
    assert jobs["busy"]["usage"]["gpu_s"] > 2
    assert jobs["beside-a-busy-stranger"]["usage"]["gpu_s"] == 0


def test_jobs_get_visible_cards_by_uuid_and_never_share_one(ring, install):
    install(cards=4)
    ring.project.env["CUDA_VISIBLE_DEVICES"] = "3,GPU-bb,9,0"  # the list ends at the entry that names no card
    hold = """
for card in filter(None, cards.split(",")):
    (SHARED / card).mkdir()
time.sleep(0.7)
for card in filter(None, cards.split(",")):
    (SHARED / card).rmdir()
"""
    for name, terms in {"a": {}, "b": {}, "c": {"gpus": 1}, "both": {"gpus": 2}, "none": {"gpus": 0}}.items():
        ring.node(name, SEES + hold, **terms)
    ring.start()
    jobs = ring.finish()
    assert {job["outcome"] for job in jobs.values()} == {"finished"}
    seen = {name: job["progress"]["cards"] for name, job in jobs.items()}
    assert seen == {name: ",".join(job["gpus"]) for name, job in jobs.items()}
    assert {seen["a"], seen["b"], seen["c"]} == {"GPU-dddd", "GPU-bbbb"}
    assert (seen["both"], seen["none"]) == ("GPU-dddd,GPU-bbbb", "")


@pytest.mark.parametrize(("visible", "shown"), [("0,1", 2), ("1,1", 1), ("", 0), ("-1", 0)])
def test_asking_for_more_cards_than_are_visible_is_refused(ring, install, visible, shown):
    install(cards=4)
    ring.project.env["CUDA_VISIBLE_DEVICES"] = visible
    ring.node("greedy", "", gpus=3)
    assert f"it asks for 3, and this host shows {shown}" in ring.project.run("start", "--lock", code=2).stderr


def test_a_job_that_waits_for_a_score_lends_its_card_to_the_scorer_and_to_no_other(ring, install):
    install(cards=1)
    project = ring.project
    project.scored(SEES + "(job.output() / 'score.json').write_text('{\"score\": 1}')")
    project.config["scoring"]["gpus"] = 1
    ask = "(SHARED / 'card').mkdir()\njob.report(**job.score(job.output()))\n(SHARED / 'card').rmdir()"
    for name in ("a", "b"):
        project.candidate(name, 0.1, train=ring.whole(ask), params={"name": name})
    ring.start()
    jobs = ring.finish()
    assert {job["outcome"] for job in ring.jobs} == {"finished"}
    assert jobs["a"]["progress"]["score"] == jobs["b"]["progress"]["score"] == 1
    assert {job["progress"]["cards"] for job in ring.jobs if job["purpose"] == "query"} == {"GPU-aaaa"}


def test_doctor_says_which_cards_can_be_measured(ring, install):
    install(cards=2)
    (ring.shared / "GPU-bbbb").write_text("-2 3")
    lines = [line.split()[:2] for line in ring.project.run("doctor").stdout.splitlines() if "GPU-" in line]
    assert lines == [["yes", "GPU-aaaa"], ["no", "GPU-bbbb"]]
