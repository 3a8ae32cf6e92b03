"""What several `cover` commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jevctl import job, places
from jevctl.cli.options import PATH
from jevctl.cli.terminal import tell
from jevctl.llm.chat import ChatModel

if TYPE_CHECKING:
    from jevctl.cover import Rules
    from jevctl.cover.values import Record

Command = Callable[..., None]

MECHANISMS = ("typed-slots", "faithfulness", "splitting", "agreement")
_SHARE = click.FloatRange(0, 1)

panel_option = click.option(
    "--model",
    "panel",
    metavar="SPEC",
    multiple=True,
    envvar="JEVCTL_COVER_MODELS",
    show_envvar=True,
    help="A model of the panel, such as openai:NAME. Repeat it for each.",
)
judge_option = click.option(
    "--judge", metavar="SPEC", envvar="JEVCTL_COVER_JUDGE", show_envvar=True, help="The model that answers escalations."
)
format_option = click.option(
    "--format",
    "kind",
    type=click.Choice(["fields", "transcripts", "events"]),
    show_default="as the file looks",
    help="What the records are.",
)


class Models:
    """The models of one command, under one budget."""

    def __init__(
        self, no_models: bool, max_calls: int | None, max_cost: float | None, cache: Path | None, workers: int
    ) -> None:
        from jevctl.cover import Asker
        from jevctl.llm.budget import Budget

        self.asker = Asker(workers)
        self._off, self._budget, self._cache = no_models, Budget(calls=max_calls, dollars=max_cost), cache

    def connect(self, specs: Sequence[str]) -> list[ChatModel]:
        from jevctl.llm.connect import connect

        return [] if self._off else [connect(spec, budget=self._budget, cache=self._cache) for spec in specs]

    def one(self, spec: str | None) -> ChatModel | None:
        return next(iter(self.connect([spec] if spec else [])), None)

    def record(self) -> None:
        """In the ring's lineage."""
        if exchanges := self.asker.exchanges:
            # Not as `model` and `cost`, which each call has reported already, and the ring adds up.
            models = ", ".join(sorted({each.model for each in exchanges}))
            job.report(models=models, calls=len(exchanges), total_cost=self.asker.cost)

    def report(self) -> None:
        self.record()
        exchanges = self.asker.exchanges
        if errors := [each.error for each in exchanges if each.error]:
            tell(f"warning: {len(errors)} of {len(exchanges)} model calls gave no answer; the first: {errors[0]}")


def with_models(command: Command) -> Command:
    @click.option("--no-models", is_flag=True, help="Call no model, whichever are named.")
    @click.option("--max-calls", type=int, help="The most model calls to pay for.")
    @click.option("--max-cost", type=float, metavar="DOLLARS", help="The most to spend on them.")
    @click.option("--cache", type=PATH, help="A folder of replies, so that a second run pays for none twice.")
    @click.option("--workers", type=click.IntRange(1), default=8, show_default=True, help="Model calls at once.")
    @wraps(command)
    def run(
        no_models: bool, max_calls: int | None, max_cost: float | None, cache: Path | None, workers: int, **rest: Any
    ) -> None:
        command(models=Models(no_models, max_calls, max_cost, cache, workers), **rest)

    return run


def with_settings(command: Command) -> Command:
    @click.option(
        "--grounding", type=_SHARE, default=1.0, show_default=True, help="G1: the least share of samples read."
    )
    @click.option("--invariance", type=_SHARE, default=1.0, show_default=True, help="G3: the least share unchanged.")
    @click.option("--strict", is_flag=True, help="Presume no word of a text to describe the records.")
    @click.option("--without", type=click.Choice(MECHANISMS), multiple=True, help="Turn off an addition to the paper.")
    @click.option("--paper", is_flag=True, help="Turn off all of them. Wrong checks will then be admitted.")
    @wraps(command)
    def run(
        grounding: float, invariance: float, strict: bool, without: Sequence[str], paper: bool, **rest: Any
    ) -> None:
        from jevctl.cover import Settings

        kept = {name.replace("-", "_"): not (paper or name in without or job.ablated(name)) for name in MECHANISMS}
        command(settings=Settings(grounding, invariance, strict=strict, **kept), **rest)

    return run


def load_rules(path: Path) -> "Rules":
    """From a rules file, or from the rulebook that was compiled from one."""
    from jevctl.cover import Rulebook, read_rules

    found = places.input_file(path)
    return Rulebook.load(found).rules if found.is_dir() else read_rules(found)


def load_records(path: Path, rules: "Rules", kind: str | None) -> "list[Record]":
    from jevctl.cover import read_records

    return read_records(places.input_file(path), rules.fields, kind)
