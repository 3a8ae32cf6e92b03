"""`jevctl cover`: rules that code enforces. The extra's libraries are imported only once a command runs."""

from importlib.util import find_spec

import click

from jevctl.cli.cover.compiling import compile_rules, decompose, explain
from jevctl.cli.cover.enforcing import enforce, hook, records
from jevctl.cli.cover.studying import study
from jevctl.errors import UsageError

_EXTRA = ("cel_expr_python", "holidays", "jmespath", "snowballstemmer", "tomli_w")


@click.group(commands=[decompose, compile_rules, explain, records, enforce, hook, study])
def cover_command() -> None:
    """Let code enforce the rules that it reads right, and a judge the rest."""
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        hint = 'Install the cover extra: in a clone of jevctl, run pip install ".[cover]"'
        raise UsageError(f"this command needs {', '.join(missing)}", hint)
