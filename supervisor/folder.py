"""A job's folder: the only channel between its warden and the controller."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def write_record(path: Path, record: object) -> None:
    """Readers see the old record or the new one, never a part."""
    draft = f"{path}.{os.getpid()}.tmp"
    with open(draft, "wb") as file:
        file.write(msgspec.json.encode(record))
    os.replace(draft, path)


def read_record(path: Path, kind: type[T]) -> T | None:
    """None also for a record that a power cut left empty."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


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
