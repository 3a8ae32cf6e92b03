"""What several `jev` commands share."""

import time
from collections.abc import Callable

import click

from jevctl.cli.options import PATH

file_argument = click.argument("file", type=PATH)
model_option = click.option(
    "--model",
    metavar="NAME_OR_FOLDER",
    help="A trained model or an encoder: a folder, a Hugging Face name, an asset or a needed node.",
    show_default="all-MiniLM-L6-v2, untrained",
)
base_option = click.option("--base", metavar="NAME_OR_FOLDER", help="The base of a trained --model, if it has moved.")
seed_option = click.option("--seed", type=int, help="Seed of every random choice.", show_default="the ring's, or 0")


def throttled(write: Callable[[str], None], every_s: float = 5.0) -> Callable[[str], None]:
    due_at = time.monotonic() + every_s

    def write_if_due(text: str) -> None:
        nonlocal due_at
        if time.monotonic() >= due_at:
            write(text)
            due_at = time.monotonic() + every_s

    return write_if_due
