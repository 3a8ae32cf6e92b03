"""What only a cgroup v2 hierarchy with the memory and io controllers can show. .ci/check-cgroups boots one."""

import os
import subprocess
from pathlib import Path

import pytest
from projects import eventually

from jevctl.supervisor.cgroup import Cgroup, own_cgroup

HANDED_DOWN = set((Cgroup(own_cgroup()).read("cgroup.subtree_control") or "").split()) if own_cgroup() else set()
pytestmark = pytest.mark.skipif(not {"memory", "io"} <= HANDED_DOWN, reason="needs cgroup v2 with memory and io")

PATIENCE_S = 900  # for an emulated CPU
# A job that the host killed is run again, so this one is greedy only once.
GLUTTON = """
if not (SHARED / "fed").exists():
    (SHARED / "fed").touch()
    hoard = [b"x" * 2**24 for _ in range(10**6)]
"""


@pytest.fixture
def scope(ring):
    """A cgroup for the controller alone, like that of `systemd-run --scope -p Delegate=yes`."""
    scope = Cgroup.create(str(own_cgroup()))
    ring.prepare = scope.join
    ring.project.budget["duration"] = "1h"
    yield scope
    scope.kill()
    for child in filter(Path.is_dir, scope.path.iterdir()):
        Cgroup(child).remove()
    scope.remove()


def assert_left_as_found(scope):
    assert [child.name for child in scope.path.iterdir() if child.is_dir()] == []
    assert scope.read("cgroup.subtree_control").split() == []


def test_the_controller_steps_aside_and_each_job_is_limited_measured_and_killed_by_its_cgroup(ring, scope):
    find_own = f"own = Path({str(scope.path)!r}, Path('/proc/self/cgroup').read_text().strip().rpartition('/')[2])\n"
    look = """
seen = {name: (own / name).read_text().strip() for name in ("memory.max", "memory.oom.group")}
seen["beside_controller"] = any(own.parent.glob("jevctl-controller-*"))
job.report(**seen, left_in_scope=(own.parent / "cgroup.procs").read_text())
"""
    ring.node("within", find_own + "hoard = b'x' * (60 << 20)" + look, memory="128MiB")
    ring.node("over", "hoard = b'x' * (300 << 20)", memory="128MiB")
    ring.node(
        "worker-over", "subprocess.run([sys.executable, '-c', 'bytes(1) * 2**29'])\ntime.sleep(999)", memory="64MiB"
    )
    ring.node("killed", "os.kill(os.getpid(), signal.SIGKILL)", memory="128MiB")
    ring.node(
        "cached", "with open('big', 'wb', 0) as file:\n    for _ in range(96): file.write(bytes(2**20))", memory="64MiB"
    )
    ring.node("daemons", "subprocess.run('for n in 1 2 3 4; do setsid sleep 999 & done', shell=True)")
    ring.project.config["notify"] = {"on": ["sealed"], "command": "sleep 5"}  # it outlasts the ring
    ring.start()
    jobs = ring.finish(PATIENCE_S)
    assert {name: (job["outcome"], job["reason"]) for name, job in jobs.items()} == {
        "within": ("finished", None),
        "over": ("failed", "out of memory: it went over its own limit of 128 MiB"),
        "worker-over": ("failed", "out of memory: it went over its own limit of 64 MiB"),
        "killed": ("failed", "ended with signal 9 (Killed)"),
        "cached": ("finished", None),
        "daemons": ("finished", None),
    }
    assert jobs["within"]["progress"] == {
        "memory.max": str(128 << 20),
        "memory.oom.group": "1",
        "beside_controller": True,
        "left_in_scope": "",
    }
    assert 60 << 20 < jobs["within"]["usage"]["peak_memory_bytes"] < 128 << 20
    assert {job["usage"]["measured_by"] for job in jobs.values()} == {"cgroup"}
    assert ring.project.processes() == []
    assert_left_as_found(scope)


@pytest.mark.parametrize("short", ["the scope", "the host", "the host, without cgroups"])
def test_a_job_within_its_own_limit_is_lost_and_run_again_when_memory_runs_out(ring, scope, short):
    if short == "the scope":
        assert scope.limit_memory(400 << 20) and scope.write("memory.oom.group", 0)
    elif not os.environ.get("JEVCTL_TEST_DISPOSABLE_HOST"):
        pytest.skip("exhausts the host's memory, so it runs only in a virtual machine")
    if "without" in short:
        ring.own_mounts(hide_cgroups=True)
    ring.node("glutton", GLUTTON, memory=f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') >> 20}MiB")
    ring.start()
    ring.finish(PATIENCE_S)
    assert [(job["outcome"], job["reason"]) for job in ring.jobs] == [
        ("lost", "the host ran out of memory and killed it"),
        ("finished", None),
    ]
    assert_left_as_found(scope)


def test_io_stat_counts_what_reaches_the_disk(scope, tmp_path):
    if os.major(tmp_path.stat().st_dev) == 0:
        pytest.skip("needs a temporary folder on a block device")
    write = ["dd", "if=/dev/zero", f"of={tmp_path}/file", "bs=1M", "count=8", "conv=fsync"]
    subprocess.run(write, preexec_fn=scope.join, check=True)
    assert 8 << 20 <= scope.io_bytes() < 12 << 20


def test_cgroup_kill_alone_ends_processes_that_fork_and_detach(scope):
    forker = subprocess.Popen(["sh", "-c", "while :; do setsid sleep 999 & sleep 0.05; done"], preexec_fn=scope.join)
    eventually(lambda: len(scope.pids()) > 10)
    scope.kill()
    assert forker.wait(60) == -9
    eventually(lambda: not scope.pids())
