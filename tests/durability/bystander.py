"""A ring of two jobs: `bad`, and one that runs from before it until after it and must come to no harm."""

from durability.chain import events
from projects import eventually, states

WAITING = """
def wait_for(name):
    while not (Path(job.params()["signs"]) / name).exists():
        time.sleep(0.02)
"""
BYSTANDER = """
job.report(step=1)
wait_for("over")
with job.checkpoint(1) as folder:
    (folder / "state.json").write_text("0")
(job.output() / "state.json").write_text('"unharmed"')
"""


def prepare(project, script, **settings):
    """The script may call `wait_for(name)`, which returns after `sign(project, name)`."""
    signs = str(sign(project, "none").parent)
    project.config["sandbox"] = {"read": [signs]}
    project.node("bystander", WAITING + BYSTANDER, params={"signs": signs})
    project.node("bad", WAITING + "wait_for('begin')\n" + script, params={"signs": signs}, **settings)


def sign(project, name):
    return project.write(f"signs/{name}", "")


def begin(project):
    project.await_step("bystander")
    sign(project, "begin")


def conclude(project, controller):
    """The bad job's node, as `status` has it once the ring is sealed."""
    eventually(lambda: states(project.status())["bad"] != "running" or controller.poll() is not None)
    sign(project, "over")
    controller.wait(60)
    status = project.status()
    assert (status["state"], project.state("bystander"), project.processes()) == ("sealed", "unharmed", [])
    assert [each["node"] for each in events(project.root, "job_started")].count("bystander") == 1
    project.run("verify")
    return status["nodes"]["bad"]


def run(project, script, **settings):
    prepare(project, script, **settings)
    controller = project.spawn()
    begin(project)
    return conclude(project, controller)
