"""The rows of the speed table. Each gives jevctl, its floor and its peer: work in a fresh folder, timed in seconds."""

import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from blake3 import blake3
from measuring import JEVCTL, run, settle, timed, write_many, write_sweep

from jevctl.controller.core.events import decode
from jevctl.controller.history import Replay
from jevctl.controller.workspace import Workspace
from jevctl.ledger.chain import GENESIS, checked, link_hash
from jevctl.ledger.durable import sync
from jevctl.ledger.intake import intake
from jevctl.ledger.objects import Store
from jevctl.ledger.restore import restore
from jevctl.ledger.writer import LedgerWriter

Contender = Callable[[Path], float]
Files = Callable[[Path], Path]  # fills a new folder

_FLOW = """\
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
_EVENT = json.dumps({"ring": "r1", "job": 1, "checkpoint": {"step": 100, "hash": "0" * 64, "pinned": False}})


class Row(NamedTuple):
    ours: Contender
    floor: Contender | None
    peer: Contender | None


class Rows:
    def __init__(self, peers: Path, kept: Path) -> None:
        """`peers` has the peers' programs. `kept` is for what all rounds of a row share."""
        self._peers, self._kept = peers, kept
        self._work = (peers / "python", Path(__file__).resolve().with_name("peer_work.py"))

    def trivial_jobs(self, count: int, python: str) -> Row:
        """The jobs' environment is that of the Python in the folder `python`."""

        def ours(folder: Path) -> float:
            write_sweep(folder, range(count))
            return timed(run, folder, "env", f"PATH={python}:/usr/bin:/bin", JEVCTL, "start", "--lock") / count

        def floor(folder: Path) -> float:
            with ThreadPoolExecutor(2) as pool:
                each = (lambda n: subprocess.run(["sh", "-c", f"echo {n} > out{n}"], cwd=folder), range(count))
                return timed(lambda: list(pool.map(*each))) / count

        return Row(ours, floor, lambda folder: timed(run, folder, *self._work, "optuna_jobs", count) / count)

    def store(self, files: Files, floor: Callable[[Path], None]) -> Row:
        return Row(
            lambda folder: timed(_stored, _new_store(folder), files(folder / "out")),
            lambda folder: timed(floor, files(folder / "out")),
            lambda folder: self._said(folder, "mlflow_store", files(folder / "out")),
        )

    def restore(self, files: Files, by_restic: bool = False, share: bool = False) -> Row:
        def ours(folder: Path) -> float:
            tree = _stored(_new_store(folder), files(folder / "out"))
            store = Store(folder / "objects", folder / "scratch")  # one that has verified nothing yet
            settle()
            return timed(restore, store, tree, folder / "copy", share, share)

        def floor(folder: Path) -> float:
            source = files(folder / "out")
            settle()
            return timed(lambda: shutil.copytree(source, folder / "copy", copy_function=shutil.copyfile))

        def restic(folder: Path) -> float:
            (folder / "password").write_text("bench")
            command = (self._peers / "restic", "--repo=repo", "--password-file=password", "--no-cache")
            run(folder, *command, "init")
            run(folder, *command, "backup", files(folder / "out").name)
            settle()
            return timed(run, folder, *command, "restore", "latest", "--target=copy")

        def hash_only(folder: Path) -> float:
            source = files(folder / "out")
            os.sync()
            return timed(hash_while_syncing, source)

        return Row(
            ours,
            hash_only if share else floor,
            restic if by_restic else lambda f: self._said(f, "mlflow_restore", files(f / "out")),
        )

    def unchanged_files(self, count: int) -> Row:
        project = self._kept / f"unchanged-{count}"

        @cache
        def prepare() -> None:
            write_many(project / "data", count, size=256)
            write_sweep(project, [0], top='train_inputs = "data"')
            run(project, self._peers / "dvc", "init", "--no-scm")
            run(project, self._peers / "dvc", "config", "core.check_update", "false")
            run(project, self._peers / "dvc", "add", "data")
            run(project, self._peers / "dvc", "status")
            time.sleep(2)  # a file that was written just now is always read again
            run(project, JEVCTL, "start", "--lock")

        def whole(*command: object) -> Contender:
            return lambda _: prepare() or timed(run, project, *command)

        stat_all = "import os; [each.stat() for part in os.scandir('data') for each in os.scandir(part)]"
        return Row(whole(JEVCTL, "start"), whole(sys.executable, "-c", stat_all), whole(self._peers / "dvc", "status"))

    def status(self, nodes: int) -> Row:
        def metaflow(folder: Path) -> float:
            (folder / "flow.py").write_text(_FLOW)
            run(folder, self._peers / "python", "flow.py", "--no-pylint", "run")
            return timed(run, folder, *self._work, "metaflow_status")

        open_sqlite = "import sqlite3, json; sqlite3.connect('db').execute('SELECT 1')"
        return Row(
            lambda _: timed(run, self._swept(nodes), JEVCTL, "status"),
            lambda folder: timed(run, folder, sys.executable, "-c", open_sqlite),
            metaflow,
        )

    def durable_events(self, count: int) -> Row:
        def ours(folder: Path) -> float:
            writer = LedgerWriter(folder / "ledger.db", GENESIS)
            return timed(lambda: [writer.append([("checkpoint_stored", _EVENT)]) for _ in range(count)]) / count

        def floor(folder: Path) -> float:
            database = sqlite3.connect(folder / "db", isolation_level=None)
            database.executescript("PRAGMA journal_mode = PERSIST; CREATE TABLE event (data)")
            return (
                timed(lambda: [database.execute("INSERT INTO event VALUES (?)", [_EVENT]) for _ in range(count)])
                / count
            )

        return Row(ours, floor, lambda folder: self._said(folder, "mlflow_events", count) / count)

    def replay(self, nodes: int, folded: bool) -> Row:
        def workspace() -> Workspace:
            return Workspace(self._swept(nodes) / "runs")

        @cache
        def count() -> int:
            return sum(1 for _ in workspace().ledger.records())

        def check_and_parse(file: Path) -> None:
            for seq, at, type, prev, hash, data in sqlite3.connect(file).execute("SELECT * FROM event ORDER BY seq"):
                assert link_hash(seq, at, type, prev, data) == hash and msgspec.json.decode(data)

        def read() -> None:
            for record in checked(workspace().ledger.records(), GENESIS):
                decode(record.type, record.data)

        return Row(
            lambda _: timed(Replay(workspace()).catch_up if folded else read) / count(),
            lambda _: timed(check_and_parse, workspace().ledger.path) / count(),
            lambda folder: self._said(folder, "mlflow_replay", count()) / count(),
        )

    def decision(self) -> Row:
        from jevctl.jev import runtime, trials
        from jevctl.jev.arena import open_arena
        from jevctl.jev.models import DEFAULT_BASE

        @cache
        def histories() -> list[list]:
            """The decisions of 12 tasks, each up to its first with a state of about 400 tokens."""
            from huggingface_hub import hf_hub_download
            from tokenizers import Tokenizer

            run(self._kept, JEVCTL, "jev", "collect", "standard", "--tasks=10", "--out=decisions")
            run(self._kept, JEVCTL, "jev", "train", "decisions", "--epochs=1", "--adapter-steps=1", "--out=model")
            tokenizer, found = Tokenizer.from_file(hf_hub_download(DEFAULT_BASE.name, "tokenizer.json")), []
            tokenizer.no_truncation()
            for task in trials.collect(open_arena("standard"), "latency", 400, ["tool"]):
                late = (n for n, each in enumerate(task.decisions) if 380 <= len(tokenizer.encode(each.state)) <= 450)
                found += [task.decisions[: step + 1] for step in list(late)[:1]]
            assert all(len(each[-1].options) == 69 for each in found)
            return found[:12]

        def late_s(history: list) -> float:
            decider = runtime.load_decider(str(self._kept / "model"))  # anew, so that no other task is cached
            return [timed(decider.decide, each) for each in history][-1]

        def peer(folder: Path) -> float:
            asked = [(last.state, list(map(": ".join, last.options.items()))) for *_, last in histories()]
            (folder / "asked.json").write_text(json.dumps(asked))
            return self._said(folder, "sentence_transformers_decide", DEFAULT_BASE.name, "asked.json")

        return Row(lambda _: statistics.median(map(late_s, histories())), None, peer)

    def verdict(self) -> Row:
        import cover_speed

        bare, enforcer, records = cover_speed.contenders(cover_speed.PREDICATES)
        each_s = 1 / len(cover_speed.PREDICATES)
        return Row(
            lambda _: each_s / cover_speed.rate(enforcer.verdicts, records),
            lambda _: each_s / cover_speed.rate(bare, records),
            None,
        )

    def _swept(self, nodes: int) -> Path:
        if not (project := self._kept / f"sweep-{nodes}").exists():
            project.mkdir()
            write_sweep(project, range(nodes))
            run(project, JEVCTL, "start", "--lock")
        return project

    def _said(self, folder: Path, *work: object) -> float:
        return float(run(folder, *self._work, *work).split()[-1])


def hash_while_syncing(source: Path) -> None:
    with ThreadPoolExecutor(1) as pool:
        pool.submit(sync, source / "weights")
        blake3(max_threads=blake3.AUTO).update_mmap(source / "weights").digest()


def hash_rename_and_sync_once(source: Path) -> None:
    for path in [f"{parent}/{name}" for parent, _, names in os.walk(source) for name in names]:
        with open(path, "rb", buffering=0) as file:
            os.rename(path, f"{source}/{blake3(file.read()).hexdigest()}")
    os.sync()


def _new_store(folder: Path) -> Store:
    store = Store(folder / "objects", folder / "scratch")
    store.objects.mkdir()
    store.scratch.mkdir()
    return store


def _stored(store: Store, output: Path) -> str:
    with intake(store) as batch:
        return batch.take(output)
