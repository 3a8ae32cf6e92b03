"""`jevctl cover study`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from jevctl import job, places
from jevctl.cli.cover.shared import (
    Models,
    format_option,
    judge_option,
    load_records,
    load_rules,
    panel_option,
    with_models,
    with_settings,
)
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json

if TYPE_CHECKING:
    from jevctl.cover import Settings


@click.command()
@click.argument("rules", type=PATH)
@click.option("--records", type=PATH, help="Records, to study the gates as well as the labels.")
@format_option
@panel_option
@judge_option
@click.option("--seed", type=int, help="Of the split into halves.", show_default="the ring's, or 0")
@click.option("--out", type=PATH, help="A new or empty folder for the report and every call.")
@with_settings
@with_models
@json_option
def study(
    rules: Path,
    records: Path | None,
    kind: str | None,
    panel: Sequence[str],
    judge: str | None,
    seed: int | None,
    out: Path | None,
    settings: "Settings",
    models: Models,
    json: bool,
) -> None:
    """Measure how well a panel, and each gate, tells labelled predicates apart."""
    from jevctl.cover.study import running

    written = load_rules(rules)
    found = load_records(records, written, kind) if records else []
    out = places.new_folder(out, "--out") if out or job.in_ring() else None
    report = running.study(
        written,
        found,
        models.connect(panel),
        models.one(judge),
        settings=settings,
        asker=models.asker,
        seed=job.seed() if seed is None else seed,
    )
    if out:
        models.asker.save(out)
        (out / "study.json").write_bytes(msgspec.json.encode(report))
    models.report()
    show_json(report) if json else show("\n".join(_outline(report)))


def _outline(report: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in report.items():
        if isinstance(value, Mapping):
            yield f"{indent}{name}"
            yield from _outline(value, f"{indent}  ")
        else:
            shown = f"{value:.2f}" if isinstance(value, float) else value
            yield f"{indent}{name}: {'undefined' if value is None else shown}"
