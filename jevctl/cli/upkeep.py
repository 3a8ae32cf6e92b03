"""`jevctl gc` and `jevctl doctor`."""

import click

from jevctl.cli.options import json_option
from jevctl.cli.terminal import show, show_json
from jevctl.cli.watch import Watcher
from jevctl.cli.wording import counted, size, text
from jevctl.controller.history import History
from jevctl.controller.host import examine
from jevctl.controller.rings import control
from jevctl.controller.workspace import find_workspace
from jevctl.errors import UsageError


@click.command()
@click.option("--keep-rings", metavar="N", type=click.IntRange(1), help="Drop checkpoints that only older rings need.")
@click.option("--weights", is_flag=True, help="With --keep-rings: their weights too, but no winner's.")
@click.option("--dry-run", is_flag=True, help="Only say what would be dropped.")
@json_option
def gc_command(keep_rings: int | None, weights: bool, dry_run: bool, json: bool) -> None:
    """Free the space that nothing needs, and record what is dropped."""
    if weights and not keep_rings:
        raise UsageError("--weights drops only those of older rings", "Add --keep-rings N.")
    workspace = find_workspace()
    History(workspace).span()
    with control(workspace, Watcher(workspace)) as controller:
        found = controller.collect(keep_rings, weights, dry_run)
    if json:
        show_json(found)
    else:
        what = f"{counted(len(found.objects), 'object')} and {counted(len(found.folders), 'job folder')}"
        dropped, were = ("Would drop", "are") if dry_run else ("Dropped", "were")
        trees = f" Among them {were} {len(found.trees):,} checkpoints or weights." if found.trees else ""
        show(f"{dropped} {what}: {size(found.bytes)}.{trees}")


@click.command()
@json_option
def doctor_command(json: bool) -> None:
    """Say what this host can and cannot measure or confine."""
    findings = examine()
    if json:
        show_json({"findings": findings})
        return
    width = max(len(finding.name) for finding in findings)
    for finding in findings:
        click.echo(
            text(("yes", "green") if finding.ok else ("no ", "yellow"), f"  {finding.name:{width}}  {finding.detail}")
        )
