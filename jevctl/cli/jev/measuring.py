"""The commands that measure a model on recorded decisions: `predict` and `score`, and `eval`, which does both."""

from pathlib import Path
from typing import Any

import click

from jevctl import job, places
from jevctl.cli.jev.shared import base_option, file_argument, model_option, publish, ticking
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json
from jevctl.jev import evaluation, runtime
from jevctl.jev.decider import Decider
from jevctl.jev.decisions import Decision, read_decisions, read_prompts
from jevctl.jev.metrics import judge, summarize, task_accuracies
from jevctl.jev.predictions import PREDICTIONS_FILE, Prediction, read_predictions
from jevctl.jev.views import DECISIONS_FILE
from jevctl.jsonl import write_lines

_seen_option = click.option(
    "--seen", metavar="TRAIN_FILE", type=PATH, help="The training data, for figures on tools that are not in it."
)
_PARTS = {
    "after_error": "after an error",
    "unseen_tools": "unseen tools",
    "unseen_answer": "unseen answer",
    "not_verbatim_in_training": "not in training",
    "accepted": "accepted",
}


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
    scored = evaluation.score(_load(model, base).chooser, prompts, ticking("decision"))
    pairs = zip(prompts, scored, strict=True)
    write_lines(out, (Prediction(prompt.id, each.probabilities).to_json() for prompt, each in pairs))
    if json:
        show_json({"n": len(scored), "path": str(out)})
    else:
        show(f"{out}: {len(scored)} predictions")


@click.command()
@click.argument("predictions", type=PATH, required=False)
@click.argument("truth", type=PATH, required=False)
@_seen_option
@json_option
def score(predictions: Path | None, truth: Path | None, seen: Path | None, json: bool) -> None:
    """Measure predictions against their decisions' answers. A score job needs no arguments."""
    predictions = places.scored_file(predictions, "PREDICTIONS", job.predictions(), PREDICTIONS_FILE)
    decisions = read_decisions(places.scored_file(truth, "TRUTH", job.truth(), DECISIONS_FILE))
    pairs = zip(decisions, read_predictions(predictions, decisions), strict=True)
    outcomes = [judge(decision, each.probabilities) for decision, each in pairs]
    summary = summarize(outcomes, _read_seen(seen))
    _publish({"score": summary["accuracy"], **summary, "items": task_accuracies(outcomes)}, "score.json", json)


@click.command("eval")
@file_argument
@model_option
@base_option
@_seen_option
@click.option("--plots", type=PATH, help="A new or empty folder for two plots.", show_default="a job's output")
@json_option
def evaluate(
    file: Path, model: str | None, base: str | None, seen: Path | None, plots: Path | None, json: bool
) -> None:
    """Measure a model's accuracy, calibration and latency, beside BM25 and, with --seen, template lookup."""
    decisions, training = read_decisions(places.input_file(file)), _read_seen(seen)
    if plots := places.new_folder(plots, "--plots") if plots or job.in_ring() else None:
        runtime.require_extra("matplotlib")
    decider = _load(model, base)
    scored = evaluation.score(decider.chooser, decisions, ticking("decision"))
    summary = evaluation.evaluate(decider, decisions, scored, training)
    _publish(summary, "metrics.json", json)
    if plots:
        from jevctl.jev.plots import write_plots

        write_plots(evaluation.outcomes_of(decisions, scored), summary["measure"], plots)


def _read_seen(file: Path | None) -> list[Decision] | None:
    return read_decisions(places.input_file(file)) if file else None


def _load(model: str | None, base: str | None) -> Decider:
    return runtime.load_decider(model or (str(job.weights()) if job.weights() else None), base)


def _publish(summary: dict[str, Any], name_in_ring: str, json: bool) -> None:
    job.report(**{name: summary[name] for name in ("accuracy", "brier", "ece")})
    publish(summary, name_in_ring, json, _table(summary))


def _table(summary: dict[str, Any]) -> str:
    rows = {"all": summary, **summary.get("points", {})}
    rows |= {label: summary[key] for key, label in _PARTS.items() if key in summary}
    rows |= {f"baseline: {name}": part for name, part in summary.get("baselines", {}).items()}
    lines = [f"{'':20}{'n':>7}{summary['measure']:>11}{'by task':>9}{'brier':>8}{'ece':>8}"]
    for label, part in rows.items():
        figures = "{accuracy:>11.1%}{task_accuracy:>9.1%}{brier:>8.3f}{ece:>8.3f}".format_map(part) if part["n"] else ""
        lines.append(f"{label:20}{part['n']:>7}{figures}")
    if accepted := summary.get("accepted"):
        wrong = f"{accepted['tasks_with_error']} of {summary['tasks']} tasks hold a wrong one"
        lines.append(f"it accepts {accepted['coverage']:.1%} of the decisions; {wrong}")
    if leaked := summary.get("of_training_tasks"):
        lines.append(f"{leaked} decisions are of tasks that the model was trained on, which flatters it")
    if latency := summary.get("latency_ms"):
        lines.append("latency: median {p50:.1f} ms, 95th percentile {p95:.1f} ms".format_map(latency))
    return "\n".join(lines)
