"""The commands that prepare decisions."""

from collections import Counter
from pathlib import Path

import click
from msgspec.structs import replace

from jevctl import job, places
from jevctl.cli.jev.shared import file_argument, seed_option
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.errors import UsageError
from jevctl.jev.decisions import Decision, parse_decision, read_decisions
from jevctl.jev.logs.formats import read_logs
from jevctl.jev.split import hold_out
from jevctl.jev.views import DECISIONS_FILE, write_view
from jevctl.jsonl import read_lines, write_lines


@click.command("import")
@click.argument("logs", type=PATH)
@click.option("--out", type=PATH, help="A new file for the decisions.")
@click.option("--successful", is_flag=True, help="Chats: keep only those whose task succeeded.")
@click.option("--answers", type=PATH, help="BFCL: its answers.", show_default="the same name in possible_answer/")
@click.option("--arguments", is_flag=True, help="BFCL: also the arguments that have a closed set of values.")
@click.option("--none/--no-none", default=True, help='Offer "none", calling no tool, in every decision.')
@json_option
def import_logs(
    logs: Path, out: Path | None, successful: bool, answers: Path | None, arguments: bool, none: bool, json: bool
) -> None:
    """Make decisions from OpenAI-style chats, BFCL or When2Call."""
    answers = answers and places.input_file(answers)
    decisions = read_logs(
        places.input_file(logs), answers=answers, offer_none=none, successful_only=successful, arguments=arguments
    )
    out = places.new_file(out, "--out", DECISIONS_FILE)
    sizes: Counter[object] = Counter()  # of the tasks

    def counted(decision: Decision) -> str:
        sizes[decision.task] += 1
        return decision.to_json()

    write_lines(out, map(counted, decisions))
    if json:
        show_json({"n": sizes.total(), "tasks": len(sizes), "path": str(out)})
    else:
        show(f"{out}: {sizes.total()} decisions over {len(sizes)} tasks")


@click.command()
@file_argument
@click.option("--train", type=PATH, help="A new file for the training part.")
@click.option("--held-out", type=PATH, help="A new file for the held-out part.")
@click.option("--share", default=0.2, show_default=True, help="The share of the decisions to hold out.")
@seed_option
@json_option
def split(file: Path, train: Path | None, held_out: Path | None, share: float, seed: int | None, json: bool) -> None:
    """Split decisions in two, keeping each task on one side."""
    lines = list(read_lines(places.input_file(file)))
    decisions = [replace(parse_decision(line), options={}) for line in lines]  # the lines hold those already
    train = places.new_file(train, "--train", "train.jsonl")
    held_out = places.new_file(held_out, "--held-out", "held-out.jsonl")
    if train.resolve() == held_out.resolve():
        raise UsageError("--train and --held-out name the same file", "Give each part a file of its own.")
    held = hold_out(decisions, share, job.seed() if seed is None else seed)
    if loose := sum(decision.task is None for decision in decisions):
        tell(f"{loose} decisions have no `task`: they stay together only where their states are the same")
    for part, side in (train, False), (held_out, True):
        write_lines(part, (line.text for line, is_held in zip(lines, held, strict=True) if is_held == side))
    if json:
        show_json({"train": held.count(False), "held_out": held.count(True)})
    else:
        show(f"{train}: {held.count(False)} decisions\n{held_out}: {held.count(True)} decisions")


@click.command()
@file_argument
@click.option("--inputs", type=PATH, required=True, help="A new or empty folder for what a candidate may see.")
@click.option("--truth", type=PATH, required=True, help="A new or empty folder for the answers.")
@json_option
def view(file: Path, inputs: Path, truth: Path, json: bool) -> None:
    """Make a ring's view of decisions, with the answers set apart."""
    decisions = read_decisions(places.input_file(file))
    write_view(decisions, places.new_folder(inputs, "--inputs"), places.new_folder(truth, "--truth"))
    tasks = len({decision.group for decision in decisions})
    if json:
        show_json({"n": len(decisions), "tasks": tasks, "inputs": str(inputs), "truth": str(truth)})
    else:
        show(f"{inputs}: {len(decisions)} decisions over {tasks} tasks, with their answers in {truth}")
