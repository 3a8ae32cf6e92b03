import subprocess
import sys

import pytest
from durability import bystander
from durability.chain import events

from jevctl.supervisor.output import MOST_LOG_BYTES, MOST_PROGRESS_BYTES

FINISH = "\n(job.output() / 'state.json').write_text('1')"


def logs_of_bad(project):
    (number,) = [each["job"] for each in events(project.root, "job_started") if each["node"] == "bad"]
    return project.fetch(next(each["logs"] for each in events(project.root, "job_ended") if each["job"] == number))


def test_a_flooded_log_keeps_its_beginning_and_its_end(project):
    script = f"print('first')\nfor _ in range({MOST_LOG_BYTES >> 20} + 4): print('x' * (2**20 - 1))\nprint('last')"
    assert bystander.run(project, script + FINISH)["state"] == "done"
    log = (logs_of_bad(project) / "stdout").read_bytes()
    note = f"\n[{3 * 2**20 + 11:,} bytes left out]\n".encode()
    assert (log[:6], log[-5:], log.find(note)) == (b"first\n", b"last\n", MOST_LOG_BYTES)
    assert len(log) == MOST_LOG_BYTES + len(note) + 2**20


def test_a_flooded_progress_file_is_cut_while_its_job_runs(project):
    script = f"""
progress = Path(os.environ["JEVCTL_PROGRESS"])
with progress.open("a") as file:
    file.write('{{"step": 1000000}}\\n' * ({MOST_PROGRESS_BYTES} // 16))
while progress.stat().st_size > {MOST_PROGRESS_BYTES}:
    time.sleep(0.02)
job.report(step=2)
"""
    node = bystander.run(project, script + FINISH)
    assert (node["state"], node["progress"]["step"]) == ("done", 2)
    assert (logs_of_bad(project) / "progress.jsonl").stat().st_size <= MOST_PROGRESS_BYTES


def test_hundreds_of_children_end_with_their_job(project):
    script = """
for _ in range(300):
    subprocess.Popen(["sleep", "600"], start_new_session=True, preexec_fn=lambda: signal.signal(15, signal.SIG_IGN))
job.report(step=1)
wait_for("counted")
"""
    bystander.prepare(project, script + FINISH)
    controller = project.spawn()
    bystander.begin(project)
    project.await_step("bad")
    assert len(project.processes()) == 302
    bystander.sign(project, "counted")
    assert bystander.conclude(project, controller)["state"] == "done"


@pytest.mark.parametrize(
    ("files", "place", "what"),
    [(50, "output", None), (51, "output", "its output"), (51, "checkpoint", "checkpoint 1")],
)
def test_a_folder_of_too_many_files_fails_its_job(project, files, place, what):
    fill = f"[(folder / str(name)).touch() for name in range({files})]"
    scripts = {
        "output": f"folder = job.output()\n{fill}",
        "checkpoint": f"with job.checkpoint(1) as folder: {fill}\nwait_for('never')",
    }
    bystander.prepare(project, scripts[place])
    project.save()
    lowered = "import jevctl.cli.main as cli, jevctl.ledger.intake as intake; intake.MOST_ENTRIES = 50; cli.main()"
    controller = subprocess.Popen([sys.executable, "-c", lowered, "start", "--lock"], cwd=project.root, env=project.env)
    try:
        bystander.begin(project)
        node = bystander.conclude(project, controller)
    finally:
        controller.kill()
        controller.wait()
    reason = f"{what} cannot be stored: it holds more than the limit of 50 files; pack them into archives"
    assert (node["state"], node["reason"]) == (("failed", reason) if what else ("done", None))
