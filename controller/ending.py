"""How a person ends a ring: by a signal, or by a file that `seal` leaves for the controller."""

import getpass
import os
import signal
from typing import NamedTuple

from jevctl.controller.core.events import Haste
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.folder import read_record, write_record


class EndRequest(NamedTuple):
    haste: Haste
    by: str
    user: str


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return str(os.getuid())


def request_end(workspace: Workspace, ring: str, now: bool) -> None:
    request = EndRequest("now", "seal --now", current_user()) if now else EndRequest("orderly", "seal", current_user())
    workspace.ring_folder(ring).mkdir(exist_ok=True)
    if now or not workspace.end_request_file(ring).exists():
        write_record(workspace.end_request_file(ring), request)


class EndRequests:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._signalled: list[EndRequest] = []

    def listen_for_signals(self) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a closed terminal ends nothing
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
            request = EndRequest("now", number.name, current_user())
            signal.signal(number, lambda *_, request=request: self._signalled.append(request))

    def of(self, ring: str) -> list[EndRequest]:
        written = read_record(self._workspace.end_request_file(ring), EndRequest)
        return self._signalled[:1] + ([written] if written else [])
