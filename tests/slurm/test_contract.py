"""What holds under either executor."""

import pytest
from projects import COUNTER, eventually, states

SLOW = {"steps": 120, "pause": 0.02, "every_s": 0.2}
DAEMON = "subprocess.run('setsid sleep 300 &', shell=True)\n"
DEAF = "signal.signal(signal.SIGTERM, signal.SIG_IGN)\njob.report(step=1)\nwhile True: time.sleep(0.1)"


def test_each_way_to_end_is_told_apart_and_a_job_is_confined_and_given_its_secret(anywhere):
    project = anywhere
    project.budget["slots"] = 5
    project.config["health"] = {"idle_after": "2s"}
    project.env["TOKEN"] = "hunter2-hunter2"
    project.node("fine", "print(os.environ['TOKEN'])\n(job.output() / 'w').touch()", secrets=["TOKEN"])
    project.node("broken", "sys.exit(3)")
    project.node("idle", "time.sleep(300)")
    project.node("unfinished", params={"steps": 4, "per_ring": 2})
    project.node("peeks", f"open({str(project.root / 'jevctl.toml')!r})\n(job.output() / 'w').touch()")
    status = project.start()
    assert states(status) == {
        "fine": "done",
        "broken": "failed",
        "idle": "stalled",
        "unfinished": "carried_over",
        "peeks": "failed" if status["confined"] else "done",
    }
    assert status["nodes"]["broken"]["reason"] == "ended with exit code 3"
    assert "[redacted]" in project.run("logs", "fine").stdout


def test_the_deadlines_hold_with_the_controller_dead(anywhere):
    project = anywhere
    project.budget |= {"duration": "10s", "node_tail": "3s", "final_reserve": "100ms"}
    project.node("obeys", params=SLOW | {"steps": 10**6, "every_s": 300})
    project.node("deaf", DAEMON + DEAF)
    controller = project.spawn()
    for node in project.nodes:
        project.await_step(node)
    controller.kill()
    eventually(lambda: not project.processes())
    nodes = project.json("recover")["nodes"]
    assert (nodes["obeys"]["reason"], nodes["deaf"]["reason"]) == ("wrapped up", "cut off")
    assert nodes["obeys"]["checkpoint"]["step"] > 0


def test_a_live_job_is_adopted_and_one_whose_warden_dies_is_killed_and_resumed(anywhere):
    project = anywhere
    project.node("adopted", params=SLOW | {"steps": 150})
    project.node("orphaned", DAEMON + COUNTER, params=SLOW)
    controller = project.spawn()
    project.await_step("orphaned", 15)
    controller.kill()
    controller.wait()
    jobs = (each for each in project.processes() if "train.py" in each.cmdline())
    next(each for each in jobs if each.environ()["JEVCTL_NODE"] == "orphaned").parent().kill()
    project.run("recover")
    adopted, orphaned = map(project.state, project.nodes)
    assert (adopted["taken"], adopted["resumed_at"]) == (list(range(150)), [])
    assert (orphaned["taken"], len(orphaned["resumed_at"]), project.processes()) == (list(range(120)), 1, [])


@pytest.mark.parametrize("crashed", [False, True])
def test_seal_ends_the_jobs_and_keeps_their_checkpoints(anywhere, crashed):
    project = anywhere
    project.budget["node_tail"] = "6s"
    project.node("long", params=SLOW | {"steps": 10**6})
    controller = project.spawn()
    project.await_step("long", 15)
    if crashed:
        controller.kill()
        controller.wait()
    project.run("seal")
    node = project.status()["nodes"]["long"]
    assert (project.processes(), node["reason"]) == ([], "cut off" if crashed else "wrapped up")
    assert node["checkpoint"]["step"] > 0


def test_a_job_gets_its_score_on_one_slot_and_a_result_lands(anywhere):
    project = anywhere
    project.budget["slots"] = 1
    project.scored()
    del project.config["selection"]["baseline"]
    asks = "(job.output() / 'state.json').write_text('{\"score\": 0.25}')\njob.report(**job.score(job.output()))"
    project.candidate("base", 0.5, train=asks)
    status = project.start()
    assert (status["nodes"]["base"]["progress"]["score"], status["result"]["winner"]) == (0.25, "base")
