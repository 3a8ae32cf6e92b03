"""`jevctl verify` and `jevctl get`."""

import sys
from pathlib import Path

import click

from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json
from jevctl.cli.wording import counted
from jevctl.controller.audit import audit
from jevctl.controller.retrieval import retrieve
from jevctl.controller.workspace import find_workspace
from jevctl.errors import IntegrityError, some


@click.command()
@click.argument("snapshot", required=False)
@json_option
def verify_command(snapshot: str | None, json: bool) -> None:
    """Check the hash chain, the seals and every stored byte.

    With SNAPSHOT, only the bytes of that ring and of those that it was continued from.
    """
    found = audit(find_workspace(), snapshot)
    if json:
        show_json(found)
    elif found.ok:
        counts = counted(found.events, "event"), counted(found.rings, "ring"), counted(found.objects, "object")
        show(f"Nothing is damaged in {', '.join(counts)}.")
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


@click.command()
@click.argument("hash")
@click.argument("folder", metavar="DIR", type=PATH)
@json_option
def get_command(hash: str, folder: Path, json: bool) -> None:
    """Write stored weights, a checkpoint or code into a new folder.

    Every byte is verified. The beginning of HASH is enough.
    """
    tree = retrieve(find_workspace(), hash, folder)
    if json:
        show_json({"tree": tree, "folder": str(folder.resolve())})
    else:
        show(f"Wrote {tree} to {folder}.")
