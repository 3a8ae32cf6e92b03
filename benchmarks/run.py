"""Times jevctl beside its floor and its best peer, interleaved in one run, and writes the table of medians."""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measuring import JEVCTL, duration, publish, table, write_large, write_many
from rows import Row, Rows, hash_rename_and_sync_once, hash_while_syncing

BARE, FULL = "/usr/bin", str(JEVCTL.parent)
LARGE, MANY = partial(write_large, mebibytes=1024), partial(write_many, count=10_000)

# The work, its peer, what it is held against, and the most that it may take of that time.
TABLE: list[tuple[str, str, str, float, Callable[[Rows], Row]]] = [
    ("a trivial job, of 50", "Optuna", "peer", 0.5, lambda rows: rows.trivial_jobs(50, BARE)),
    ("a trivial job, of 50, in a full environment", "Optuna", "peer", 0.5, lambda rows: rows.trivial_jobs(50, FULL)),
    ("a trivial job, of 500, in a full one", "Optuna", "peer", 0.5, lambda rows: rows.trivial_jobs(500, FULL)),
    ("store 1 GiB", "MLflow", "peer", 0.5, lambda rows: rows.store(LARGE, hash_while_syncing)),
    ("restore it as a copy", "MLflow", "floor", 1.25, lambda rows: rows.restore(LARGE)),
    ("restore it for a resume", "MLflow", "peer", 0.5, lambda rows: rows.restore(LARGE, share=True)),
    ("store 10,000 files of 4 KiB", "MLflow", "floor", 1.5, lambda rows: rows.store(MANY, hash_rename_and_sync_once)),
    ("restore them", "restic", "peer", 0.5, lambda rows: rows.restore(MANY, by_restic=True)),
    ("check 100,000 unchanged files", "DVC", "peer", 0.2, lambda rows: rows.unchanged_files(100_000)),
    ("`status`, 5 nodes", "Metaflow", "peer", 0.5, lambda rows: rows.status(5)),
    ("`status`, 500 nodes", "Metaflow", "peer", 0.5, lambda rows: rows.status(500)),
    ("a durable event", "MLflow", "peer", 0.5, lambda rows: rows.durable_events(1000)),
    ("replay an event", "MLflow", "peer", 0.5, lambda rows: rows.replay(2000, folded=False)),
    ("replay an event into the state", "MLflow", "peer", 0.5, lambda rows: rows.replay(2000, folded=True)),
    ("a decision among 69 options", "sentence-transformers", "peer", 0.5, Rows.decision),
    ("a CoVer verdict", "", "floor", 2.5, Rows.verdict),
]


def medians(row: Row, rounds: int) -> dict[str, float]:
    contenders = {name: work for name, work in row._asdict().items() if work}
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    # Nothing is deleted until the row is over: ext4 is slow to make files where it has just freed many.
    with tempfile.TemporaryDirectory(prefix="jevctl-bench-") as parent:
        for _ in range(rounds):
            for name, work in contenders.items():
                os.sync()  # nobody pays for what the one before left unwritten
                seconds[name].append(work(Path(tempfile.mkdtemp(dir=parent))))
    return {name: statistics.median(own) for name, own in seconds.items()}


def measured(rows: Rows, only: str, rounds: int) -> Iterator[list[str]]:
    for work, peer, against, most, make in (each for each in TABLE if only in each[0]):
        seconds = medians(make(rows), rounds)
        ours, floor, theirs = map(seconds.get, Row._fields)
        times = [duration(ours), duration(floor) if floor else "", f"{peer} {duration(theirs)}" if theirs else ""]
        ratios = [f"{ours / other:.2f}" if other else "" for other in (floor, theirs)]
        missed = ", **missed**" * (ours > most * seconds[against])
        yield [work, *times, *ratios, f"{most:g} of the {against}{missed}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, type=Path, help="a folder with restic, and a Python with peers.txt")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="rows with this in their name; the docs are then left alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="jevctl-bench-") as kept:
        rows = measured(Rows(options.peers.absolute(), Path(kept)), options.only, options.rounds)
        text = table(["work", "jevctl", "floor", "peer", "to the floor", "to the peer", "target"], rows)
    if not options.only:
        publish("peers", text)


if __name__ == "__main__":
    main()
