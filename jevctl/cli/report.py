"""`jevctl report`."""

from pathlib import Path

import click

from jevctl.cli.options import PATH, history_option, json_option
from jevctl.cli.terminal import show, show_json
from jevctl.cli.wording import counted
from jevctl.controller.workspace import find_workspace
from jevctl.report.chronicle import read_chronicle
from jevctl.report.files import warn_if_code


@click.command()
@click.option("--out", required=True, metavar="FILE", type=PATH, help="The page. An earlier report is replaced.")
@history_option
@json_option
def report_command(out: Path, ring: str | None, json: bool) -> None:
    """Write one self-contained page to hand over."""
    chronicle = read_chronicle(find_workspace(), ring)
    from jevctl.report.page import write_page  # slow to import

    write_page(chronicle, out)
    warn_if_code(chronicle.workspace, out)
    rings, nodes = list(chronicle.statuses), len(chronicle.lineages)
    if json:
        show_json({"out": str(out.resolve()), "rings": rings, "nodes": nodes})
    else:
        show(f"Wrote {out}: {counted(nodes, 'node')} in {', '.join(rings)}.")
