import json
import os
import sqlite3
import time
from contextlib import closing

import pytest
from projects import eventually, states

SLOW = {"steps": 150, "pause": 0.02, "every_s": 0.2}


def crash(project, **params):
    project.node("long", params=SLOW | params)
    controller = project.spawn()
    project.await_step("long", 15)
    controller.kill()
    controller.wait()
    assert project.status()["state"] == "crashed"


def test_recover_adopts_the_live_job(project):
    crash(project)
    assert "jevctl recover" in project.run("continue", "--from", "last", code=4).stderr
    assert states(project.json("recover")) == {"long": "done"}
    state = project.state("long")
    assert (state["taken"], state["resumed_at"]) == (list(range(150)), [])
    project.run("verify")


def test_seal_takes_what_a_job_finished_while_the_controller_was_down(project):
    crash(project)
    eventually(lambda: not project.processes())
    project.run("seal")
    assert states(project.status()) == {"long": "done"}


def test_seal_stops_the_jobs_of_a_crashed_ring_and_keeps_their_checkpoints(project):
    crash(project, steps=10**6)
    project.run("seal")
    node = project.status()["nodes"]["long"]
    assert (project.processes(), node["state"]) == ([], "carried_over") and node["checkpoint"]["step"] > 0
    project.run("verify")


def test_a_job_whose_warden_died_is_killed_and_resumed(project):
    project.node("long", params=SLOW)
    file = project.root / "long/train.py"
    file.write_text(
        file.read_text().replace("params = ", "subprocess.run('setsid sleep 300 &', shell=True)\nparams = ")
    )
    controller = project.spawn()
    project.await_step("long", 30)
    next(each for each in project.processes() if "train.py" in each.cmdline()).parent().kill()
    assert controller.wait(60) == 0
    state = project.state("long")
    assert (state["taken"], len(state["resumed_at"]), project.processes()) == (list(range(150)), 1, [])


def test_what_a_job_left_unsynced_before_a_reboot_is_not_trusted(project):
    crash(project)
    job = project.runs / "r1/jobs/1"
    eventually((job / "synced").exists)
    (job / "synced").unlink()
    (job / "start.json").write_text(json.dumps({"boot_id": "an earlier boot", "temporary_folder": ""}))
    (job / "own/output/state.json").write_text("")
    project.run("recover")
    assert project.state("long")["taken"] == list(range(150))


@pytest.mark.parametrize(
    "last", ["job_ended", "search_ended", "checkpoints_verified", "snapshot_written", "ring_settled"]
)
def test_a_seal_can_be_taken_up_after_any_step(project, last):
    project.node("long", params={"steps": 4, "per_ring": 2})
    snapshot = project.start()["snapshot"]
    with closing(sqlite3.connect(project.runs / "ledger.db")) as ledger:
        ledger.executescript(
            f"DROP TRIGGER event_no_delete; DELETE FROM event WHERE seq > {project.events(last)[0]['seq']}"
        )
    (project.runs / "r1/stop.json").unlink()
    assert (project.status()["state"], project.status()["snapshot"]) == ("crashed", None)
    assert project.run("seal").stdout.strip() == snapshot
    project.run("verify")
    assert states(project.go_on()) == {"long": "done"}


def test_a_ring_that_lives_on_another_host_is_not_taken_for_crashed(project):
    crash(project, steps=10**6)
    record = project.runs / "controller.json"
    elsewhere = json.loads(record.read_text()) | {"host": "far-away", "boot_id": "another"}
    record.write_text(json.dumps(elsewhere))
    os.utime(record, (0, 0))
    assert project.status()["state"] == "searching"
    assert "far-away" in project.run("recover", code=4).stderr
    record.write_text(json.dumps(elsewhere | {"stop_unix_s": 0}))
    assert project.status()["state"] == "searching"
    os.utime(record, (0, 0))
    assert project.status()["state"] == "crashed"


def test_a_deleted_lock_file_admits_no_second_controller(project):
    project.node("long", params=SLOW | {"steps": 10**6})
    project.spawn()
    project.await_step("long")
    (project.runs / "controller.lock").unlink()
    project.run("recover", code=4)
    assert project.status()["state"] == "searching"


def test_the_controller_waits_out_a_reader_that_holds_the_database(project):
    project.node("long", params=SLOW)
    controller = project.spawn()
    project.await_step("long")
    with closing(sqlite3.connect(project.runs / "ledger.db", isolation_level=None, timeout=30)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM event").fetchall()
        time.sleep(6)  # longer than SQLite's usual patience
        assert controller.poll() is None
    assert controller.wait(60) == 0
