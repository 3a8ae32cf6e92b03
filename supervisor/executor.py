"""Starting wardens on this host, and learning how their jobs ended."""

import subprocess
import sys
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from typing import IO

import msgspec

from jevctl.supervisor.clock import boot_id
from jevctl.supervisor.folder import JobFolder, read_record, remove_folder, write_record
from jevctl.supervisor.processes import kill_marked
from jevctl.supervisor.records import Exit, Start

_MOST_LAUNCHES = 100


class LocalExecutor:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._done: defaultdict[bytes, threading.Event] = defaultdict(threading.Event)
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

    def wait(self, folder: JobFolder, timeout_s: float) -> Exit | None:
        """How the job ended, once all of its processes have; None if it is still on after `timeout_s`."""
        line = _line(folder)
        self._done[line].wait(timeout_s)
        self._done.pop(line, None)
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
                self._done[line].set()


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
                kill_marked(str(folder.path))
                remove_folder(start.temporary_folder)
            write_record(folder.exit, Exit(None, lost=True))
    return read_record(folder.exit, Exit)


def _line(folder: JobFolder) -> bytes:
    return msgspec.json.encode(str(folder.path)) + b"\n"
