"""`jevctl jev`: decision models. torch is imported only once the input has been checked."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec

from jevctl import job
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.errors import UsageError
from jevctl.jev import places, runtime
from jevctl.jev.bfcl import read_bfcl
from jevctl.jev.decisions import parse_decision, read_decisions
from jevctl.jev.jsonl import read_lines, write_lines
from jevctl.jev.metrics import summarize
from jevctl.jev.models import Card, find_model
from jevctl.jev.settings import Settings, choose_settings
from jevctl.jev.split import hold_out

_DEFAULTS = Settings()

_file = click.argument("file", type=PATH)
_model = click.option(
    "--model",
    metavar="NAME_OR_FOLDER",
    help="A trained model or an encoder: a folder, a Hugging Face name, an asset or a needed node.",
    show_default="all-MiniLM-L6-v2, untrained",
)
_base = click.option("--base", metavar="NAME_OR_FOLDER", help="The base of a trained --model, if it has moved.")
_seed = click.option("--seed", type=int, help="Seed of every random choice.", show_default="the ring's, or 0")


@click.group()
def jev_command() -> None:
    """Import decisions, and train and evaluate decision models."""


@jev_command.command("import")
@click.argument("logs", type=PATH)
@click.option("--out", type=PATH, help="A new file for the decisions.")
@click.option("--answers", type=PATH, help="Its answers.", show_default="the same name in possible_answer/")
@click.option("--none/--no-none", default=True, help='Offer "none", calling no tool, in every decision.')
@json_option
def import_logs(logs: Path, out: Path | None, answers: Path | None, none: bool, json: bool) -> None:
    """Make tool-choice decisions from a BFCL file."""
    decisions = read_bfcl(places.input_file(logs), answers and places.input_file(answers), offer_none=none)
    out = places.new_file(out, "--out", "decisions.jsonl")
    write_lines(out, (decision.to_json() for decision in decisions))
    tasks = len({decision.task for decision in decisions})
    if json:
        show_json({"n": len(decisions), "tasks": tasks, "path": str(out)})
    else:
        show(f"{out}: {len(decisions)} decisions over {tasks} tool sets")


@jev_command.command()
@_file
@click.option("--train", type=PATH, help="A new file for the training part.")
@click.option("--held-out", type=PATH, help="A new file for the held-out part.")
@click.option("--share", default=0.2, show_default=True, help="The share of the decisions to hold out.")
@_seed
@json_option
def split(file: Path, train: Path | None, held_out: Path | None, share: float, seed: int | None, json: bool) -> None:
    """Split decisions in two, keeping each task on one side."""
    lines = read_lines(places.input_file(file))
    decisions = [parse_decision(line) for line in lines]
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


@jev_command.command()
@_file
@click.option("--out", type=PATH, help="A new or empty folder for the model.")
@_model
@_base
@click.option("--epochs", type=int, help="Passes over FILE.", show_default=str(_DEFAULTS.epochs))
@click.option("--lr", type=float, help="Peak learning rate.", show_default=str(_DEFAULTS.lr))
@click.option("--batch-size", type=int, help="Decisions in a step.", show_default=str(_DEFAULTS.batch_size))
@_seed
@json_option
def train(
    file: Path, out: Path | None, model: str | None, base: str | None, json: bool, **options: float | None
) -> None:
    """Train a decision model: a LoRA adapter on a text encoder."""
    decisions = read_decisions(places.input_file(file))
    settings = choose_settings(**options)
    out = places.new_folder(out, "--out")
    runtime.require_extra()
    start = find_model(model, base)
    tell(f"training {start.base.name} on {len(decisions)} decisions, with {msgspec.json.encode(settings).decode()}")
    scorer = runtime.load_scorer(start, training_seed=settings.seed)

    from jevctl.jev import losses, training

    now_and_then = _throttled(tell)
    for progress in training.train(scorer, decisions, losses.supervised, settings):
        now_and_then(f"step {progress.step} of {progress.total}, loss {progress.loss:.3f}")
    places.new_folder(out, "--out").mkdir(parents=True, exist_ok=True)  # again: another run may have taken it
    scorer.save(out)
    Card("encoder", start.base, settings).write(out)
    if json:
        show_json({"n": len(decisions), "base": start.base, "training": settings, "path": str(out)})
    else:
        show(f"{out}: trained on {len(decisions)} decisions")


@jev_command.command("eval")
@_file
@_model
@_base
@click.option("--seen", metavar="TRAIN_FILE", type=PATH, help="Also give figures for tools that are not in this file.")
@json_option
def evaluate(file: Path, model: str | None, base: str | None, seen: Path | None, json: bool) -> None:
    """Measure a model's accuracy, calibration and latency."""
    decisions = read_decisions(places.input_file(file))
    seen_decisions = read_decisions(places.input_file(seen)) if seen else None
    runtime.require_extra()
    scorer = runtime.load_scorer(find_model(model, base))

    from jevctl.jev import evaluation

    now_and_then = _throttled(tell)
    outcomes = []
    for outcome in evaluation.evaluate(scorer, decisions):
        outcomes.append(outcome)
        now_and_then(f"decision {len(outcomes)} of {len(decisions)}")
    summary = summarize(outcomes, seen_decisions)
    if job.in_ring():
        (job.output() / "metrics.json").write_bytes(msgspec.json.encode(summary) + b"\n")
        job.report(**{name: summary[name] for name in ("accuracy", "brier", "ece")})
    if json:
        show_json(summary)
    else:
        show(_table(summary))


def _table(summary: dict[str, Any]) -> str:
    lines = [f"{'':14}{'n':>7}{'accuracy':>10}{'brier':>8}{'ece':>8}"]
    parts = {"all": summary, "unseen tools": summary.get("unseen_tools"), "unseen answer": summary.get("unseen_answer")}
    for label, part in parts.items():
        if part:
            figures = "{accuracy:>10.1%}{brier:>8.3f}{ece:>8.3f}".format_map(part) if part["n"] else ""
            lines.append(f"{label:14}{part['n']:>7}{figures}")
    lines.append("latency: median {p50:.1f} ms, 95th percentile {p95:.1f} ms".format_map(summary["latency_ms"]))
    return "\n".join(lines)


def _throttled(write: Callable[[str], None], every_s: float = 5.0) -> Callable[[str], None]:
    due_at = time.monotonic() + every_s

    def write_if_due(text: str) -> None:
        nonlocal due_at
        if time.monotonic() >= due_at:
            write(text)
            due_at = time.monotonic() + every_s

    return write_if_due
