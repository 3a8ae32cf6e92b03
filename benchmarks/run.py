"""Times jevctl beside its floor and its best peer, interleaved in one run, and prints a table of medians."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from blake3 import blake3

from jevctl.ledger.durable import sync
from jevctl.ledger.intake import intake
from jevctl.ledger.objects import Store

JEVCTL = Path(sysconfig.get_path("scripts"), "jevctl")
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "USER": "bench"}
FLOW = """\
from metaflow import FlowSpec, step
class Trivial(FlowSpec):
    @step
    def start(self):
        self.next(self.end)
    @step
    def end(self):
        pass
Trivial()
"""

Contender = Callable[[Path], float]  # works in a fresh folder, and returns its seconds


def run(folder: Path, *command: object) -> str:
    words = list(map(str, command))
    return subprocess.run(words, cwd=folder, env=os.environ | QUIET, check=True, capture_output=True, text=True).stdout


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def write_project(folder: Path, jobs: int) -> None:
    (folder / "jevctl.toml").write_text(
        f'[budget]\nduration = "1h"\nslots = 2\n[nodes.job]\nsweep = {{ n = {list(range(jobs))} }}\n'
        """train = "sh -c 'echo {n} > $JEVCTL_OUTPUT/out'"\n"""
    )


def trivial_jobs(jobs: int, peer: list[str]) -> list[Contender]:
    def ours(folder: Path) -> float:
        write_project(folder, jobs)
        return timed(run, folder, JEVCTL, "start", "--lock") / jobs

    def floor(folder: Path) -> float:
        with ThreadPoolExecutor(2) as pool:
            each = (lambda n: subprocess.run(["sh", "-c", f"echo {n} > out{n}"], cwd=folder), range(jobs))
            return timed(lambda: list(pool.map(*each))) / jobs

    return [ours, floor, lambda folder: timed(run, folder, *peer, "optuna_jobs", jobs) / jobs]


def store_gibibyte(peer: list[str]) -> list[Contender]:
    def just_written(folder: Path) -> Path:
        """As a job leaves it: in the page cache, and not yet on the disk."""
        (folder / "out").mkdir()
        block = os.urandom(1 << 24)
        with (folder / "out/weights").open("wb") as file:
            file.writelines([block] * 64)
        return folder / "out"

    def ours(folder: Path) -> float:
        store = Store(folder / "objects", folder / "scratch")
        store.objects.mkdir()
        store.scratch.mkdir()

        def take(output: Path) -> None:
            with intake(store) as batch:
                batch.take(output)

        return timed(take, just_written(folder))

    def hash_while_syncing(file: Path) -> None:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(sync, file)
            blake3(max_threads=blake3.AUTO).update_mmap(file).digest()

    return [
        ours,
        lambda folder: timed(hash_while_syncing, just_written(folder) / "weights"),
        lambda folder: float(run(folder, *peer, "mlflow_store", just_written(folder)).split()[-1]),
    ]


def status(jobs: int, peer: list[str]) -> list[Contender]:
    def ours(folder: Path) -> float:
        write_project(folder, jobs)
        run(folder, JEVCTL, "start", "--lock")
        return timed(run, folder, JEVCTL, "status")

    def floor(folder: Path) -> float:
        return timed(
            run, folder, sys.executable, "-c", "import sqlite3, json; sqlite3.connect('db').execute('SELECT 1')"
        )

    def metaflow(folder: Path) -> float:
        (folder / "flow.py").write_text(FLOW)
        run(folder, peer[0], "flow.py", "--no-pylint", "run")
        return timed(run, folder, *peer, "metaflow_status")

    return [ours, floor, metaflow]


def medians(contenders: list[Contender], rounds: int) -> list[float]:
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, own in zip(contenders, seconds, strict=True):
            folder = Path(tempfile.mkdtemp(prefix="jevctl-bench-"))
            os.sync()  # nobody pays for what the one before left unwritten
            own.append(contender(folder))
            shutil.rmtree(folder)
    return [statistics.median(own) for own in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python that has peers.txt installed")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="rows with this in their name")
    options = parser.parse_args()
    peer = [os.path.abspath(options.peers), str(Path(__file__).resolve().with_name("peer_work.py"))]
    rows = {
        "a trivial job, of 50": ("Optuna", trivial_jobs(50, peer)),
        "a trivial job, of 500": ("Optuna", trivial_jobs(500, peer)),
        "store 1 GiB": ("MLflow", store_gibibyte(peer)),
        "`status`, 5 nodes": ("Metaflow", status(5, peer)),
        "`status`, 500 nodes": ("Metaflow", status(500, peer)),
    }
    print("| work | jevctl | floor | peer | to the floor | to the peer |\n" + "| --- " * 6 + "|")
    for work, (name, contenders) in rows.items():
        if options.only in work:
            ours, floor, theirs = (1000 * seconds for seconds in medians(contenders, options.rounds))
            times = f"{ours:.1f} ms | {floor:.1f} ms | {name} {theirs:.1f} ms"
            print(f"| {work} | {times} | {ours / floor:.2f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
