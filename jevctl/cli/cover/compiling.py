"""From a policy to a rulebook, and what became of each predicate."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from jevctl import job, places
from jevctl.cli.cover.shared import (
    Models,
    format_option,
    load_records,
    load_rules,
    panel_option,
    with_models,
    with_settings,
)
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.errors import UsageError, suggest
from jevctl.jsonl import read_text

if TYPE_CHECKING:
    from jevctl.cover import Settings
    from jevctl.cover.rulebook import Admission
    from jevctl.cover.values import Record


@click.command()
@click.argument("policy", type=PATH)
@click.option("--out", type=PATH, help="A new file for the rules.")
@click.option("--fields", type=PATH, help="A rules file whose fields, time zone and calendar to take over.")
@click.option("--model", metavar="SPEC", help="The model that words the predicates.", show_default="verbatim sentences")
@with_models
@json_option
def decompose(
    policy: Path, out: Path | None, fields: Path | None, model: str | None, models: Models, json: bool
) -> None:
    """Split a policy into predicates, and list the sentences that none covers."""
    from jevctl.cover import Rules, decomposing

    text = read_text(places.input_file(policy))
    if not text.strip():
        raise UsageError(f"{policy} is empty", "Give a policy in Markdown or plain text.")
    base, out = load_rules(fields) if fields else Rules(), places.new_file(out, "--out", "rules.toml")
    predicates, uncovered = decomposing.decompose(text, models.one(model), models.asker)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(msgspec.structs.replace(base, predicates=tuple(predicates)).to_toml(), encoding="utf-8")
    if job.in_ring():
        models.asker.save(job.output())
    models.report()
    if json:
        show_json({"predicates": predicates, "uncovered": [each._asdict() for each in uncovered], "path": str(out)})
        return
    show(f"{out}: {len(predicates)} predicates. Sentences that none covers: {len(uncovered)}")
    for sentence in uncovered:
        show(f"  line {sentence.line}: {sentence.text}")


@click.command("compile")
@click.argument("rules", type=PATH)
@click.option("--records", type=PATH, required=True, help="Sample records for the gates.")
@format_option
@click.option("--out", type=PATH, help="A new or empty folder for the rulebook.")
@panel_option
@click.option(
    "--reader",
    "readers",
    metavar="SPEC",
    multiple=True,
    help="A large model that must confirm each check from its text alone. Give two or more.",
)
@with_settings
@with_models
@json_option
def compile_rules(
    rules: Path,
    records: Path,
    kind: str | None,
    out: Path | None,
    panel: Sequence[str],
    readers: Sequence[str],
    settings: "Settings",
    models: Models,
    json: bool,
) -> None:
    """Route each predicate to code or to the judge."""
    from jevctl.cover.compiling import Compilation

    if readers and not settings.faithfulness:  # no error, since a ring ablates it under the same command
        tell("warning: faithfulness is off, so no reader is asked, and wrong checks will be admitted")
    written = load_rules(rules)
    samples = load_records(records, written, kind)
    compilation = Compilation(written, samples, models.connect(panel), settings, models.asker, models.connect(readers))
    out = places.new_folder(out, "--out")
    for step in job.steps(compilation.steps, save=compilation.save, load=compilation.load, every_s=10):
        compilation.take_step(step)
        models.record()
    rulebook = compilation.rulebook()
    rulebook.save(places.new_folder(out, "--out"))  # again: another run may have taken it
    models.asker.save(out)
    models.report()
    if json:
        show_json({"predicates": rulebook.predicates, "path": str(out)})
        return
    width = max(len(each.id) for each in rulebook.predicates)
    for each in rulebook.predicates:
        presumed = f"; taken to describe every record: {', '.join(each.presumed)}" if each.presumed else ""
        show(f"{each.id:<{width}}  {each.route:<5}  {f'{each.gate}: ' if each.gate else ''}{each.reason}{presumed}")


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("ids", metavar="[PREDICATE]...", nargs=-1)
@json_option
def explain(folder: Path, ids: Sequence[str], json: bool) -> None:
    """Show each predicate's route, the gate that stopped it, and a counterexample."""
    from jevctl.cover import Rulebook

    rulebook = Rulebook.load(places.input_file(folder))
    texts = {each.id: each.text for each in rulebook.rules.predicates}
    for unknown in (each for each in ids if each not in texts):
        raise UsageError(f"there is no predicate {unknown}", suggest(unknown, texts))
    chosen = [each for each in rulebook.predicates if each.id in ids or not ids]
    if json:
        show_json({"predicates": [{"text": texts[each.id]} | msgspec.to_builtins(each) for each in chosen]})
    else:
        show("\n\n".join("\n".join(_explained(each, texts[each.id])) for each in chosen))


def _explained(admission: "Admission", text: str) -> Iterator[str]:
    rows = {
        "text": text,
        "route": admission.route,
        "stopped at": admission.gate,
        "reason": admission.reason,
        "counterexample": _as_json(admission.counterexample),
        "when": admission.when,
        "check": admission.check,
        "slots": "; ".join(f"{slot.name}: {slot.question}" for slot in admission.slots),
        "text reads as": admission.possibly,
        "presumed": ", ".join(admission.presumed),
        "votes": ", ".join(f"{model}: {label or 'missing'}" for model, label in admission.votes.items()),
    }
    yield admission.id
    yield from (f"  {name:<15} {value}" for name, value in rows.items() if value)
    for each in admission.readers or ():
        wrote = f"wrote `{each.check}`" if each.check else ""
        left = [f'left "{words}" to the judge' for words in each.unread if each.check]
        said = filter(None, [wrote, *left, each.dissent or "it agrees", _as_json(each.counterexample)])
        yield f"  {'reader':<15} {each.model}: {'; '.join(said)}"


def _as_json(record: "Record | None") -> str:
    return msgspec.json.encode(record).decode() if record else ""
