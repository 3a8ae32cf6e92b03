"""`jevctl jev train`."""

from pathlib import Path

import click
import msgspec

from jevctl import places
from jevctl.cli.jev.shared import base_option, file_argument, model_option, seed_option, throttled
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.jev import runtime
from jevctl.jev.decisions import read_decisions
from jevctl.jev.models import Card, find_model
from jevctl.jev.settings import Settings, choose_settings

_DEFAULTS = Settings()


@click.command()
@file_argument
@click.option("--out", type=PATH, help="A new or empty folder for the model.")
@model_option
@base_option
@click.option("--epochs", type=int, help="Passes over FILE.", show_default=str(_DEFAULTS.epochs))
@click.option("--lr", type=float, help="Peak learning rate.", show_default=str(_DEFAULTS.lr))
@click.option("--batch-size", type=int, help="Decisions in a step.", show_default=str(_DEFAULTS.batch_size))
@seed_option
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

    now_and_then = throttled(tell)
    for progress in training.train(scorer, decisions, losses.supervised, settings):
        now_and_then(f"step {progress.step} of {progress.total}, loss {progress.loss:.3f}")
    places.new_folder(out, "--out").mkdir(parents=True, exist_ok=True)  # again: another run may have taken it
    scorer.save(out)
    Card("encoder", start.base, settings).write(out)
    if json:
        show_json({"n": len(decisions), "base": start.base, "training": settings, "path": str(out)})
    else:
        show(f"{out}: trained on {len(decisions)} decisions")
