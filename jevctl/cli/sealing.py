"""`jevctl seal`."""

import time
from contextlib import suppress

import click

from jevctl.cli.options import json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.controller.ending import request_end
from jevctl.controller.ownership import has_controller, remote_owner
from jevctl.controller.status import read_status
from jevctl.controller.workspace import find_workspace
from jevctl.errors import RefusedError

_POLL_S = 0.05


@click.command()
@click.option("--now", is_flag=True, help="Give jobs at most 20 s to wrap up.")
@json_option
def seal_command(now: bool, json: bool) -> None:
    """End the latest ring, and print its snapshot."""
    workspace = find_workspace()
    status = read_status(workspace)
    if has_controller(workspace):
        request_end(workspace, status.ring, now)  # also between two rings of --rings, so that no other follows
        if status.snapshot is None:
            owner = remote_owner(workspace)
            tell(f"Waiting for the controller{f' on {owner.host}' if owner else ''} to seal {status.ring}.")
    while status.snapshot is None:
        if status.state == "crashed":
            from jevctl.cli.running import take_over

            with suppress(RefusedError):  # another `seal` came first
                take_over(workspace, abort=True)
        else:
            time.sleep(_POLL_S)
        status = read_status(workspace, status.ring)
    # Let the controller leave, so that `seal && continue` does not find it in the way.
    while has_controller(workspace) and not remote_owner(workspace) and read_status(workspace).ring == status.ring:
        time.sleep(_POLL_S)
    if json:
        show_json({"ring": status.ring, "snapshot": status.snapshot})
    else:
        show(status.snapshot)
