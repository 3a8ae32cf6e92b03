"""`jevctl engineer` and `jevctl try`: what runs inside an engineer job."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from jevctl import job
from jevctl.cli.terminal import show_json, tell
from jevctl.errors import JevctlError, UsageError


@click.command()
@click.option("--view", help="A search view.", show_default="the first")
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def try_command(view: str | None) -> None:
    """In an engineer job: train the node as it stands, and predict."""
    tried = job.try_node(view)
    show_json(tried)
    if "error" in tried:
        tell(f"error: {tried['error']}")
        sys.exit(tried["exit_code"])


@click.group()
def engineer_command() -> None:
    """Engineers for the `command` of [engineer]."""


@engineer_command.command()
@click.option("--edits", type=click.IntRange(1), default=2, show_default=True, help="How many changes to make.")
@click.option("--fixed", metavar="PARAM", multiple=True, help="A param to leave alone.")
def mutate(edits: int, fixed: tuple[str, ...]) -> None:
    """Change params, and lines that end in `# one of: A | B`, at random. It needs no model."""
    from jevctl.engineers.mutate import mutate

    _brief()
    mutate(Path(), edits, fixed)


@engineer_command.command()
@click.argument("spec")
@click.option("--turns", type=click.IntRange(1), default=60, show_default=True, help="The most calls of the model.")
@click.option("--max-cost", type=float, metavar="DOLLARS", help="The most to spend on one node in one ring.")
def chat(spec: str, turns: int, max_cost: float | None) -> None:
    """Let the model SPEC, such as openai:NAME, edit the node."""
    from jevctl.engineers.chat import engineer
    from jevctl.engineers.tools import Workbench
    from jevctl.llm.budget import Budget
    from jevctl.llm.connect import connect
    from jevctl.llm.spec import parse_spec

    brief = _brief()
    with _hopeless_if_misused():
        engineer(connect(spec, budget=Budget(dollars=max_cost)), brief, Workbench(parse_spec(spec).secret()), turns)


@engineer_command.command(context_settings={"allow_interspersed_args": False})
@click.option("--price", metavar="INPUT/OUTPUT[/CACHED]", help="Dollars for a million tokens, to count as it works.")
@click.argument("command", nargs=-1, required=True)
def relay(price: str | None, command: tuple[str, ...]) -> None:
    """Run Claude Code, Codex or opencode, and report its model and cost."""
    from jevctl.engineers.relay import relay

    _brief()
    with _hopeless_if_misused():
        sys.exit(relay(command, price))


def _brief() -> Path:
    if brief := job.brief():
        return brief
    raise UsageError("an engineer runs inside a ring", "Make this the `command` of [engineer]: `jevctl init search`.")


@contextmanager
def _hopeless_if_misused() -> Iterator[None]:
    """The next engineer would have the same spec and the same key."""
    try:
        yield
    except UsageError as cause:
        error = JevctlError(cause.cause, cause.hint)
        error.exit_code = job.HOPELESS_EXIT_CODE
        raise error from cause
