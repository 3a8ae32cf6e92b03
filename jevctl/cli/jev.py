"""`jevctl jev`: decision models. Every jevctl command loads this file, so each imports what it needs itself."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from jevctl import job
from jevctl.cli.terminal import JsonOption, show, show_json, tell
from jevctl.errors import UsageError
from jevctl.jev import places
from jevctl.jev.settings import Settings, choose_settings

app = typer.Typer(help="Import decisions, and train and evaluate decision models.", no_args_is_help=True)

_DEFAULTS = Settings()

DecisionsFile = Annotated[Path, typer.Argument(metavar="FILE", help="Decisions, one JSON object a line.")]
ModelOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME_OR_FOLDER",
        help="A trained model or an encoder: a folder, a Hugging Face name, an asset or a needed node.",
        show_default="all-MiniLM-L6-v2, untrained",
    ),
]
BaseOption = Annotated[
    str | None, typer.Option(metavar="NAME_OR_FOLDER", help="The base of a trained --model, if it has moved.")
]
SeedOption = Annotated[int | None, typer.Option(help="Seed of every random choice.", show_default="the ring's, or 0")]


@app.command("import")
def import_logs(
    logs: Annotated[Path, typer.Argument(metavar="LOGS", help="A single-turn BFCL file.")],
    out: Annotated[Path | None, typer.Option(help="A new file for the decisions.")] = None,
    answers: Annotated[
        Path | None, typer.Option(help="Its answers.", show_default="the same name in possible_answer/")
    ] = None,
    none: Annotated[bool, typer.Option(help='Offer "none", calling no tool, in every decision.')] = True,
    as_json: JsonOption = False,
) -> None:
    """Make tool-choice decisions from a BFCL file."""
    from jevctl.jev.bfcl import read_bfcl
    from jevctl.jev.jsonl import write_lines

    decisions = read_bfcl(places.input_file(logs), answers and places.input_file(answers), offer_none=none)
    out = places.new_file(out, "--out", "decisions.jsonl")
    write_lines(out, (decision.to_json() for decision in decisions))
    tasks = len({decision.task for decision in decisions})
    if as_json:
        show_json({"n": len(decisions), "tasks": tasks, "path": str(out)})
    else:
        show(f"{out}: {len(decisions)} decisions over {tasks} tool sets")


@app.command()
def split(
    file: DecisionsFile,
    train: Annotated[Path | None, typer.Option(help="A new file for the training part.")] = None,
    held_out: Annotated[Path | None, typer.Option(help="A new file for the held-out part.")] = None,
    share: Annotated[float, typer.Option(help="The share of the decisions to hold out.")] = 0.2,
    seed: SeedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Split decisions in two, keeping each task on one side."""
    from jevctl.jev.decisions import parse_decision
    from jevctl.jev.jsonl import read_lines, write_lines
    from jevctl.jev.split import hold_out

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
    if as_json:
        show_json({"train": held.count(False), "held_out": held.count(True)})
    else:
        show(f"{train}: {held.count(False)} decisions\n{held_out}: {held.count(True)} decisions")


@app.command()
def train(
    file: DecisionsFile,
    out: Annotated[Path | None, typer.Option(help="A new or empty folder for the model.")] = None,
    model: ModelOption = None,
    base: BaseOption = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over FILE.", show_default=str(_DEFAULTS.epochs))] = None,
    lr: Annotated[float | None, typer.Option(help="Peak learning rate.", show_default=str(_DEFAULTS.lr))] = None,
    batch_size: Annotated[
        int | None, typer.Option(help="Decisions in a step.", show_default=str(_DEFAULTS.batch_size))
    ] = None,
    seed: SeedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a decision model: a LoRA adapter on a text encoder."""
    from jevctl.jev import runtime
    from jevctl.jev.decisions import read_decisions
    from jevctl.jev.models import Card, find_model

    decisions = read_decisions(places.input_file(file))
    settings = choose_settings(epochs=epochs, lr=lr, batch_size=batch_size, seed=seed)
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
    if as_json:
        show_json({"n": len(decisions), "base": start.base, "training": settings, "path": str(out)})
    else:
        show(f"{out}: trained on {len(decisions)} decisions")


@app.command("eval")
def evaluate(
    file: DecisionsFile,
    model: ModelOption = None,
    base: BaseOption = None,
    seen: Annotated[
        Path | None, typer.Option(metavar="TRAIN_FILE", help="Also give figures for tools that are not in this file.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a model's accuracy, calibration and latency."""
    from jevctl.jev import runtime
    from jevctl.jev.decisions import read_decisions
    from jevctl.jev.metrics import summarize
    from jevctl.jev.models import find_model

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
    if as_json:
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
