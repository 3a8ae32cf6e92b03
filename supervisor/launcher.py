"""Forks a warden for each job folder named on stdin: ten times cheaper than a fresh interpreter.

Each warden names its folder on stdout when it is done, which spares the controller a wait for its next poll.
"""

import gc
import os
import signal
import sys
import tempfile
from pathlib import Path

import msgspec

from jevctl.supervisor.folder import JobFolder
from jevctl.supervisor.warden import guard


def serve() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps the wardens
    tempfile.gettempdir()  # found once, for all wardens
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
    folder = JobFolder(Path(msgspec.json.decode(line)))
    guard(folder)
    try:
        os.write(sys.stdout.fileno(), line)
    except BrokenPipeError:
        # The controller is gone, so what the job wrote may have to outlast a reboot before it is stored.
        if folder.exit.exists():
            os.sync()
            folder.synced.touch()


if __name__ == "__main__":
    serve()
