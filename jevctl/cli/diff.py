"""`jevctl diff`."""

import re
from collections.abc import Iterator
from json import dumps

import click

from jevctl.cli.options import history_option, json_option
from jevctl.cli.terminal import show_json
from jevctl.cli.wording import short, text
from jevctl.controller.comparison import Comparison, compare
from jevctl.controller.differences import Difference
from jevctl.controller.workspace import find_workspace
from jevctl.errors import some

_MOST_CHANGES = 12
_MOST_PATCH_LINES = 60
_PATCH_STYLES = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("a")
@click.argument("b")
@history_option
@click.option("--full", is_flag=True, help="List every changed file and line.")
@json_option
def diff_command(a: str, b: str, ring: str | None, full: bool, json: bool) -> None:
    """Say why two nodes, weights or rings differ.

    Each of A and B is a ring, NODE, NODE@RING, a hash, or a folder of weights.
    """
    comparison = compare(find_workspace(), a, b, ring)
    if json:
        show_json(comparison)
    else:
        click.echo("\n".join(_lines(comparison, full)))


def _lines(comparison: Comparison, full: bool) -> Iterator[str]:
    yield text((comparison.a, "bold"), " → ", (comparison.b, "bold"))
    yield text(comparison.summary)
    for heading, found in (
        ("what went in", comparison.causes),
        ("how it was run", comparison.circumstances),
        ("what came out", comparison.outcomes),
    ):
        if found:
            yield "\n" + text((heading, "bold"))
        for each in found:
            nodes = ", ".join(each.nodes) if full else some(each.nodes)
            what = nodes if each.what == "nodes" else f"{each.what} of {nodes}" if nodes else each.what
            yield text(f"  {what}: ", (_value(each.a), "red"), " → ", (_value(each.b), "green"))
            yield from (f"    {line}" for line in _details(each, full))


def _details(found: Difference, full: bool) -> Iterator[str]:
    changes = [text((f"{how:<8}", "dim"), name) for name, how in found.changes.items()]
    patch = [text((line, _PATCH_STYLES.get(line[:1], "dim"))) for line in found.patch.splitlines()]
    for lines, most in (changes, _MOST_CHANGES), (patch, _MOST_PATCH_LINES):
        yield from lines if full else lines[:most]
        if lines[most:] and not full:
            yield f"… and {len(lines) - most:,} more lines, which --full shows"


def _value(value: object) -> str:
    if value is None or (isinstance(value, str) and re.fullmatch("[0-9a-f]{64}", value)):
        return short(value)
    return dumps(value, ensure_ascii=False)
