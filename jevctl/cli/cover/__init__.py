"""`jevctl cover`: rules that code enforces. The extra's libraries are imported only once a command runs."""

import click

from jevctl.cli.cover.compiling import compile_rules, decompose, explain
from jevctl.cli.cover.enforcing import enforce, hook, records, review
from jevctl.cli.cover.studying import study
from jevctl.errors import require_extra

_EXTRA = ("cel_expr_python", "holidays", "jmespath", "snowballstemmer", "tomli_w")


@click.group(commands=[decompose, compile_rules, explain, records, enforce, hook, review, study])
def cover_command() -> None:
    """Let code enforce the rules that it reads right, and a judge the rest."""
    require_extra("cover", *_EXTRA)
