import os
import pty
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
from projects import eventually, states

ENDLESS = {"steps": 10**6, "pause": 0.02}
STUBBORN = """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
with job.checkpoint(3) as folder:
    (folder / "state.json").write_text("3")
Path(os.environ["JEVCTL_CHECKPOINTS"], "4.tmp").mkdir()
subprocess.run("trap '' TERM; setsid sleep 300 &", shell=True)
job.report(step=3)
time.sleep(300)
"""


def unix(moment):
    return datetime.fromisoformat(moment).timestamp()


@pytest.mark.parametrize("controller_lives", [True, False])
def test_cutoff_ends_every_process_and_keeps_the_last_whole_checkpoint(project, controller_lives):
    project.budget.update(duration="7s", node_tail="1s")
    project.node("stubborn", STUBBORN)
    controller = project.spawn()
    project.await_step("stubborn")
    if not controller_lives:
        controller.kill()
    time.sleep(max(0, unix(project.status()["cutoff_at"]) + 0.5 - time.time()))
    assert project.processes() == []
    controller.wait()
    project.run("seal")
    node = project.status()["nodes"]["stubborn"]
    assert (node["state"], node["reason"], node["checkpoint"]["step"]) == ("carried_over", "cut off", 3)


def test_wrap_up_comes_first_and_a_job_that_was_signalled_is_never_finished(project):
    script = """
    def finish(*_):
        print(wrapped_up_at, time.time())
        (job.output() / "half").touch()
        sys.exit(0)
    signal.signal(signal.SIGTERM, finish)
    while not job.wrap_up_requested():
        time.sleep(0.01)
    wrapped_up_at = time.time()
    time.sleep(300)
    """
    project.budget.update(duration="7s", node_tail="3s")
    project.node("polite", script)
    status = project.start()
    wrapped_up, signalled = map(float, project.json("logs", "polite")["stdout"].split())
    assert 2.99 < wrapped_up - unix(status["started_at"]) < 5 <= signalled - unix(status["started_at"]) + 0.01
    assert (states(status), status["nodes"]["polite"]["weights"]) == ({"polite": "carried_over"}, None)


def test_a_finished_job_takes_its_detached_children_with_it(project):
    project.node("parent", "subprocess.run('setsid sleep 300 &', shell=True)\n(job.output() / 'w').touch()")
    assert states(project.start()) == {"parent": "done"}
    assert project.processes() == []


@pytest.mark.parametrize(("saves", "state"), [(True, "carried_over"), (False, "failed")])
def test_a_failure_after_wrap_up_is_carried_over_if_there_is_a_checkpoint(project, saves, state):
    script = f"""
    job.report(step=1)
    while not job.wrap_up_requested():
        time.sleep(0.01)
    if {saves}:
        with job.checkpoint(1):
            pass
    sys.exit(1)
    """
    project.node("clumsy", script)
    project.spawn()
    project.await_step("clumsy")
    project.run("seal")
    assert states(project.status()) == {"clumsy": state}


@pytest.mark.parametrize("by", ["SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2", "seal", "seal --now"])
def test_a_person_can_end_a_ring_and_its_chain_and_lineage_shows_it(project, by):
    project.budget["node_tail"] = "30s"
    project.node("long", params=ENDLESS)
    controller = project.spawn("start", "--lock", "--rings", "5")
    project.await_step("long")
    controller.send_signal(signal.Signals[by]) if by.startswith("SIG") else project.run(*by.split())
    assert controller.wait(60) == 0
    (segment,) = project.segments("long")
    assert [each["by"] for each in segment["ended_by"]] == [by] and segment["checkpoint"]["step"] > 0
    assert project.run("seal").stdout == f"{segment['snapshot_out']}\n"


def test_a_terminal_shows_the_ring_live_and_closing_it_ends_nothing(project):
    project.node("long", params={"steps": 200, "pause": 0.02})
    project.env["TERM"] = "xterm"
    terminal, side = pty.openpty()
    controller = project.spawn(stdout=side, stderr=side)
    os.close(side)
    screen = b""
    while not (b"to cutoff" in screen and b"/200" in screen):
        screen += os.read(terminal, 4096)
    os.close(terminal)
    controller.send_signal(signal.SIGHUP)
    assert controller.wait(60) == 0
    assert states(project.status()) == {"long": "done"}


def test_a_detached_ring_runs_on_and_a_refusal_still_reaches_the_user(project):
    project.node("long", params=ENDLESS)
    assert project.start("--detach")["state"] == "searching"
    assert "already running" in project.run("start", "--lock", "--detach", code=4).stderr
    watcher = project.spawn("status", "--watch", stdout=subprocess.PIPE, text=True)
    project.await_step("long")
    project.run("seal")
    assert "r1  sealed" in watcher.communicate(timeout=60)[0]
    assert "r1 sealed" in eventually((project.runs / "controller.log").read_text)


def test_until_brings_the_stop_forward(project):
    project.node("short")
    until = datetime.now(UTC) + timedelta(seconds=100)
    assert unix(project.start("--until", until.isoformat())["stop_at"]) == pytest.approx(until.timestamp(), abs=0.01)
    for text, cause in ("dawn", "not a time"), ("2020-01-01T00:00", "has passed"):
        assert cause in project.run("start", "--lock", "--until", text, code=2).stderr


def test_no_more_jobs_run_at_once_than_there_are_slots(project):
    project.node("each", params={"pause": 0.3}, sweep={"n": [1, 2, 3, 4, 5]})
    project.start()
    running = most = 0
    for event in project.events():
        running += {"job_started": 1, "job_ended": -1}.get(event["type"], 0)
        most = max(most, running)
    assert most == 2


def test_seal_reaches_a_controller_that_is_still_hashing(project):
    with project.write("data/big", "").open("wb") as file:
        file.truncate(4 << 30)
    project.config["train_inputs"] = "data"
    project.node("long", params=ENDLESS)
    controller = project.spawn()
    eventually((project.runs / "controller.json").exists)
    assert project.run("seal", "--now").stdout.strip() == project.status()["snapshot"]
    assert controller.wait(10) == 0


def test_a_slow_save_brings_wrap_up_forward(project):
    script = """
    def save(folder):
        time.sleep(2)
    for step in job.steps(10**6, save=save, load=print, every_s=0):
        pass
    """
    project.budget.update(duration="12s", node_tail="1s")
    project.node("slow", script)
    assert project.start()["nodes"]["slow"]["reason"] == "wrapped up"
    times = project.events("reserve_estimated")[-1]["data"]["timetable"]
    assert times["cutoff_s"] - times["wrap_up_s"] > 3
