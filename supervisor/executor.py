"""Starting wardens on this host, and learning how their jobs ended."""

import subprocess
import sys
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

import msgspec

from jevctl.supervisor.cgroup import Cgroup
from jevctl.supervisor.clock import boot_id
from jevctl.supervisor.folder import JobFolder, read_record, remove_folder, write_record
from jevctl.supervisor.processes import kill_marked
from jevctl.supervisor.records import Exit, Start

_MOST_LAUNCHES = 100
_POLL_S = 0.2
_ALERTED_POLL_S = 2.0


class Executor(Protocol):
    """Decides where a warden starts."""

    @property
    def cgroup_parent(self) -> Path | None: ...

    def launch(self, folder: JobFolder) -> None: ...

    def adopt(self, folder: JobFolder) -> bool:
        """Take on a job of an earlier controller. False if nothing that it left can be trusted."""

    def wait(self, folder: JobFolder, timeout_s: float | None = None) -> Exit | None: ...


class LocalExecutor:
    def __init__(self, cgroup_parent: Path | None) -> None:
        self.cgroup_parent = cgroup_parent
        self._lock = threading.Lock()
        self._news: defaultdict[bytes, threading.Event] = defaultdict(threading.Event)
        self._launches: Counter[bytes] = Counter()
        self._start_launcher()

    def launch(self, folder: JobFolder) -> None:
        """Harmless to repeat: a job is claimed by one warden, once."""
        with self._lock, suppress(BrokenPipeError):
            if self._launcher.poll() is not None:
                self._start_launcher()
            assert self._launcher.stdin
            self._launches[_line(folder)] += 1
            self._launcher.stdin.write(_line(folder))

    def adopt(self, folder: JobFolder) -> bool:
        if may_be_torn(folder):
            return False
        bury_if_lost(folder)
        return True

    def wait(self, folder: JobFolder, timeout_s: float | None = None) -> Exit | None:
        """How the job ended, once all of its processes have. None on other news of it, or after a while."""
        line = _line(folder)
        # A warden of an earlier controller cannot tell this one of anything.
        alerts = line in self._launches and folder.start.exists()
        if self._news[line].wait(timeout_s or (_ALERTED_POLL_S if alerts else _POLL_S)):
            self._news[line].clear()
        if ending := read_record(folder.exit, Exit):
            return ending
        if not folder.start.exists() and self._launches[line] < _MOST_LAUNCHES:
            self.launch(folder)  # the launcher may have died with the request unread
            return None
        return bury_if_lost(folder)

    def close(self) -> None:
        assert self._launcher.stdin
        self._launcher.stdin.close()
        self._launcher.wait()

    def _start_launcher(self) -> None:
        self._launcher = subprocess.Popen(
            [sys.executable, "-P", "-m", "jevctl.supervisor.launcher"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a warden must not keep the user's pipe or terminal open
            start_new_session=True,
        )
        threading.Thread(target=self._listen, args=[self._launcher.stdout], daemon=True).start()

    def _listen(self, pipe: IO[bytes]) -> None:
        with open(pipe.fileno(), "rb", closefd=False) as lines, pipe:
            for line in lines:
                self._news[line].set()


def may_be_torn(folder: JobFolder) -> bool:
    """Whether the job's host went down, or away, with the job's files perhaps only in its memory."""
    if not folder.start.exists() or folder.synced.exists():
        return False
    start = read_record(folder.start, Start)
    return start is None or start.boot_id != boot_id()


def bury_if_lost(folder: JobFolder) -> Exit | None:
    """If no warden holds the job, kill what is left of it, and see that none ever starts it."""
    with folder.claim() as wardenless:
        if wardenless and read_record(folder.exit, Exit) is None:
            if start := read_record(folder.start, Start):
                if start.cgroup:
                    Cgroup(Path(start.cgroup)).kill()
                kill_marked(str(folder.path))
                if start.cgroup:
                    Cgroup(Path(start.cgroup)).remove()
                remove_folder(start.temporary_folder)
            write_record(folder.exit, Exit(None, lost="its warden died"))
    return read_record(folder.exit, Exit)


def _line(folder: JobFolder) -> bytes:
    return msgspec.json.encode(str(folder.path)) + b"\n"
