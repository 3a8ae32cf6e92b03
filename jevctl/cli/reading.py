"""The commands that only read a workspace."""

import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from jevctl.cli.terminal import JsonOption, require_linux, show, show_json
from jevctl.errors import IntegrityError

if TYPE_CHECKING:
    from jevctl.controller.workspace import Workspace

app = typer.Typer()

HistoryOption = Annotated[str | None, typer.Option("--ring", help="Look in this ring's history, not the latest's.")]


def _workspace() -> "Workspace":
    require_linux()
    from jevctl.controller.workspace import find_workspace

    return find_workspace(Path())


@app.command()
def status(
    ring: Annotated[str | None, typer.Argument(help="By default the latest.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow the ring until it is over.")] = False,
    json: JsonOption = False,
) -> None:
    """Show a ring and its nodes."""
    workspace = _workspace()
    from jevctl.controller.status import read_status

    found = read_status(workspace, ring)
    if watch and found.state in ("searching", "finalizing"):
        from jevctl.cli.watch import follow

        found = follow(workspace, found.ring, threading.Event(), news_only=True)
    if json:
        show_json(found)
    else:
        from jevctl.cli.views import print_view, status_view

        print_view(status_view(found))


@app.command()
def lineage(node: str, ring: HistoryOption = None, json: JsonOption = False) -> None:
    """Show everything behind a node's weights."""
    workspace = _workspace()
    from jevctl.controller.lineage import read_lineage

    found = read_lineage(workspace, node, ring)
    if json:
        show_json(found)
    else:
        from jevctl.cli.lineage_view import lineage_view
        from jevctl.cli.views import print_view

        print_view(lineage_view(found))


@app.command()
def log(
    ring: Annotated[str | None, typer.Option(help="Only this ring's events.")] = None, json: JsonOption = False
) -> None:
    """List the ledger's events, as they are stored: `verify` checks them."""
    workspace = _workspace()
    from jevctl.controller.history import History

    first, end = History(workspace).span(ring)
    for record in workspace.ledger.records(first - 1, end) if ring else workspace.ledger.records():
        if json:
            show_json(record._asdict() | {"data": msgspec.Raw(record.data)})
        else:
            from jevctl.cli.log_view import event_line

            show(event_line(record))


@app.command()
def logs(
    node: str,
    ring: HistoryOption = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until its running job ends.")] = False,
    json: JsonOption = False,
) -> None:
    """Print the output of a node's jobs, oldest first."""
    workspace = _workspace()
    from jevctl.cli.log_view import print_logs

    print_logs(workspace, node, ring, follow, json)


@app.command()
def verify(
    snapshot: Annotated[str | None, typer.Argument(help="Only this snapshot and those before it.")] = None,
    json: JsonOption = False,
) -> None:
    """Re-read and check the hash chain, the seals and every stored byte."""
    workspace = _workspace()
    from jevctl.controller.audit import audit
    from jevctl.controller.drift import some

    found = audit(workspace, snapshot)
    if json:
        show_json(found)
    elif found.ok:
        show(f"Whole: {found.events:,} events, the seals of {found.rings:,} rings, and {found.objects:,} objects.")
    else:
        for fault in found.faults:
            show(fault.cause)
            if fault.object or fault.needed_for:
                show(f"  needed for: {some(fault.needed_for) or 'nothing'}\n  nodes: {some(fault.nodes) or 'none'}")
    if not found.ok:
        sys.stdout.flush()
        more = f", and {len(found.faults) - 1} more" if found.faults[1:] else ""
        hint = "Restore it from a backup. Past damaged weights or checkpoints, `continue` takes --restart NODE."
        raise IntegrityError(f"{found.faults[0].cause}{more}", hint)


@app.command()
def get(
    hash: Annotated[str, typer.Argument(help="A tree's hash, or its beginning.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    json: JsonOption = False,
) -> None:
    """Write stored weights, a checkpoint or code, verified, into a new folder."""
    workspace = _workspace()
    from jevctl.controller.retrieval import retrieve

    tree = retrieve(workspace, hash, folder)
    if json:
        show_json({"tree": tree, "folder": str(folder.resolve())})
    else:
        show(f"Wrote {tree} to {folder}.")
