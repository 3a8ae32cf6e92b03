"""What several `jev` commands share."""

import time
from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click
import msgspec

from jevctl import job, places
from jevctl.cli.options import PATH
from jevctl.cli.terminal import show, show_json, tell
from jevctl.errors import UsageError
from jevctl.jev import runtime
from jevctl.jev.arena import open_arena
from jevctl.jev.guard import Guard
from jevctl.jev.resumable import Tick
from jevctl.llm.budget import Budget
from jevctl.llm.connect import connect

Command = Callable[..., None]

file_argument = click.argument("file", type=PATH)
model_option = click.option(
    "--model",
    metavar="NAME_OR_FOLDER",
    help="A trained model, an encoder or a causal LM: a folder, a Hugging Face name, an asset or a needed node.",
    show_default="all-MiniLM-L6-v2, untrained",
)
trained_option = click.option(
    "--model", metavar="FOLDER", required=True, help="A trained model: a folder, an asset or a needed node."
)
base_option = click.option("--base", metavar="NAME_OR_FOLDER", help="The base of a trained --model, if it has moved.")
seed_option = click.option("--seed", type=int, help="Seed of every random choice.", show_default="the ring's, or 0")
share_type = click.FloatRange(0, 1, min_open=True, max_open=True)
rules_option = click.option("--rules", type=PATH, help="A rulebook from `jevctl cover compile`, which calls must obey.")
judge_option = click.option(
    "--judge", metavar="SPEC", help="The model that answers its escalations; without one they block."
)


def open_guard(
    rules: Path | None, judge: str | None, budget: Budget | None = None, cache: Path | None = None
) -> Guard | None:
    if not rules:
        if judge:
            raise UsageError("--judge does nothing without a rulebook", "Add --rules DIR.")
        return None
    runtime.require_extra("cel_expr_python")

    from jevctl.cover.guard import RulebookGuard

    return RulebookGuard.load(places.input_file(rules), connect(judge, budget=budget, cache=cache) if judge else None)


_ARENA_OPTIONS = (
    click.argument("source"),
    click.option(
        "--llm", metavar="SPEC", help="The large model, like openai:MODEL.", show_default="the gym's stand-in"
    ),
    click.option("--fast", metavar="SPEC", help="A cheaper model, for the point `route`."),
    click.option("--teacher", metavar="SPEC", help="A model whose probabilities are learned from."),
    click.option("--reflect", is_flag=True, help="Let the large model reflect after a failed call."),
    click.option("--max-cost", type=click.FloatRange(min=0), help="Dollars that model calls may cost."),
    click.option("--cache", type=PATH, help="A folder that keeps the replies, so that none is paid for twice."),
    rules_option,
    judge_option,
)


def with_arena(command: Command) -> Command:
    """Gives the command an `arena` for SOURCE and the options that name its models."""

    @wraps(command)
    def opened(
        source: str,
        llm: str | None,
        fast: str | None,
        teacher: str | None,
        reflect: bool,
        max_cost: float | None,
        cache: Path | None,
        rules: Path | None,
        judge: str | None,
        **others: Any,
    ) -> None:
        budget = Budget(dollars=max_cost)
        guard = open_guard(rules, judge, budget, cache)
        command(
            arena=open_arena(source, llm, fast, teacher, reflects=reflect, guard=guard, budget=budget, cache=cache),
            **others,
        )

    return reduce(lambda done, option: option(done), reversed(_ARENA_OPTIONS), opened)


def part_name(part: str, seed: int | None) -> str:
    return f"{part}-{job.seed() if seed is None else seed}"


def publish(summary: dict[str, Any], name_in_ring: str, json: bool, text: str) -> None:
    if job.in_ring():
        (job.output() / name_in_ring).write_bytes(msgspec.json.encode(summary) + b"\n")
    if json:
        show_json(summary)
    else:
        show(text)


def ticking(noun: str) -> Tick:
    now_and_then = throttled(tell)
    return lambda done, total: now_and_then(f"{noun} {done} of {total}")


def throttled(write: Callable[[str], None], every_s: float = 5.0) -> Callable[[str], None]:
    due_at = time.monotonic() + every_s

    def write_if_due(text: str) -> None:
        nonlocal due_at
        if time.monotonic() >= due_at:
            write(text)
            due_at = time.monotonic() + every_s

    return write_if_due
