"""`jevctl score`."""

from pathlib import Path

import click

from jevctl import job
from jevctl.cli.options import PATH
from jevctl.cli.terminal import show_json
from jevctl.errors import JevctlError


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--view", help="A search view.", show_default="the job's own, or the first")
@click.option("--id", metavar="KEY", help="A call that repeats this key gets the first one's answer, free.")
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def score_command(folder: Path, view: str | None, id: str | None) -> None:
    """In a train or engineer job: score predictions, for one unit of quota."""
    try:
        show_json(job.score(folder, view, id))
    except job.ScoreError as refusal:
        error = JevctlError(str(refusal))
        error.exit_code = refusal.exit_code
        raise error from refusal
