"""Real workloads under a real ring. Those that are alive work until the test has seen the others ended."""

import http.server
import os
import threading
import time
from itertools import pairwise

import pytest

from jevctl.supervisor.cgroup import Cgroup, own_cgroup

IDLE_AFTER_S = 3
LOOP = "step = 0\nwhile not released():\n    step += 1\n    "
BURST = "def burst(seconds):\n    end = time.process_time() + seconds\n    while time.process_time() < end: pass\n"
ORPHAN = """
def orphan(seconds):
    if not os.fork():
        if not os.fork():
            burst(seconds)
        os._exit(0)
    os.wait()
"""
API = """
import http.client
api = http.client.HTTPConnection("127.0.0.1", job.params()["port"])
def ask(path):
    api.request("GET", path)
    api.getresponse().read()
"""
SPIN = "job.report(step=7)\n" + LOOP + "pass"
ALIVE = {
    "silent-compute": LOOP + "pass",
    "pure-io": "file = open('f', 'wb', 0)\n" + LOOP + "file.seek(0); file.write(bytes(2**18)); time.sleep(0.2)",
    "short-bursts": BURST + LOOP + "burst(0.15); time.sleep(1.2)",
    "short-children": LOOP + "subprocess.run(['sh', '-c', 'i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done'])",
    "short-orphans": BURST + ORPHAN + LOOP + "orphan(0.05); time.sleep(0.7)",
    "slow-api": API + LOOP + "ask('/'); job.report(step=step)",
    "slow-api-reconnecting": API + LOOP + "ask('/'); api.close(); job.report(step=step)",
    "rising-memory": BURST + "hoard = []\n" + LOOP + "hoard.append(b'x' * 2**21); burst(0.1); time.sleep(0.5)",
    "spin": SPIN,
}
IDLE = {
    "heartbeat": LOOP + "Path('beat').write_text('.'); print('alive'); job.report(alive=step); time.sleep(0.2)",
    "log-flood": LOOP + "sys.stdout.write('alive\\n' * 8000); time.sleep(0.05)",
    "deadlock": "import threading\nlock = threading.Lock()\nlock.acquire()\nlock.acquire()",
    "stopped": "os.kill(os.getpid(), signal.SIGSTOP)",
    "leak-while-asleep": "hoard = []\n" + LOOP + "hoard.append(b'x' * 2**18); time.sleep(0.2)",
    "bytes-alone": API + "job.report(step=1)\n" + LOOP + "ask('/')",
    "steps-alone": LOOP + "job.report(step=step); time.sleep(0.3)",
    "steps-and-a-silent-api": API + "api.request('GET', '/never')\n" + LOOP + "job.report(step=step); time.sleep(0.3)",
}
ASKER = "(job.output() / 'state.json').write_text('{\"score\": 1, \"slow\": true}')\njob.score(job.output())"
SCORER = """
said = (job.predictions() / "state.json").read_text()
while "slow" in said and not released():
    burst(0.15); time.sleep(0.8)
(job.output() / "score.json").write_text(said)
"""


