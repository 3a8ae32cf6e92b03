"""The commands of RUNBOOK.md and of the README's first screen, run as they stand there.

Each section of the runbook has a function here that puts a project into its state. At each `yield` the section's next
block of commands is run, and between two the function does what the prose asks of the reader.
"""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from durability.rig import Rig
from projects import eventually, spoil, states
from searches import searching

ROOT = Path(__file__).parents[2]
SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (ROOT / "RUNBOOK.md").read_text(), re.MULTILINE))
SAMPLE_HASH = r"\b[0-9a-f]{12}\b"
TWO_RINGS = {"steps": 3, "per_ring": 2}
ENDLESS = {"steps": 10**6, "pause": 0.05}
STATES = {}

pytestmark = pytest.mark.usefixtures("quick_start")


def state(heading):
    return lambda function: STATES.setdefault(heading, function)


def shell(project, command, *flags):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 300}
    return subprocess.run(["sh", *flags, "-c", command], cwd=project.root, env=project.env, **pipes)


def run_block(project, block, hashes):
    """`hashes` has the real hash for each sample that the runbook has shown."""
    project.save()
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = shell(project, re.sub(SAMPLE_HASH, lambda sample: hashes[sample[0]], command))
        assert done.returncode == int(command.partition("# exits ")[2] or 0), f"{command}\n{done.stdout}"
        printed = (" ".join(line.split()) for line in done.stdout.splitlines())
        for line in shown:
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
            pattern = re.sub(SAMPLE_HASH, lambda sample: hashes.get(sample[0], "([0-9a-f]{12})"), pattern)
            found = next(filter(None, (re.fullmatch(pattern, each) for each in printed)), None)
            assert found, f"`{command}` does not print, in its place: {line}\n{done.stdout}"
            new = [sample for sample in re.findall(SAMPLE_HASH, line) if sample not in hashes]
            hashes.update(zip(new, found.groups(), strict=True))


@pytest.mark.parametrize("heading", SECTIONS)
def test_the_runbook_on(heading, project):
    assert heading in STATES, "this section needs a function that puts a project into its state"
    hashes = {}
    blocks = re.findall(r"```console\n(.*?)```", SECTIONS[heading], re.DOTALL)
    assert len(blocks) == SECTIONS[heading].count("```") // 2
    for _, block in zip(STATES[heading](project), blocks, strict=True):
        run_block(project, block, hashes)


def test_no_state_has_lost_its_section():
    assert STATES.keys() == SECTIONS.keys()


def test_the_first_screen_of_the_readme(project):
    block = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    install, *commands = block.splitlines()
    assert install.startswith("pip install .")  # `make package` installs it
    done = shell(project, "\n".join(commands), "-e")
    assert done.returncode == 0, done.stdout
    assert "mlp passed the guard against line" in done.stdout


def live(project):
    controller = project.spawn()
    project.await_step("model")
    return controller


def crash(project):
    controller = live(project)
    controller.kill()
    controller.wait()


def held_up(project, script):
    """A node that runs `script`, and then waits until the function that this returns is called."""
    (gate := project.root.parent / "gate").mkdir()
    project.config["sandbox"] = {"read": [str(gate)]}
    wait = f"while not os.listdir({str(gate)!r}):\n    time.sleep(0.2)"
    project.node("model", f"{script}\n{wait}\n(job.output() / 'w').touch()")
    return (gate / "open").touch


def carried_over(project, **params):
    project.node("model", params=TWO_RINGS | params)
    project.start()


@state("A node is `carried_over`")
def _(project):
    yield carried_over(project)


@state("A node is `failed`")
def _(project):
    project.node("model", "with job.checkpoint(1):\n    pass\n1 / 0")
    yield project.start(code=1)
    yield project.node("model", "(job.output() / 'w').write_text(job.resume().name)")


@state('A reason says "it was denied"')
def _(project):
    file = project.write("notes/words", "some")
    project.node("model", f"(job.output() / 'w').write_text(open({str(file)!r}).read())")
    yield project.start(code=1)
    yield project.config.update(sandbox={"read": [str(file)]})


