"""What supervising jobs that sleep costs, and what containing a trivial job adds to it."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from measuring import JEVCTL

from jevctl.supervisor.cgroup import Cgroup, own_cgroup
from jevctl.supervisor.confine import confine, landlock_abi, namespaces_work
from jevctl.supervisor.records import Confinement

JOBS = 8
SETTLE_S = 5


def cpu_s(processes: list[psutil.Process]) -> float:
    """From each process's CPU clock, as clock_getcpuclockid names it: /proc counts only in hundredths."""
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)


def sleeping_jobs(controller: psutil.Process) -> list[psutil.Process]:
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        time.sleep(SETTLE_S)
        if len(jobs := [each for each in controller.children(recursive=True) if each.name() == "sleep"]) == JOBS:
            return jobs
    raise SystemExit("the jobs did not start")


def steady_state(folder: Path, seconds: float, memory: str | None) -> None:
    (folder / "jevctl.toml").write_text(
        f'[budget]\nduration = "1h"\nslots = {JOBS}\n[nodes.job]\nsweep = {{ n = {list(range(JOBS))} }}\n'
        'train = "sleep 360{n}"\ngpus = 0\n' + (f'memory = "{memory}"\n' if memory else "")
    )
    with psutil.Popen(
        [JEVCTL, "start", "--lock"], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as controller:
        try:
            wardens = [job.parent() for job in sleeping_jobs(controller)]
            parts = {"controller": [controller], "launcher": [wardens[0].parent()], f"{JOBS} wardens": wardens}
            parts["all"] = [process for part in parts.values() for process in part]
            before = {name: cpu_s(part) for name, part in parts.items()}
            time.sleep(seconds)
            shares = {name: (cpu_s(part) - before[name]) / seconds for name, part in parts.items()}
            print("| processes | of a core | largest RSS | largest PSS |\n" + "| --- " * 4 + "|")
            for name, part in parts.items():
                sizes = [process.memory_full_info() for process in part]
                rss, pss = (max(getattr(size, kind) for size in sizes) / 2**20 for kind in ("rss", "pss"))
                print(f"| {name} | {shares[name]:.2%} | {rss:.1f} MiB | {pss:.1f} MiB |")
        finally:
            controller.terminate()


def start_ms(prepare: Callable[[], object]) -> float:
    began = time.perf_counter()
    subprocess.run(["/bin/true"], preexec_fn=prepare, check=True)
    return 1000 * (time.perf_counter() - began)


def start_in_cgroup_ms(parent: Path) -> float:
    began = time.perf_counter()
    cgroup = Cgroup.create(str(parent))
    assert cgroup
    start_ms(cgroup.join)
    cgroup.remove()
    return 1000 * (time.perf_counter() - began)


def containment(folder: Path, rounds: int) -> None:
    def confined(network: bool, namespaces: bool) -> Callable[[], float]:
        return lambda: start_ms(lambda: confine(Confinement(("/",), (), network, namespaces), str(folder)))

    rows = {"bare": lambda: start_ms(lambda: None)}
    if parent := own_cgroup():
        rows["a cgroup: made, joined and removed"] = lambda: start_in_cgroup_ms(parent)
    if landlock_abi() and namespaces_work(network=False):
        rows["Landlock, with one rule"] = confined(network=True, namespaces=False)
        rows["Landlock and a mount namespace"] = confined(network=True, namespaces=True)
        rows["Landlock, mount and network namespaces"] = confined(network=False, namespaces=True)
    print("\n| starting `true` | back to back | after 100 ms of rest |\n" + "| --- " * 3 + "|")
    for name, start in rows.items():
        # The kernel makes the first of a run of moves between cgroups wait for an RCU grace period.
        hot = statistics.median(start() for _ in range(rounds))
        cold = statistics.median(time.sleep(0.1) or start() for _ in range(rounds))
        print(f"| {name} | {hot:.1f} ms | {cold:.1f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--memory", help="a limit for each job, such as 1GiB")
    parser.add_argument("--rounds", type=int, default=21, help="starts of a trivial job; 0 leaves that table out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="jevctl-bench-") as folder:
        steady_state(Path(folder), options.seconds, options.memory)
        if options.rounds:
            containment(Path(folder), options.rounds)


if __name__ == "__main__":
    main()
