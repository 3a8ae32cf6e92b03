import ctypes
import json
import time
from pathlib import Path

import pytest

from jevctl.supervisor import confine
from jevctl.supervisor.cgroup import own_cgroup


class Ring:
    """A project's ring, whose jobs can run until the test releases them."""

    def __init__(self, project):
        self.project, self.prepare = project, None
        self.shared = project.root.parent / "shared"
        self.shared.mkdir()
        self.prelude = f"SHARED = Path({str(self.shared)!r})\nreleased = (SHARED / 'release').exists\n"
        project.budget["slots"] = 32
        project.config["sandbox"] = {"write": [str(self.shared)]}

    def node(self, name, script, **settings):
        self.project.node(name, f"{self.whole(script)}\n# {name}, so that it reuses no weights", **settings)

    def whole(self, script):
        return f"{self.prelude}(job.output() / 'w').touch()\n{script}"

    def start(self):
        self.controller = self.project.spawn(preexec_fn=self.prepare)

    def watch(self, until, seconds=90):
        """The running jobs by node, as `status` shows them, once `until` holds for them and the nodes."""
        deadline, status = time.monotonic() + seconds, None
        while time.monotonic() < deadline and self.controller.poll() is None:
            if status or self.project.processes():
                status = self.project.status()
                jobs = {job["node"]: job for job in status["jobs"] if job["kind"] == "train"}
                if until(jobs, {name: node["state"] for name, node in status["nodes"].items()}):
                    return jobs
            time.sleep(0.5)
        pytest.fail(f"it never came to pass: {json.dumps(status, indent=1)}")

    def finish(self, seconds=120):
        """The first job of each node: its start event and its end event in one."""
        (self.shared / "release").touch()
        self.controller.wait(seconds)
        jobs = {}
        for event in self.project.events():
            if event["type"] in ("job_started", "job_ended"):
                jobs.setdefault(event["data"]["job"], {}).update(event["data"])
        self.jobs = list(jobs.values())
        return {job["node"]: job for job in reversed(self.jobs)}

    def windows(self, job):
        return list(map(json.loads, (self.project.fetch(job["logs"]) / "activity.jsonl").read_text().splitlines()))

    def own_mounts(self, hide_cgroups):
        """Runs the controller in a mount namespace."""
        if not confine.namespaces_work(network=True):
            pytest.skip("needs mount namespaces")
        mounts = [
            line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines() if " - cgroup2 " in line
        ]

        def prepare():
            confine._enter_namespaces(network=True)
            for place in mounts if hide_cgroups else ():
                assert not ctypes.CDLL(None).mount(b"tmpfs", place.encode(), b"tmpfs", ctypes.c_ulong(0), None)

        self.prepare = prepare


@pytest.fixture
def ring(project):
    return Ring(project)


@pytest.fixture(params=["cgroup", "process tree"])
def backend(request, ring):
    if request.param == "cgroup" and not own_cgroup():
        pytest.skip("needs a cgroup v2 that this user may write")
    if request.param == "process tree" and own_cgroup():
        ring.own_mounts(hide_cgroups=True)
    return request.param
