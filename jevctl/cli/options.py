"""Options that several commands share."""

import os
import sys
from pathlib import Path

import click

from jevctl.errors import UsageError

PATH = click.Path(path_type=Path, readable=False)


def _enter(_context: click.Context, _option: click.Parameter, folder: Path | None) -> None:
    if folder:
        if not folder.is_dir():
            raise UsageError(f"-C: there is no folder {folder}", "Give the project's folder.")
        sys.argv[0] = os.path.abspath(sys.argv[0])  # jobs are given this very program
        os.chdir(folder)


folder_option = click.option(
    "-C", metavar="DIR", type=PATH, callback=_enter, expose_value=False, help="Run as if started in DIR."
)
json_option = click.option("--json", is_flag=True, help="Print JSON.")
history_option = click.option("--ring", metavar="RING", help="Look in this ring's history, not the latest's.")
