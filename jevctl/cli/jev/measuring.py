"""The commands that measure a model: `predict` and `score`, and `eval`, which does both."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from jevctl import job, places
from jevctl.cli.jev.shared import base_option, file_argument, model_option, throttled
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.jev import runtime
from jevctl.jev.decisions import Decision, Prompt, read_decisions, read_prompts
from jevctl.jev.metrics import judge, percentiles, summarize, task_accuracies
from jevctl.jev.models import find_model
from jevctl.jev.predictions import PREDICTIONS_FILE, Prediction, read_predictions
from jevctl.jev.views import DECISIONS_FILE
from jevctl.jsonl import write_lines

_seen_option = click.option(
    "--seen", metavar="TRAIN_FILE", type=PATH, help="Also give figures for tools that are not in this file."
)


@click.command()
@file_argument
@click.option("--out", type=PATH, help="A new file for the predictions.")
@model_option
@base_option
@json_option
def predict(file: Path, out: Path | None, model: str | None, base: str | None, json: bool) -> None:
    """Write each option's probability. In a predict job, the model is by default the node's own."""
    prompts = read_prompts(places.input_file(file))
    out = places.new_file(out, "--out", PREDICTIONS_FILE)
    predictions, _ = _run_model(prompts, model, base)
    write_lines(out, map(Prediction.to_json, predictions))
    if json:
        show_json({"n": len(predictions), "path": str(out)})
    else:
        show(f"{out}: {len(predictions)} predictions")


@click.command()
@click.argument("predictions", type=PATH, required=False)
@click.argument("truth", type=PATH, required=False)
@_seen_option
@json_option
def score(predictions: Path | None, truth: Path | None, seen: Path | None, json: bool) -> None:
    """Measure predictions against their decisions' answers. A score job needs no arguments."""
    predictions = places.scored_file(predictions, "PREDICTIONS", job.predictions(), PREDICTIONS_FILE)
    decisions = read_decisions(places.scored_file(truth, "TRUTH", job.truth(), DECISIONS_FILE))
    outcomes = list(map(judge, decisions, read_predictions(predictions, decisions)))
    summary = summarize(outcomes, _read_seen(seen))
    _publish({"score": summary["accuracy"], **summary, "items": task_accuracies(outcomes)}, "score.json", json)


@click.command("eval")
@file_argument
@model_option
@base_option
@_seen_option
@json_option
def evaluate(file: Path, model: str | None, base: str | None, seen: Path | None, json: bool) -> None:
    """Measure a model's accuracy, calibration and latency."""
    decisions, seen_decisions = read_decisions(places.input_file(file)), _read_seen(seen)
    predictions, latencies_ms = _run_model(decisions, model, base)
    summary = summarize(list(map(judge, decisions, predictions)), seen_decisions)
    _publish(summary | {"latency_ms": percentiles(latencies_ms)}, "metrics.json", json)


def _read_seen(file: Path | None) -> list[Decision] | None:
    return read_decisions(places.input_file(file)) if file else None


def _run_model(prompts: Sequence[Prompt], model: str | None, base: str | None) -> tuple[list[Prediction], list[float]]:
    runtime.require_extra()
    if not model and (weights := job.weights()):
        model = str(weights)
    scorer = runtime.load_scorer(find_model(model, base))

    from jevctl.jev import inference

    now_and_then = throttled(tell)
    predictions, latencies_ms = [], []
    for prediction, latency_ms in inference.predict(scorer, prompts):
        predictions.append(prediction)
        latencies_ms.append(latency_ms)
        now_and_then(f"decision {len(predictions)} of {len(prompts)}")
    return predictions, latencies_ms


def _publish(summary: dict[str, Any], name_in_ring: str, json: bool) -> None:
    if job.in_ring():
        (job.output() / name_in_ring).write_bytes(msgspec.json.encode(summary) + b"\n")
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
    lines.append("mean accuracy of the {tasks} tasks: {task_accuracy:.1%}".format_map(summary))
    if latency := summary.get("latency_ms"):
        lines.append("latency: median {p50:.1f} ms, 95th percentile {p95:.1f} ms".format_map(latency))
    return "\n".join(lines)
