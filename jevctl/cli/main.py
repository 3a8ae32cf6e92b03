"""The `jevctl` program, and the one place where errors are shown."""

import sys

import typer

from jevctl.cli import jev
from jevctl.cli.terminal import tell
from jevctl.errors import JevctlError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(jev.app, name="jev")


def main() -> None:
    try:
        app(prog_name="jevctl")
    except JevctlError as error:
        tell(f"error: {error.cause}\n{error.hint}".rstrip())
        sys.exit(error.exit_code)
