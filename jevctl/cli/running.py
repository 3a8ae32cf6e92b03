"""`jevctl start`, `continue` and `recover`."""

import gc
import sys
import time
from contextlib import suppress
from datetime import datetime, timedelta
from datetime import time as time_of_day

import click

from jevctl.cli.detach import fork_detached
from jevctl.cli.options import json_option
from jevctl.cli.status import print_status
from jevctl.cli.terminal import tell
from jevctl.cli.watch import Watcher
from jevctl.controller.cluster import rehearsed, require_slurm_to_accept
from jevctl.controller.core.standing import succeeded
from jevctl.controller.core.state import Ring
from jevctl.controller.draft import Request, read_source
from jevctl.controller.history import History
from jevctl.controller.rings import control
from jevctl.controller.snapshot_file import file_called
from jevctl.controller.status import status_of
from jevctl.controller.workspace import Workspace, find_workspace
from jevctl.errors import UsageError

_detach = click.option("--detach", is_flag=True, help="Return once the ring is locked, and leave it running.")
_until = click.option("--until", metavar="TIME", help="An earlier stop: 07:30, or 2027-03-01T07:30+01:00.")
_rings = click.option(
    "--rings",
    metavar="N",
    type=click.IntRange(1),
    default=1,
    help="Run up to N rings, while work is carried over or an engineer can go on.",
)
_sbatch = click.option("--sbatch", metavar="OPTIONS", help="Run each ring in a Slurm allocation, with these options.")
_restart = click.option(
    "--restart", metavar="NODE[@STEP]", multiple=True, help="Train NODE anew, or from its checkpoint at STEP."
)


@click.command()
@click.option("--lock", is_flag=True, help="Lock the ring, and run it to its seal.")
@_detach
@_until
@_rings
@_restart
@_sbatch
@json_option
def start_command(
    lock: bool, detach: bool, until: str | None, rings: int, restart: tuple[str, ...], sbatch: str | None, json: bool
) -> None:
    """Show what would be locked; with --lock, run a first ring."""
    _run(Request(None, restart, (), _unix_s(until) if until else None, rings), not lock, detach, sbatch, json)


@click.command()
@click.option(
    "--from", "snapshot", metavar="SNAPSHOT", required=True, help="A hash or prefix, a ring, last, or a file."
)
@click.option("--dry-run", is_flag=True, help="Only show what would be locked.")
@_detach
@_until
@_rings
@_restart
@_sbatch
@click.option(
    "--accept-change",
    metavar="NODE",
    multiple=True,
    help="Resume NODE although its code, command, params or environment changed.",
)
@json_option
def continue_command(
    snapshot: str,
    dry_run: bool,
    detach: bool,
    until: str | None,
    rings: int,
    restart: tuple[str, ...],
    sbatch: str | None,
    accept_change: tuple[str, ...],
    json: bool,
) -> None:
    """Lock today's project as a new ring, from a verified snapshot."""
    request = Request(snapshot, restart, accept_change, _unix_s(until) if until else None, rings)
    _run(request, dry_run, detach, sbatch, json)


@click.command()
@json_option
def recover_command(json: bool) -> None:
    """Take over a crashed ring, and run it to its seal."""
    workspace = find_workspace()
    History(workspace).span()
    _conclude(workspace, take_over(workspace, abort=False), json)


def take_over(workspace: Workspace, abort: bool) -> Ring:
    with control(workspace, Watcher(workspace)) as controller:
        return controller.take_over(abort)


def _run(request: Request, dry_run: bool, detach: bool, sbatch: str | None, json: bool) -> None:
    source = read_source()
    file_called(request.snapshot)  # a bad file is refused before a workspace is made
    require_slurm_to_accept(source.config)
    if dry_run:
        from jevctl.cli.preview import show_preview

        show_preview(source if sbatch is None else rehearsed(source, sbatch), request, json)
        if sbatch is not None:
            tell("The allocation will set the GPUs and the default `slots`, and its time limit may bring stop forward.")
        return
    if sbatch is not None:
        from jevctl.cli.sbatch import submit_ring

        submit_ring(source, request, sbatch, json)
        return
    watcher = Watcher(source.workspace, fork_detached(source.workspace, json) if detach else None)
    with control(source.workspace, watcher) as controller:
        ring = controller.run(source, request)
    _conclude(source.workspace, ring, json)


def _conclude(workspace: Workspace, ring: Ring, json: bool) -> None:
    with suppress(OSError):  # the terminal may be long gone
        print_status(status_of(workspace, ring, controlled=True), json)
    gc.freeze()  # or the exit would have the collector go through the whole ring
    sys.exit(0 if succeeded(ring) else 1)


def _unix_s(text: str) -> float:
    """A bare time of day is its next occurrence. Without an offset, times are local."""
    try:
        if len(text.partition(":")[0]) <= 2 and ":" in text:
            clock = time_of_day.fromisoformat(text if text[2] == ":" else f"0{text}")
            moment = datetime.combine(datetime.now(clock.tzinfo), clock)
            moment += timedelta(days=moment.timestamp() <= time.time())
        else:
            moment = datetime.fromisoformat(text)
    except (ValueError, IndexError):
        raise UsageError(f"--until: {text!r} is not a time", "Write 07:30, or 2027-03-01T07:30+01:00.") from None
    if moment.timestamp() <= time.time():
        raise UsageError(f"--until: {text} has passed", "Give a time in the future.")
    return moment.timestamp()
