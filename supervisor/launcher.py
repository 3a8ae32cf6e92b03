"""Forks a warden for each job folder named on stdin: ten times cheaper than a fresh interpreter.

Each warden names its folder on stdout when there is news, so that the controller seldom has to poll.
"""

import gc
import os
import signal
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":  # msgspec does without it, and it would add 1.4 MiB to each warden
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]

import msgspec

from jevctl.supervisor.confine import landlock_abi
from jevctl.supervisor.folder import JobFolder
from jevctl.supervisor.warden import guard


def serve() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps the wardens
    tempfile.gettempdir()  # found once, for all wardens
    os.set_blocking(sys.stdout.fileno(), False)
    landlock_abi()
    gc.freeze()  # so that wardens keep sharing these pages
    for line in sys.stdin.buffer:
        if os.fork() == 0:
            try:
                os.setsid()
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                _be_warden(line)
            finally:
                os._exit(0)


def _be_warden(line: bytes) -> None:
    def alert() -> bool:
        """Whether a controller listens."""
        try:
            os.write(sys.stdout.fileno(), line)
        except BlockingIOError:  # it is busy, and will poll
            pass
        except BrokenPipeError:
            return False
        return True

    folder = JobFolder(Path(msgspec.json.decode(line)))
    guard(folder, alert)
    if not alert() and folder.exit.exists():
        os.sync()  # what the job wrote may have to outlast a reboot before it is stored
        folder.synced.touch()


if __name__ == "__main__":
    serve()
