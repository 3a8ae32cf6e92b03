"""The commands that run or end a ring."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from datetime import time as time_of_day
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jevctl.cli.terminal import JsonOption, require_linux, show, show_json, tell
from jevctl.errors import RefusedError, UsageError

if TYPE_CHECKING:
    from jevctl.controller.core.state import Ring
    from jevctl.controller.workspace import Workspace

app = typer.Typer()

Detach = Annotated[bool, typer.Option("--detach", help="Return once the ring is locked, and leave it running.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="An earlier stop: 07:30, or 2027-03-01T07:30+01:00.")]
Rings = Annotated[int, typer.Option(min=1, metavar="N", help="Go on for up to N rings while work is carried over.")]
Restart = Annotated[
    list[str] | None, typer.Option(metavar="NODE[@STEP]", help="Train NODE anew, or from its checkpoint at STEP.")
]


@app.command()
def start(
    lock: Annotated[bool, typer.Option("--lock", help="Lock the ring, and run it to its seal.")] = False,
    detach: Detach = False,
    until: Until = None,
    rings: Rings = 1,
    restart: Restart = None,
    json: JsonOption = False,
) -> None:
    """Show what would be locked. With --lock, run a new chain's first ring."""
    _run(None, not lock, detach, until, rings, restart, None, json)


@app.command("continue")
def continue_(
    snapshot: Annotated[
        str, typer.Option("--from", metavar="SNAPSHOT", help="A snapshot's hash or its beginning, a ring, or last.")
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be locked.")] = False,
    detach: Detach = False,
    until: Until = None,
    rings: Rings = 1,
    restart: Restart = None,
    accept_change: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE", help="Resume NODE although its code, command, params or environment changed."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Verify a snapshot, lock today's project as a new ring, and run it."""
    _run(snapshot, dry_run, detach, until, rings, restart, accept_change, json)


@app.command()
def seal(
    now: Annotated[bool, typer.Option("--now", help="Give jobs at most 20 s to wrap up.")] = False,
    json: JsonOption = False,
) -> None:
    """End the latest ring if it is live or crashed, and print its snapshot."""
    require_linux()
    from jevctl.controller.ending import request_end
    from jevctl.controller.ownership import has_controller, remote_owner
    from jevctl.controller.status import read_status
    from jevctl.controller.workspace import find_workspace

    workspace = find_workspace(Path())
    status = read_status(workspace)
    if has_controller(workspace):
        request_end(workspace, status.ring, now)  # also between two rings of --rings, so that no other follows
        if status.snapshot is None:
            owner = remote_owner(workspace)
            tell(f"Waiting for the controller{f' on {owner.host}' if owner else ''} to seal {status.ring}.")
    while status.snapshot is None:
        if status.state == "crashed":
            with suppress(RefusedError):  # another `seal` came first
                _take_over(workspace, abort=True)
        else:
            time.sleep(0.05)
        status = read_status(workspace, status.ring)
    # Let the controller leave, so that `seal && continue` does not find it in the way.
    while has_controller(workspace) and not remote_owner(workspace) and read_status(workspace).ring == status.ring:
        time.sleep(0.02)
    if json:
        show_json({"ring": status.ring, "snapshot": status.snapshot})
    else:
        show(status.snapshot)


@app.command()
def recover(json: JsonOption = False) -> None:
    """Take over a crashed ring, under the same lock and deadlines, and run it to its seal."""
    require_linux()
    from jevctl.controller.history import History
    from jevctl.controller.workspace import find_workspace

    workspace = find_workspace(Path())
    History(workspace).span()
    _conclude(workspace, _take_over(workspace, abort=False), json)


def _run(
    snapshot: str | None,
    dry_run: bool,
    detach: bool,
    until: str | None,
    rings: int,
    restarts: list[str] | None,
    accepts: list[str] | None,
    json: bool,
) -> None:
    require_linux()
    from jevctl.controller.draft import Request, read_source

    request = Request(snapshot, tuple(restarts or ()), tuple(accepts or ()), _unix_s(until) if until else None, rings)
    source = read_source(Path())
    if dry_run:
        from jevctl.cli.preview import show_preview

        show_preview(source, request, json)
        return
    from jevctl.cli.detach import fork_detached
    from jevctl.cli.watch import Watcher
    from jevctl.controller.rings import control

    watcher = Watcher(source.workspace, fork_detached(source.workspace, json) if detach else None)
    with control(source.workspace, watcher) as controller:
        ring = controller.run(source, request)
    _conclude(source.workspace, ring, json)


def _take_over(workspace: "Workspace", abort: bool) -> "Ring":
    from jevctl.cli.watch import Watcher
    from jevctl.controller.rings import control

    with control(workspace, Watcher(workspace)) as controller:
        return controller.take_over(abort)


def _conclude(workspace: "Workspace", ring: "Ring", json: bool) -> None:
    from jevctl.cli.views import print_status
    from jevctl.controller.core.standing import succeeded
    from jevctl.controller.status import status_of

    with suppress(OSError):  # the terminal may be long gone
        print_status(status_of(workspace, ring, controlled=True), json)
    raise typer.Exit(0 if succeeded(ring) else 1)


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
