"""The `jevctl` program, and the one place where errors are shown.

Commands import what they need only when they run, so that those which only read start quickly.
"""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from jevctl import __version__
from jevctl.cli import jev, reading, running, templates
from jevctl.cli.terminal import show, tell
from jevctl.errors import JevctlError, UsageError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for commands in (templates.app, running.app, reading.app):
    app.add_typer(commands)
app.add_typer(jev.app, name="jev")


def _print_version(asked: bool) -> None:
    if asked:
        show(f"jevctl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    folder: Annotated[Path | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Run ML trainings unattended against a deadline, and keep the record of where their weights came from."""
    if folder:
        if not folder.is_dir():
            raise UsageError(f"-C: there is no folder {folder}", "Give the project's folder.")
        sys.argv[0] = os.path.abspath(sys.argv[0])  # jobs are given this very program
        os.chdir(folder)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that is not UTF-8
    try:
        app(prog_name="jevctl")
    except JevctlError as error:
        tell(f"error: {error.cause}\n{error.hint}".rstrip())
        sys.exit(error.exit_code)
    except OSError as error:
        tell(f"error: {error}\nFix that, and try again. If a ring was running, `jevctl recover` takes it up.")
        sys.exit(1)
