"""A job's folder: the only channel between its warden and the controller."""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from jevctl.supervisor.records import Exit

T = TypeVar("T")

_EXIT_BYTES = 2048


def write_record(path: Path, record: object) -> None:
    """Readers see the old record or the new one, never a part."""
    draft = f"{path}.{os.getpid()}.tmp"
    with open(draft, "wb") as file:
        file.write(msgspec.json.encode(record))
    os.replace(draft, path)


def read_record(path: str | Path, kind: type[T]) -> T | None:
    """None also for a record that a power cut left empty."""
    try:
        return msgspec.json.decode(_read(path), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _read(path: str | Path, tries: int = 3) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        if error.errno != errno.ESTALE or tries == 1:  # over NFS, another host has just replaced it
            raise
    return _read(path, tries - 1)


def remove_folder(path: str | Path) -> None:
    """As far as it can be, read-only folders within it too."""
    shutil.rmtree(path, ignore_errors=True)
    if os.path.isdir(path) and not os.path.islink(path):
        with suppress(OSError):
            os.chmod(path, 0o700)
            for parent, folders, _ in os.walk(path):
                for folder in (os.path.join(parent, name) for name in folders):
                    if not os.path.islink(folder):
                        os.chmod(folder, 0o700)
        shutil.rmtree(path, ignore_errors=True)


def list_folder(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


class JobFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        # The warden's and the controller's.
        self.spec = path / "spec.json"
        self.start = path / "start.json"
        self.exit = path / "exit.json"
        self.synced = path / "synced"
        self.abort = path / "abort"
        self.awaited = path / "awaited"  # a file for each call for a score or a try that is not answered yet
        self.logs = path / "logs"
        self.reading = self.logs / "reading.json"
        self.activity = self.logs / "activity.jsonl"
        # The job's to read.
        self.given = path / "given"
        self.wrap_up = self.given / "wrap-up"
        # The job's to write. It could replace a folder within `own`, so none that is read while it runs lies there.
        self.own = path / "own"
        self.work = self.own / "work"
        self.offered_output = self.own / "output"
        self.checkpoints = path / "checkpoints"
        self.queries = path / "queries"
        self.progress = self.logs / "progress.jsonl"

    def awaits_score(self) -> bool:
        return bool(list_folder(self.awaited)) or any(name.isalnum() for name in list_folder(self.queries))

    def reserve_exit(self) -> None:
        """Take the room for the exit record now, in case the job fills the disk."""
        (self.path / "exit.tmp").write_bytes(b" " * _EXIT_BYTES)

    def write_exit(self, ending: Exit) -> None:
        with open(self.path / "exit.tmp", "r+b") as file:
            file.write(msgspec.json.encode(ending))
        os.replace(self.path / "exit.tmp", self.exit)

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """Whether the caller now holds the job, as its warden does for as long as it lives."""
        with open(self.path / "claim", "ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
            else:
                yield True