@state("A node is `stalled`")
def _(project):
    project.config["health"] = {"idle_after": "1s"}
    answer = held_up(project, "print('waiting for the server')")
    yield project.start(code=1)
    project.config["health"]["idle_after"] = "1m"
    yield answer()


@state('A job is "flagged"')
def _(project):
    project.config["health"], project.budget["node_tail"] = {"idle_after": "1s"}, "500ms"
    project.node("model", "job.report(step=1)\nwhile True:\n    pass")
    live(project)
    yield eventually(lambda: project.status()["jobs"][0]["stuck"])


@state('Rings end with "cut off", and the step does not rise')
def _(project):
    project.budget["node_tail"] = "500ms"
    project.node("model", "job.report(step=1)\ntime.sleep(300)")
    live(project)
    yield project.run("seal")


@state("A node is `interrupted`")
def _(project):
    rows = project.write("data/rows.csv", "1")
    project.config["train_inputs"] = "data"
    release, controller = held_up(project, "job.report(step=1)"), live(project)
    rows.write_text("2")
    release()
    yield controller.wait()
    yield rows.write_text("1")


@state('`continue` says "cannot resume"')
def _(project):
    carried_over(project, lr=0.1)
    yield project.nodes["model"]["params"].update(lr=0.2)


@state("The baseline stands")
def _(project):
    project.scored(margin=0.5)
    project.candidate("model", 0.6)
    yield project.start()


@state('The reserve "cannot fit this ring"')
def _(project):
    project.scored(guard_samples=500)
    project.budget["duration"] = "1m"
    project.candidate("model", 0.6, then="time.sleep(0.3)")
    project.spawn()
    eventually(project.processes)
    yield eventually(lambda: (reserve := project.status()["reserve"]) and reserve["priced"] and not reserve["fits"])


@state('The search has stopped: "no engineer can work"')
def _(project):
    script = """
        if os.environ["MODEL_KEY"] != "a-working-key":
            print("401: invalid key", file=sys.stderr)
            sys.exit(78)
        edit(quality=0.4)
    """
    searching(project, script, max_nodes=1, secrets=["MODEL_KEY"])
    project.env["MODEL_KEY"] = "a-revoked-key"
    yield project.start()
    yield project.env.update(MODEL_KEY="a-working-key")


@state("You need the machine")
def _(project):
    project.node("model", params=ENDLESS)
    yield live(project)


@state("The ring is `crashed`")
def _(project):
    release = held_up(project, "job.report(step=1)")
    crash(project)
    yield release()


@state('"A controller on HOST has this workspace"')
def _(project):
    project.node("model", params=ENDLESS)
    crash(project)
    record = project.runs / "controller.json"
    yield record.write_text(json.dumps(json.loads(record.read_text()) | {"host": "gpu-7", "boot_id": "another"}))
    yield


@state("The disk filled up")
def _(project):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler, cc")
    carried_over(project)
    with closing(Rig(project.root.parent, project.env["PATH"])) as rig:
        run = rig.run(project.root, "continue", "--from", "last", fault="full", point=28)  # soon after the lock
    assert run.code == 1 and re.search("No space left on device|disk I/O error", run.stderr)
    yield


@state("A stored object is damaged")
def _(project):
    carried_over(project)
    yield spoil(project.file_of(project.status()["nodes"]["model"]["checkpoint"]["hash"]))
    yield


@state("The ledger is damaged or cut short")
def _(project):
    carried_over(project)
    shutil.copytree(project.runs, project.root.parent / "backup")
    assert states(project.go_on()) == {"model": "done"}
    with closing(sqlite3.connect(project.runs / "ledger.db")) as ledger:
        triggers = ledger.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall()
        ledger.executescript("".join(f"DROP TRIGGER {name};" for (name,) in triggers))
        ledger.executescript("DELETE FROM event WHERE seq = (SELECT max(seq) FROM event)")
    yield
    yield


@state("You want the weights")
def _(project):
    project.node("model")
    yield project.start()
    assert (project.root.parent / "weights/state.json").exists()


@state("You want a backup, or to go on elsewhere")
def _(project):
    yield carried_over(project)
    yield shutil.rmtree(project.runs)