@pytest.fixture
def port():
    over = threading.Event()

    class Slow(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            if not over.wait(None if self.path == "/never" else 0.8):
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        over.set()
        server.shutdown()


def test_each_workload_gets_its_verdict(ring, backend, port):
    project = ring.project
    project.config["health"] = {"idle_after": f"{IDLE_AFTER_S}s"}
    project.scored(ring.prelude + BURST + SCORER)
    project.candidate("asker", 0.1, train=ASKER)
    for name, script in (ALIVE | IDLE).items():
        ring.node(name, script, params={"port": port})
    ring.start()

    def is_decided(jobs, states):
        assert not [name for name in [*ALIVE, "asker"] if states[name] == "stalled"]
        ripe = all(name in jobs and jobs[name]["seconds"] > 4 * IDLE_AFTER_S for name in ALIVE)
        return ripe and jobs["spin"]["stuck"] and jobs.keys().isdisjoint(IDLE)

    shown = ring.watch(is_decided)
    jobs = ring.finish()
    assert (shown["asker"]["activity"], shown["asker"]["evidence"]) == ("waiting", "for a score or a try")
    expected = dict.fromkeys([*ALIVE, "asker"], "finished") | dict.fromkeys(IDLE, "stalled")
    assert {name: jobs[name]["outcome"] for name in expected} == expected
    assert all(jobs[name]["reason"].startswith("idle for 3s (CPU ") for name in IDLE)
    assert "stopped" in jobs["stopped"]["reason"]
    assert [name for name in expected if jobs[name]["usage"]["was_stuck"]] == ["spin"]
    assert {job["usage"]["measured_by"] for job in ring.jobs} == {backend}
    assert project.processes() == []

    for name in ("pure-io", "slow-api", "slow-api-reconnecting"):  # it was not their CPU that kept them alive
        whole = pairwise(ring.windows(jobs[name])[:-1])
        assert min((late["cpu_s"] - early["cpu_s"]) / (late["at_s"] - early["at_s"]) for early, late in whole) < 0.03
    held = [window["memory_bytes"] for window in ring.windows(jobs["rising-memory"])]
    assert held[0] + 2**21 < max(held) <= jobs["rising-memory"]["usage"]["peak_memory_bytes"]
    assert min(jobs[name]["usage"]["cpu_s"] for name in ("short-children", "short-orphans")) > 0.4
    assert jobs["pure-io"]["usage"]["io_bytes"] > jobs["steps-alone"]["usage"]["io_bytes"] + 2**22


def test_stuck_after_ends_a_spin_even_if_it_sends_heartbeats_and_spares_other_busy_jobs(ring):
    ring.project.config["health"] = {"stuck_after": "2s"}
    ring.node("spin", SPIN)
    ring.node("chatty-spin", BURST + "job.report(step=7)\ntime.sleep(3)\n" + LOOP + "burst(0.005); job.report(alive=1)")
    ring.node("stepping", BURST + LOOP + "burst(0.02); job.report(step=step)")
    ring.node("never-stepped", LOOP + "pass")
    ring.start()
    ring.watch(lambda _, states: states["spin"] == states["chatty-spin"] == "stalled")
    jobs = ring.finish()
    for name in ("spin", "chatty-spin"):
        assert jobs[name]["reason"].startswith("busy for 2s without getting past step 7")
        assert jobs[name]["usage"]["was_stuck"]
    assert jobs["stepping"]["outcome"] == jobs["never-stepped"]["outcome"] == "finished"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's job can hide its own entry in /proc")
def test_a_job_that_cannot_be_measured_is_unknown_until_unknown_after_ends_it(ring):
    ring.own_mounts(hide_cgroups=True)
    ring.project.config |= {"health": {"idle_after": "1.5s", "unknown_after": "5s"}, "sandbox": {"enabled": False}}
    hide = "import ctypes\nassert not ctypes.CDLL(None).mount(b'x', b'/proc/%d' % os.getpid(), b'tmpfs', 0, None)\n"
    ring.node("hidden", hide + "time.sleep(60)")
    ring.node("worker-hidden", "if os.fork():\n    os.wait()\n" + hide + "time.sleep(60)")
    began = time.monotonic()
    ring.start()
    jobs = ring.finish()
    assert time.monotonic() - began < 50
    for name, evidence in (("hidden", "CPU unreadable"), ("worker-hidden", "some processes unreadable")):
        assert jobs[name]["outcome"] == "stalled"
        assert jobs[name]["reason"].startswith("no activity could be measured for 5s")
        assert evidence in jobs[name]["reason"]


def test_a_memory_limit_counts_what_a_job_holds_and_shared_pages_once(ring, backend):
    def workers(then):
        return (
            "hoard = bytearray(b'x') * (60 << 20)\nfor _ in range(5):\n    if not os.fork():\n"
            f"        {then}\n        os._exit(0)\nfor _ in range(5): os.wait()"
        )

    ring.node("over", "hoard = b'x' * (200 << 20)\ntime.sleep(60)", memory="128MiB")
    ring.node("sharing", workers("time.sleep(3)"), memory="128MiB")
    ring.node("copying", workers("hoard[::4096] = bytes(60 << 8); time.sleep(60)"), memory="128MiB")
    ring.start()
    over = ("failed", "out of memory: it went over its own limit of 128 MiB")
    assert {name: (job["outcome"], job["reason"]) for name, job in ring.finish().items()} == {
        "over": over,
        "sharing": ("finished", None),
        "copying": over,
    }


@pytest.mark.skipif(not own_cgroup(), reason="needs a cgroup v2 that this user may write")
def test_where_a_cgroup_can_be_made_but_not_joined_jobs_are_measured_by_their_tree(ring):
    scope = Cgroup.create(str(own_cgroup()))
    threaded = Cgroup.create(str(scope.path))
    try:
        (threaded.path / "cgroup.type").write_text("threaded")
        ring.prepare = scope.join
        ring.node("plain", "")
        ring.start()
        job = ring.finish()["plain"]
        assert (job["outcome"], job["usage"]["measured_by"]) == ("finished", "process tree")
        assert [child for child in scope.path.iterdir() if child.is_dir()] == [threaded.path]
    finally:
        threaded.remove()
        scope.remove()
