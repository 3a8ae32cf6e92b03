"""`jevctl init`."""

import shutil
from pathlib import Path
from typing import Any

import click

import jevctl
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json
from jevctl.errors import UsageError, suggest
from jevctl.jsonl import write_lines

# Each view's tasks. They are recorded on the spot, to spare the wheel megabytes.
_GYM_VIEWS = {"decision-model": {"search": 10, "guard": 30}, "search": {"train": 300, "proxy": 150, "heldout": 300}}
_POINTS = {"decision-model": ("tool", "argument"), "search": ("tool",)}


@click.command()
@click.argument("template", default="script")
@click.argument("folder", metavar="[DIR]", type=PATH, default=".")
@json_option
def init_command(template: str, folder: Path, json: bool) -> None:
    """Write a working project: script (the default), search, decision-model or cover."""
    templates = {file.parent.name: file.parent for file in Path(jevctl.__path__[0]).glob("runs/*/jevctl.toml")}
    if template not in templates:
        raise UsageError(f"there is no template {template}", suggest(template, templates))
    source = templates[template]
    found = (file.relative_to(source) for file in source.rglob("*") if file.is_file())
    files = sorted(file for file in found if "__pycache__" not in file.parts)
    if (folder / "README.md").exists():  # the user's own
        files = [file for file in files if file != Path("README.md")]
    views = _GYM_VIEWS.get(template, {})
    parts = [Path("data", view) for view in views] + [Path("truth", view) for view in views if view != "train"]
    recorded = [part / "decisions.jsonl" for part in parts]
    places = (folder / file for file in files + recorded)
    if taken := [place for place in places if place.exists()] or [folder] * folder.is_file():
        raise UsageError(f"{taken[0]} exists already", f"Name a new folder: jevctl init {template} DIR.")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, folder / file)
    for view, tasks in views.items():
        _record_view(folder, view, tasks, _POINTS[template])
    if json:
        show_json({"template": template, "folder": str(folder.resolve()), "files": list(map(str, files + recorded))})
    else:
        show(f"Wrote the {template} project to {folder.resolve()}.")
        show("There, `jevctl start` shows what would be locked, and `jevctl start --lock` runs it.")


def _record_view(folder: Path, view: str, tasks: int, points: tuple[Any, ...]) -> None:
    from jevctl.jev import arena, trials, views

    played = trials.collect(arena.open_arena("standard"), view, tasks, points, slips=0.12)
    decisions = [decision for each in played for decision in each.decisions]
    if view == "train":  # with its answers
        write_lines(folder / "data/train/decisions.jsonl", (decision.to_json() for decision in decisions))
    else:
        views.write_view(decisions, folder / "data" / view, folder / "truth" / view)
