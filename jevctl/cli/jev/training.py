"""The commands that make a model: `train`, `improve` and `calibrate`."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
import msgspec

from jevctl import job, places
from jevctl.cli.jev.shared import (
    Command,
    base_option,
    file_argument,
    model_option,
    seed_option,
    share_type,
    throttled,
    ticking,
    trained_option,
    with_arena,
)
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.errors import UsageError
from jevctl.jev import evaluation, runtime
from jevctl.jev.arena import Arena
from jevctl.jev.decider import Decider
from jevctl.jev.decisions import read_decisions
from jevctl.jev.models import THRESHOLDS_FILE, Model, find_model, write_part
from jevctl.jev.thresholds import Rule
from jevctl.jev.training.settings import MECHANISMS, PAPER_MODEL, PRESETS, Settings, choose_settings

if TYPE_CHECKING:
    from jevctl.jev.training.stages import Watch

_out_option = click.option("--out", type=PATH, help="A new or empty folder for the model.")
_ablate_option = click.option("--ablate", type=click.Choice(MECHANISMS), multiple=True, help="Turn this off.")


def _setting(name: str, kind: type, what: str, stage: str = "sft") -> Callable[[Command], Command]:
    default = getattr(Settings.of(stage), name.replace("-", "_"))
    return click.option(f"--{name}", type=kind, help=what, show_default=str(default))


@click.command()
@file_argument
@_out_option
@model_option
@base_option
@click.option("--replay", type=PATH, help="Public decisions to mix in, up to 0.45 times as many as FILE has.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help=f"The paper's recipe; its model is {PAPER_MODEL}.")
@_setting("epochs", int, "Passes over FILE.")
@_setting("batch-size", int, "Decisions in a step.")
@_setting("lr", float, "The adapter's peak learning rate.")
@_setting("head-lr", float, "The head's.")
@_setting("adapter-steps", int, "The last steps, in which an encoder's adapter trains too.")
@_setting("focus", float, "The share of a batch that is drawn by loss. For clean labels only.")
@_ablate_option
@seed_option
@json_option
def train(
    file: Path,
    out: Path | None,
    model: str | None,
    base: str | None,
    replay: Path | None,
    preset: str | None,
    json: bool,
    **options: Any,
) -> None:
    """Train a decision model on recorded decisions."""
    decisions = read_decisions(places.input_file(file))
    replayed = read_decisions(places.input_file(replay)) if replay else []
    settings, out = choose_settings(preset, stage="sft", **options), places.new_folder(out, "--out")
    runtime.require_extra()
    start = find_model(model or (preset and PAPER_MODEL), base)
    tell(f"training {start.base.name} on {len(decisions)} decisions, with {msgspec.json.encode(settings).decode()}")

    from jevctl.jev.training.stages import fine_tune

    trained = fine_tune(start, settings, decisions, replayed, _watch())
    trained.save(places.new_folder(out, "--out"))  # again: another run may have taken it
    if json:
        show_json({"n": len(decisions), "base": start.base, "training": settings, "path": str(out)})
    else:
        show(f"{out}: trained on {len(decisions)} decisions")


@click.command()
@with_arena
@click.option(
    "--stage", type=click.Choice(["opd", "grpo"]), required=True, help="Learn from a teacher, or from reward."
)
@trained_option
@base_option
@_out_option
@_setting("iterations", int, "Updates.", "opd")
@_setting("tasks", int, "Tasks for each update.", "opd")
@_setting("dev-tasks", int, "Tasks on which the reward must rise, or the model stays as it was; 0 for no check.", "opd")
@_setting("lr", float, "The adapter's peak learning rate.", "opd")
@_setting("head-lr", float, "The head's.", "opd")
@_setting("adapter-steps", int, "The last updates, in which an encoder's adapter trains too.", "opd")
@_ablate_option
@seed_option
@json_option
def improve(arena: Arena, model: str, base: str | None, out: Path | None, json: bool, **options: Any) -> None:
    """Train a model further on the tasks of SOURCE, as it acts in them."""
    settings, out = choose_settings(**options), places.new_folder(out, "--out")
    if settings.stage == "opd":
        arena.required_teacher()  # before a model is loaded
    start = _trained_model(model, base)

    from jevctl.jev.training.stages import practise

    trained = practise(start, settings, arena, _watch())
    trained.save(places.new_folder(out, "--out"))
    job.report(kept=trained.kept)
    if json:
        show_json({"kept": trained.kept, "development": trained.development, "training": settings, "path": str(out)})
        return
    show(f"{out}: {'after' if trained.kept else 'the model as it was before'} {settings.stage}, without thresholds")
    if trained.development:
        show("mean reward on development tasks: {:.4f} before, {:.4f} after".format(*trained.development))


@click.command()
@file_argument
@trained_option
@base_option
@_out_option
@click.option("--rule", type=click.Choice(get_args(Rule)), default="guarantee", show_default=True)
@click.option("--risk", type=share_type, default=0.05, show_default=True, help="Of tasks; under `steps`, of decisions.")
@click.option("--confidence", type=share_type, default=0.95, show_default=True, help="Of the guarantee.")
@click.option("--call-cost", type=click.FloatRange(min=0), help="Dollars for a call of the large model, for `paper`.")
@click.option("--defer-unfamiliar/--no-defer-unfamiliar", default=True, help="Also defer on unfamiliar states.")
@json_option
def calibrate(file: Path, model: str, base: str | None, out: Path | None, rule: Rule, json: bool, **terms: Any) -> None:
    """Set a model's thresholds, on decisions of tasks that it was not trained on."""
    decisions, out = read_decisions(places.input_file(file)), places.new_folder(out, "--out")
    if (rule == "paper") != (terms["call_cost"] is not None):
        raise UsageError("--rule paper and --call-cost go together", "Give both, or neither.")
    terms["defer_unfamiliar"] &= not job.ablated("unfamiliar")
    start = _trained_model(model, base)
    decider = Decider.of(runtime.load_scorer(start), start.adapter_folder)
    evaluation.refuse_trained_tasks(decider, decisions)
    scored = evaluation.score(decider.chooser, decisions, ticking("decision"))
    thresholds = evaluation.calibrate(decider, evaluation.outcomes_of(decisions, scored), rule, **terms)
    places.new_folder(out, "--out").mkdir(parents=True, exist_ok=True)
    for part in filter(Path.is_file, Path(start.adapter_folder or "").iterdir()):
        shutil.copyfile(part, out / part.name)
    write_part(out / THRESHOLDS_FILE, thresholds)
    accepted = evaluation.accepted(Decider(decider.chooser, thresholds, decider.seen), decisions, scored)
    if json:
        show_json({**msgspec.structs.asdict(thresholds), "accepted": accepted, "path": str(out)})
        return
    levels = ", ".join(f"{point} {level:.5g}" for point, level in thresholds.levels.items())
    show(f"{out}: thresholds {levels or 'none'}; it accepts {accepted['coverage']:.1%} of these decisions")
    show(thresholds.claim)


def _trained_model(name: str, base: str | None) -> Model:
    runtime.require_extra()
    if not (model := find_model(name, base)).adapter_folder:
        raise UsageError(f"{name} has not been trained", "Name a folder that `jevctl jev train` wrote.")
    return model


def _watch() -> "Watch":
    now_and_then = throttled(tell)
    return lambda progress: now_and_then(f"step {progress.step} of {progress.total}, loss {progress.loss:.3f}")
