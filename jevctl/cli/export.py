"""`jevctl export`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
from msgspec.structs import asdict

from jevctl.cli.options import history_option, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.cli.wording import counted, size
from jevctl.controller.workspace import Workspace, find_workspace
from jevctl.errors import UsageError, require_extra
from jevctl.report.chronicle import read_chronicle
from jevctl.report.files import warn_if_code


class Request(NamedTuple):
    workspace: Workspace
    ring: str | None
    out: str
    experiment: str | None
    with_addresses: bool


Outcome = tuple[str, dict[str, object]]  # for a person, and for --json


def _snapshot(request: Request) -> Outcome:
    from jevctl.controller.transfer import write_snapshot

    file = Path(request.out)
    written = write_snapshot(request.workspace, request.ring or "last", file, request.with_addresses)
    if rings := ", ".join(written.with_addresses):
        tell(f"warning: {file} holds the [notify] address of {rings}.")
    said = f"Wrote snapshot {written.snapshot}, with {', '.join(written.rings)}, to {file}: {size(written.bytes)}."
    return said, {"out": str(file.resolve()), **asdict(written)}


def _csv(request: Request) -> Outcome:
    from jevctl.report.table import write_table

    chronicle, file = read_chronicle(request.workspace, request.ring), Path(request.out)
    rows, rings = write_table(chronicle, file), list(chronicle.statuses)
    said = f"Wrote {counted(rows, 'row')} from {', '.join(rings)} to {file}."
    return said, {"out": str(file.resolve()), "rings": rings, "rows": rows}


def _mlflow(request: Request) -> Outcome:
    require_extra("mlflow", "mlflow")
    from jevctl.report.runs import runs_of
    from jevctl.report.tracking import send

    chronicle = read_chronicle(request.workspace, request.ring)
    experiment, rings = request.experiment or chronicle.title, list(chronicle.statuses)
    address, counts = send(runs_of(chronicle), request.out, experiment)
    runs = ", ".join(f"{count} {how}" for how, count in counts.items())
    said = f"Exported {', '.join(rings)} to the experiment {experiment} in {address}. Runs: {runs}."
    return said, {"out": address, "rings": rings, "experiment": experiment, "runs": dict(counts)}


_FORMATS: dict[str, Callable[[Request], Outcome]] = {"snapshot": _snapshot, "csv": _csv, "mlflow": _mlflow}


@click.command()
@click.option("--format", required=True, type=click.Choice(list(_FORMATS)), help="What to write.")
@click.option("--out", required=True, metavar="PLACE", help="A file. For mlflow: a tracking URI, or a local folder.")
@history_option
@click.option("--experiment", metavar="NAME", help="For mlflow. By default the project folder's name.")
@click.option("--with-addresses", is_flag=True, help="For snapshot. Write it though a lock holds a [notify] address.")
@json_option
def export_command(
    format: str, out: str, ring: str | None, experiment: str | None, with_addresses: bool, json: bool
) -> None:
    """Write a history out for another workspace or program."""
    if not out:
        raise UsageError("--out is empty", "Say where to write.")
    if experiment is not None and format != "mlflow":
        raise UsageError("--experiment is only for --format mlflow", "Leave it out.")
    if with_addresses and format != "snapshot":
        raise UsageError("--with-addresses is only for --format snapshot", "Leave it out.")
    workspace = find_workspace()
    said, facts = _FORMATS[format](Request(workspace, ring, out, experiment, with_addresses))
    warn_if_code(workspace, Path(out.removeprefix("sqlite:///")))
    if json:
        show_json({"format": format, **facts})
    else:
        show(said)
