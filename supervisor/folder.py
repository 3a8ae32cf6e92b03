"""A job's folder: the only channel between its warden and the controller."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def write_record(path: Path, record: object) -> None:
    """Readers see the old record or the new one, never a part."""
    draft = f"{path}.tmp"
    with open(draft, "wb") as file:
        file.write(msgspec.json.encode(record))
    os.replace(draft, path)


def read_record(path: Path, kind: type[T]) -> T | None:
    """None also for a record that a power cut left empty."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


class JobFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        # The warden's and the controller's.
        self.spec = path / "spec.json"
        self.start = path / "start.json"
        self.exit = path / "exit.json"
        self.synced = path / "synced"
        self.abort = path / "abort"
        self.wrap_up = path / "wrap-up"
        # The job's.
        self.work = path / "work"
        self.logs = path / "logs"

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
