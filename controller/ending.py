"""How a person ends a ring: by a signal, or by a file that `seal` leaves for the controller."""

import getpass
import os
import signal
from typing import NamedTuple

from jevctl.controller.core.events import Haste
from jevctl.controller.ownership import Owner
from jevctl.controller.workspace import Workspace
from jevctl.supervisor.folder import read_record, write_record


class EndRequest(NamedTuple):
    haste: Haste
    by: str
    user: str


class _Letter(NamedTuple):
    to: str  # a controller rather than a ring, so that it also reaches one that is still hashing, or between two rings
    request: EndRequest


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return str(os.getuid())


def request_end(workspace: Workspace, owner: Owner, now: bool) -> None:
    request = EndRequest("now", "seal --now", current_user()) if now else EndRequest("orderly", "seal", current_user())
    earlier = _request_to(workspace, owner)
    if earlier is None or (now and earlier.haste != "now"):
        write_record(workspace.end_request_file, _Letter(owner.identity, request))


def _request_to(workspace: Workspace, owner: Owner) -> EndRequest | None:
    written = read_record(workspace.end_request_file, _Letter)
    return written.request if written and written.to == owner.identity else None


class EndRequests:
    def __init__(self, workspace: Workspace, owner: Owner) -> None:
        self._workspace, self._owner = workspace, owner
        self._signalled: list[EndRequest] = []

    def listen_for_signals(self) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a closed terminal ends nothing
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
            request = EndRequest("now", number.name, current_user())
            signal.signal(number, lambda *_, request=request: self._signalled.append(request))

    def received(self) -> list[EndRequest]:
        written = _request_to(self._workspace, self._owner)
        return self._signalled[:1] + ([written] if written else [])
