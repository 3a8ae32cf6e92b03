"""The `jevctl` program, and the one place where errors are shown."""

import gc
import io
import sys
from collections.abc import Callable
from importlib import import_module

import click

from jevctl import __version__
from jevctl.cli.options import folder_option
from jevctl.cli.terminal import tell
from jevctl.errors import JevctlError, UsageError, suggest

# A command's module is loaded only when it runs, so that those which only read start quickly.
_MODULES = {
    "init": "templates",
    "start": "running",
    "continue": "running",
    "seal": "sealing",
    "recover": "running",
    "status": "status",
    "lineage": "lineage",
    "log": "logs",
    "logs": "logs",
    "diff": "diff",
    "report": "report",
    "export": "export",
    "verify": "auditing",
    "get": "auditing",
    "gc": "upkeep",
    "doctor": "upkeep",
    "score": "score",
    "try": "engineer",
    "engineer": "engineer",
    "jev": "jev",
    "cover": "cover",
}
_PORTABLE = ("init", "jev", "cover")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _MODULES if sys.platform == "linux" or name in _PORTABLE]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            raise UsageError(f"there is no command {cmd_name}", suggest(cmd_name, _MODULES))
        if cmd_name not in self.list_commands(ctx):
            raise UsageError("rings need Linux", "Use WSL 2 or a container. `jev` and `cover` run anywhere.")
        module = import_module(f"jevctl.cli.{_MODULES[cmd_name]}")
        gc.freeze()  # spares the collector all that was imported, now and at exit
        if cmd_name not in _PORTABLE:
            gc.set_threshold(500_000, 5, 5)  # rings are large, and make little garbage that counting does not free
        gc.enable()
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return folder_option(command)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@folder_option
@click.version_option(__version__, message="jevctl %(version)s")
def jevctl() -> None:
    """Run ML trainings unattended against a deadline, and keep the record of where their weights came from."""


def main() -> None:
    gc.disable()
    run_program(lambda: jevctl(prog_name="jevctl"))


def run_program(program: Callable[[], object]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that is not UTF-8
    try:
        program()
    except JevctlError as error:
        tell(f"error: {error.cause}\n{error.hint}".rstrip())
        sys.exit(error.exit_code)
    except OSError as error:
        tell(f"error: {error}\nFix that, and try again. If a ring was running, `jevctl recover` takes it up.")
        sys.exit(1)
