"""Applying a rulebook: to logs, and before a coding agent's tool call."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from jevctl import job, places
from jevctl.cli.cover.shared import Models, format_option, judge_option, load_records, load_rules, with_models
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.errors import JevctlError, UsageError
from jevctl.jsonl import write_lines

if TYPE_CHECKING:
    from jevctl.cover import Assessment

VERDICTS_FILE = "verdicts.jsonl"
_BLOCK = 2  # the one exit code on which Claude Code stops the call


@click.command()
@click.argument("rules", metavar="RULES_OR_DIR", type=PATH)
@click.argument("logs", type=PATH)
@format_option
@json_option
def records(rules: Path, logs: Path, kind: str | None, json: bool) -> None:
    """Print the records that transcripts or ledger events give, as JSON Lines."""
    for record in load_records(logs, load_rules(rules), kind):
        show_json(record)


@click.command()
@click.argument("paths", metavar="DIR RECORDS", type=PATH, nargs=-1, required=True)
@format_option
@judge_option
@click.option("--fail", is_flag=True, help="Exit with 1 on any violation or unanswered escalation.")
@click.option("--out", type=PATH, help="A new or empty folder for the verdicts and the judge's calls.")
@with_models
@json_option
def enforce(
    paths: Sequence[Path], kind: str | None, judge: str | None, fail: bool, out: Path | None, models: Models, json: bool
) -> None:
    """Give each record a verdict for each predicate. In a predict job, DIR may be left out."""
    from jevctl.cover import Enforcer, Rulebook

    folder = paths[0] if len(paths) == 2 else job.weights()
    if folder is None or len(paths) > 2:
        raise UsageError("give a compiled rulebook and one file of records", "Run: jevctl cover enforce DIR RECORDS")
    rulebook = Rulebook.load(places.input_file(folder))
    for stale in (each for each in rulebook.predicates if each.gate == "pin"):
        tell(f"warning: {stale.id} is escalated, since {stale.reason}")
    found = load_records(paths[-1], rulebook.rules, kind)
    out = places.new_folder(out, "--out") if out or job.in_ring() else None
    counts: Counter[str] = Counter()
    lines = []
    for number, assessment in enumerate(Enforcer(rulebook, models.one(judge), models.asker).assess_all(found), 1):
        counts.update(assessment.verdicts.values())
        lines += [msgspec.json.encode(assessment).decode()] if out else []
        show_json(assessment) if json else _show_objections(number, assessment)
    if out:
        write_lines(out / VERDICTS_FILE, lines)
        models.asker.save(out)
    models.report()
    if not json:
        show(", ".join([f"{len(found)} records", *(f"{count} {verdict}" for verdict, count in sorted(counts.items()))]))
    if fail and (counts["violation"] or counts["escalated"]):
        raise JevctlError(f"{counts['violation']} violations and {counts['escalated']} unanswered escalations")


def _show_objections(number: int, assessment: "Assessment") -> None:
    for key in assessment.objections:
        show(f"record {number}  {key}  {assessment.verdicts[key]}: {assessment.grounds[key]}")


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@judge_option
@click.option("--ask", is_flag=True, help="Ask the user about a call that cannot be checked, instead of denying it.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=30, show_default=True, help="Seconds until it blocks."
)
@with_models
def hook(folder: Path, judge: str | None, ask: bool, timeout: float, models: Models) -> None:
    """Answer Claude Code's PreToolUse hook. Any failure blocks the call."""

    def block(cause: str) -> None:
        tell(f"blocked, since the rules could not be checked: {cause}")
        os._exit(_BLOCK)  # a call to the judge may still be under way

    # Claude Code lets the call through if a hook times out, or fails with any other code.
    deadline = threading.Timer(timeout, block, [f"no answer within {timeout:g} s"])
    deadline.start()
    try:
        from jevctl.cover.guard import RulebookGuard
        from jevctl.cover.hook import answer_hook

        if answer := answer_hook(sys.stdin.buffer.read(), RulebookGuard.load(folder, models.one(judge)), ask):
            show_json(answer)
            sys.stdout.flush()
    except BaseException as error:
        block(f"{error}\n{getattr(error, 'hint', '')}".rstrip())
    deadline.cancel()


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@judge_option
@with_models
def review(folder: Path, judge: str | None, models: Models) -> None:
    """Be a ring's review: accept a node only if its facts pass every rule."""
    from jevctl.cover import Enforcer, Rulebook

    brief = job.brief()
    if brief is None:
        raise UsageError("a review runs inside a ring", "Make this the `command` of [review], with DIR in its `code`.")
    rulebook, facts = Rulebook.load(folder), msgspec.json.decode((brief / job.FACTS_FILE).read_bytes())
    assessment = Enforcer(rulebook, models.one(judge), models.asker).assess(facts)
    models.asker.save(job.output())
    models.report()
    reasons = [f"{key} {assessment.verdicts[key]}: {assessment.grounds[key]}" for key in assessment.objections]
    if judge and any(each.error for each in models.asker.exchanges) and "violation" not in assessment.verdicts.values():
        raise JevctlError("the judge gave no answer")  # which the next ring asks again, unlike a rejection
    job.rule(not reasons, *reasons)
