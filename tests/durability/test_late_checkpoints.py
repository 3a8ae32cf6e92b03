"""A job that renames a checkpoint into place, and then goes on writing it."""

from durability import bystander
from durability.chain import events
from projects import eventually

LATE = """
with job.checkpoint(1) as folder:
    (folder / "state.json").write_text('"early"')
wait_for("write")
with job.checkpoint(2) as folder:
    file = (folder / "state.json").open("w", buffering=1)
time.sleep(0.05)  # longer than a tick of the file system's clock
print('["half",', file=file)
job.report(step=2)
wait_for("go on")
"""
KILLED = "os.kill(os.getpid(), signal.SIGKILL)"


def stored(project):
    return events(project.root, "checkpoint_stored")


def with_one_stored(project, then):
    bystander.prepare(project, LATE + then, keep_checkpoints=1)
    controller = project.spawn()
    bystander.begin(project)
    eventually(lambda: stored(project))
    return controller


def content(project, node):
    return node["checkpoint"]["step"], (project.fetch(node["checkpoint"]["hash"]) / "state.json").read_text()


def test_one_that_is_finished_late_is_stored_whole_while_its_job_runs(project):
    then = "time.sleep(1.5)\nprint('\"whole\"]', file=file)\nfile.close()\nwait_for('leave')\njob.leave_unfinished()"
    controller = with_one_stored(project, then)
    bystander.sign(project, "write"), bystander.sign(project, "go on")
    eventually(lambda: len(stored(project)) == 2)
    bystander.sign(project, "leave")
    node = bystander.conclude(project, controller)
    assert (node["state"], content(project, node)) == ("carried_over", (2, '["half",\n"whole"]\n'))


def test_one_whose_writer_is_killed_does_not_replace_the_last_whole_one(project):
    controller = with_one_stored(project, f"time.sleep(1.5)\n{KILLED}")
    bystander.sign(project, "write"), bystander.sign(project, "go on")
    node = bystander.conclude(project, controller)
    assert (node["state"], content(project, node)) == ("failed", (1, '"early"'))


def test_nor_does_it_when_no_controller_saw_it_being_written(project):
    controller = with_one_stored(project, KILLED)
    controller.kill()
    controller.wait()
    bystander.sign(project, "write"), bystander.sign(project, "go on")
    eventually(lambda: list(project.runs.glob("r1/jobs/*/exit.json")))
    node = bystander.conclude(project, project.spawn("recover"))
    assert (node["state"], content(project, node)) == ("failed", (1, '"early"'))
