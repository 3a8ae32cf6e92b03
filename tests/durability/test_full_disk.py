"""A job fills a real disk: a small tmpfs, which only a namespace of the test's own can see."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from durability import bystander
from projects import Project

FILL = """
def fill(folder):
    with open(Path(folder) / "ballast", "wb", buffering=0) as file:
        try:
            for _ in range(2**14):  # far more than the tmpfs holds, and far less than a real disk
                file.write(bytes(4096))
        except OSError:
            return
    os.abort()
"""
KEPT_NOTHING = "ended with exit code 1; the disk was full, so its working copy was not kept"


def fails(project):
    node = bystander.run(project, FILL + "fill(job.output())\nsys.exit(1)")
    assert (node["state"], node["reason"]) == ("failed", KEPT_NOTHING), node


def fails_while_its_checkpoint_waits_for_room(project):
    script = """
(draft := Path(os.environ["JEVCTL_CHECKPOINTS"], "1.tmp")).mkdir()
(draft / "state.json").write_text("1")
fill(".")
published = draft.rename(draft.with_name("1"))
while published.exists():
    time.sleep(0.02)
sys.exit(1)
"""
    node = bystander.run(project, FILL + script)
    assert (node["state"], node["reason"], node["checkpoint"]["step"]) == ("failed", KEPT_NOTHING, 1), node


def finishes(project):
    node = bystander.run(project, FILL + "(job.output() / 'state.json').write_text('1')\nfill('.')")
    assert (node["state"], project.state("bad")) == ("done", 1), node


def mounted(folder, *command):
    script = 'mount -t tmpfs -o size=24m tmpfs "$0" && exec "$@"'
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    words = ["unshare", "-Urm", "sh", "-c", script, folder, *command]
    return subprocess.run(words, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("case", [fails, fails_while_its_checkpoint_waits_for_room, finishes])
def test_the_ring_goes_on_after_a_job_fills_the_disk_and(project, case):
    disk = project.runs
    disk.mkdir()
    if not shutil.which("unshare") or mounted(disk, "true").returncode:
        pytest.skip("needs user namespaces, and unshare")
    done = mounted(disk, sys.executable, "-P", __file__, case.__name__, disk)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    with closing(Project(Path(sys.argv[2]).parent)) as built:
        globals()[sys.argv[1]](built)
