"""Small projects, driven through the real `jevctl` program."""

import json
import os
import subprocess
import sys
import sysconfig
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil
import tomli_w

SCRIPTS = sysconfig.get_path("scripts")
FIRST_ON_PATH = SCRIPTS
PRELUDE = "import json, os, signal, subprocess, sys, time\nfrom pathlib import Path\nfrom jevctl import job\n"

# Its weights list every step that it took and where it was resumed, so a lost or repeated step shows.
COUNTER = """
params = job.params(steps=1, pause=0, per_ring=None, every_s=300)
state = {"taken": [], "resumed_at": [], "nonce": os.urandom(8).hex()}
save = lambda folder: (folder / "state.json").write_text(json.dumps(state))

def load(folder):
    state.update(json.loads((folder / "state.json").read_text()))
    state["resumed_at"].append(len(state["taken"]))

for count, step in enumerate(job.steps(params["steps"], save=save, load=load, every_s=params["every_s"])):
    if count == params["per_ring"]:
        with job.checkpoint(step) as folder:
            save(folder)
        job.leave_unfinished()
    time.sleep(params["pause"])
    state["taken"].append(step)
    job.report()
save(job.output())
"""
SCORER = "(job.output() / 'score.json').write_text((job.predictions() / 'state.json').read_text())"


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.03)
    return found


class Project:
    def __init__(self, root):
        self.root = root
        self.runs = root / "runs"
        self.budget = {"duration": "3m", "node_tail": "2s", "final_reserve": "1s", "slots": 2}
        self.nodes = {}
        self.config = {"budget": self.budget, "nodes": self.nodes}
        self.env = os.environ | {"PATH": f"{FIRST_ON_PATH}:{os.environ['PATH']}"}
        self._spawned = []
        root.mkdir(exist_ok=True)

    def write(self, name, content):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def node(self, name, script=COUNTER, **settings):
        code = settings.setdefault("code", name)
        self.write(f"{code}/train.py", PRELUDE + textwrap.dedent(script))
        self.nodes[name] = {"train": "python train.py", **settings}
        return self.nodes[name]

    def scored(self, script=SCORER, **selection):
        """Adds a scorer, the search view `proxy`, and the baseline `base` of quality 0.5."""
        self.write("scorer/score.py", PRELUDE + textwrap.dedent(script))
        self.config["scoring"] = {"code": "scorer", "command": "python score.py"}
        self.config["selection"] = {"baseline": "base", "promotion_samples": 1, "guard_samples": 2, **selection}
        self.view("proxy")
        self.candidate("base", 0.5)

    def view(self, name, role="search"):
        self.write(f"data/{name}/name", name)
        view = self.config.setdefault("views", {})[name] = {"inputs": f"data/{name}", "role": role}
        if role != "final":
            view["truth"] = str(
                self.write(f"truth/{name}/answer", f"the truth of {name}").parent.relative_to(self.root)
            )

    def candidate(self, name, quality, train=None, then="", **settings):
        """`then` is run by its predict job, and may change `said`, which the scorer repeats."""
        self.node(name, train or "", **settings)
        script = f"view = (job.inputs() / 'name').read_text()\nsaid = {{'score': {quality}, 'view': view}}\n"
        ending = "\n(job.output() / 'state.json').write_text(json.dumps(said))"
        self.write(f"{self.nodes[name]['code']}/predict.py", PRELUDE + script + textwrap.dedent(then) + ending)
        self.nodes[name]["predict"] = "python predict.py"
        if train is None:
            del self.nodes[name]["train"]
        return self.nodes[name]

    def scores(self, node, purpose=None):
        return [each for each in self.json("lineage", node, save=False)["scores"] if purpose in (None, each["purpose"])]

    def save(self):
        if self.nodes:
            self.write("jevctl.toml", tomli_w.dumps(self.config))

    def run(self, *words, code=0, save=True):
        if save:
            self.save()
        done = subprocess.run(
            [f"{SCRIPTS}/jevctl", *map(str, words)],
            cwd=self.root,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "\nTraceback" not in f"\n{done.stderr}", done.stderr
        assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def start(self, *flags, **options):
        return self.json("start", "--lock", *flags, **options)

    def go_on(self, *flags, snapshot="last", **options):
        return self.json("continue", "--from", snapshot, *flags, **options)

    def spawn(self, *words, **options):
        self.save()
        command = [f"{SCRIPTS}/jevctl", *(words or ("start", "--lock"))]
        self._spawned.append(subprocess.Popen(command, cwd=self.root, env=self.env, **options))
        return self._spawned[-1]

    def status(self, *ring):
        return self.json("status", *ring, save=False)

    def await_step(self, node, step=1):
        eventually(self.processes)
        eventually(lambda: self.status()["nodes"][node]["progress"].get("step", 0) >= step)

    def await_checkpoint(self, ring, job):
        """Until the controller has taken one. It runs no command, and so is quick to notice."""
        eventually((self.runs / ring / "jobs" / str(job) / "taken").exists, seconds=120)

    def segments(self, node, *flags):
        return self.json("lineage", node, *flags, save=False)["segments"]

    def events(self, type=None):
        events = map(json.loads, self.run("log", "--json", save=False).stdout.splitlines())
        return [event for event in events if type in (None, event["type"])]

    def fetch(self, tree):
        folder = self.root.parent / f"fetched-{os.urandom(4).hex()}"
        self.run("get", tree, folder, save=False)
        return folder

    def output(self, node, view="default"):
        return self.fetch(self.segments(node)[-1]["weights"][view])

    def state(self, node, view="default"):
        return json.loads((self.output(node, view) / "state.json").read_text())

    def object(self, hash):
        return self.runs / "objects" / hash[:2] / hash

    def file_of(self, tree):
        """The stored object behind a tree's state.json."""
        (line,) = [line for line in self.object(tree).read_text().splitlines() if line.endswith(" state.json")]
        return self.object(line.split()[1])

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("JEVCTL_OUTPUT", "").startswith(f"{self.root}/"):
                    found.append(process)
        return found

    def close(self):
        for process in [*self._spawned, *self.processes()]:
            with suppress(psutil.Error):
                process.kill()
        for process in self._spawned:
            process.wait()


def states(status):
    return {name: node["state"] for name, node in status["nodes"].items()}


def spoil(file):
    content = file.read_bytes()
    file.chmod(0o644)
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def bare_python(folder):
    """An interpreter of its own, with nothing installed."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return Path(folder, "bin/python"), next(Path(folder).glob("lib/*/site-packages"))
