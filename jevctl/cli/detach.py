"""`--detach`: the controller goes on in a session of its own, once its ring is locked."""

import os
import signal
import sys
from collections.abc import Callable

from jevctl.cli.status import print_status
from jevctl.controller.status import read_status
from jevctl.controller.workspace import Workspace


def fork_detached(workspace: Workspace, json: bool) -> Callable[[], None]:
    """Returns only in the controller, with the call that lets go of the terminal.

    Until that call the user's process waits, so that a refusal reaches them with its message and exit code.
    """
    listening, speaking = os.pipe()
    if controller := os.fork():
        os.close(speaking)
        signal.signal(signal.SIGINT, lambda *_: os.kill(controller, signal.SIGINT))
        if not os.read(listening, 1):
            sys.exit(abs(os.waitstatus_to_exitcode(os.waitpid(controller, 0)[1])))
        print_status(read_status(workspace), json)
        sys.exit(0)
    os.close(listening)
    os.setsid()

    def let_go() -> None:
        sys.stderr.flush()
        with open(os.devnull) as nothing, workspace.controller_log.open("a") as log:
            for stream, file in enumerate((nothing, log, log)):
                os.dup2(file.fileno(), stream)
        os.write(speaking, b"!")

    return let_go
