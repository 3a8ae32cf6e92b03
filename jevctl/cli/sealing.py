"""`jevctl seal`."""

import time
from contextlib import suppress

import click

from jevctl.cli.options import json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.controller.allocations import withdraw
from jevctl.controller.ending import request_end
from jevctl.controller.ownership import has_controller, living_owner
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
    told = False
    while True:
        # Until the controller has left, so that `seal && continue` does not find it in the way.
        while has_controller(workspace):
            if owner := living_owner(workspace):
                request_end(workspace, owner, now)
                if not told:
                    tell(f"Waiting for the controller on {owner.host} to seal its ring.")
                    told = True
            time.sleep(_POLL_S)
        if cancelled := withdraw(workspace):
            tell(f"Cancelled Slurm job {cancelled.id}, which was to run the next ring.")
            if not workspace.ledger.path.exists():
                if json:
                    show_json({"ring": None, "snapshot": None})
                return
        status = read_status(workspace)
        if status.snapshot:
            break
        from jevctl.cli.running import take_over

        with suppress(RefusedError):  # another `seal` came first
            take_over(workspace, abort=True)
    if json:
        show_json({"ring": status.ring, "snapshot": status.snapshot})
    else:
        show(status.snapshot)
