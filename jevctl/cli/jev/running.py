"""The commands that run an agent on tasks: `collect` and `compare`."""

from math import isnan
from pathlib import Path

import click

from jevctl import places
from jevctl.cli.jev.shared import (
    base_option,
    model_option,
    part_name,
    publish,
    seed_option,
    share_type,
    ticking,
    with_arena,
)
from jevctl.cli.options import PATH, json_option
from jevctl.cli.terminal import show, show_json, tell
from jevctl.errors import JevctlError, UsageError
from jevctl.jev import runtime, trials
from jevctl.jev.arena import Arena
from jevctl.jev.decisions import POINTS, Decision
from jevctl.jev.harness.modes import CASCADE, checked, parse_modes
from jevctl.jev.resumable import CutShortError
from jevctl.jev.verdict import MARGIN, Verdict
from jevctl.jev.views import DECISIONS_FILE
from jevctl.jsonl import write_lines

_tasks_option = click.option("--tasks", type=click.IntRange(min=1), default=200, show_default=True, help="How many.")


@click.command()
@with_arena
@click.option("--out", type=PATH, help="A new file for the decisions.")
@_tasks_option
@click.option("--part", default="train", show_default=True, help="Tasks of different parts have nothing in common.")
@click.option("--points", default=",".join(CASCADE), show_default=True, help=f"Any of {', '.join(POINTS)}.")
@click.option("--slips", type=click.FloatRange(0, 1), default=0.0, help="The rate of harmless mistakes to inject.")
@click.option(
    "--model", metavar="FOLDER", help="Follow this model wherever it is right, to record the states that it reaches."
)
@base_option
@seed_option
@json_option
def collect(
    arena: Arena,
    out: Path | None,
    tasks: int,
    part: str,
    points: str,
    slips: float,
    model: str | None,
    base: str | None,
    seed: int | None,
    json: bool,
) -> None:
    """Record the decisions of a large model that works alone.

    SOURCE is a suite of the gym, several with commas between, or module:function for your own environment.
    """
    shadowed = checked({point.strip(): "shadow" for point in points.split(",")})
    out = places.new_file(out, "--out", DECISIONS_FILE)
    decider = runtime.load_decider(model, base) if model else None
    try:
        played = trials.collect(arena, part_name(part, seed), tasks, shadowed, slips, ticking("task"), decider)
    except CutShortError as error:
        if paid_for := [decision for each in error.results for decision in each.decisions]:
            write_lines(out, map(Decision.to_json, paid_for))
            tell(f"{out} holds the {len(paid_for)} decisions so far")
        raise
    decisions = [decision for each in played for decision in each.decisions]
    faults = [each.tally.fault for each in played if each.tally.fault]
    if faults and not decisions:
        raise JevctlError(f"no decision was recorded: {faults[0]}", "Check the model's spec, and its server.")
    if not decisions:
        raise UsageError(f"these tasks have no decision at {points}", "Give other --points.")
    write_lines(out, map(Decision.to_json, decisions))
    after_error = sum(each.after_error for each in decisions) / len(decisions)
    if faults:
        tell(f"{len(faults)} tasks were cut short by a model's fault, such as: {faults[0]}")
    if json:
        figures = {"n": len(decisions), "tasks": tasks, "after_error": after_error, "faults": len(faults)}
        show_json(figures | {"llm": arena.llm_name, "path": str(out)})
    else:
        show(f"{out}: {len(decisions)} decisions of {tasks} tasks, {after_error:.1%} after an error ({arena.llm_name})")


@click.command()
@with_arena
@model_option
@base_option
@click.option("--control", "controls", multiple=True, help="Like tool=cascade,stop=guard. May be repeated.")
@click.option("--screen", is_flag=True, help="Try each point that has a threshold in each mode, on development tasks.")
@_tasks_option
@click.option("--part", help="Tasks of different parts have nothing in common.", show_default="test, or screen")
@click.option("--margin", type=share_type, default=MARGIN, show_default=True, help="The loss of success to rule out.")
@seed_option
@json_option
def compare(
    arena: Arena,
    model: str | None,
    base: str | None,
    controls: tuple[str, ...],
    screen: bool,
    tasks: int,
    part: str | None,
    margin: float,
    seed: int | None,
    json: bool,
) -> None:
    """May the model take over? Runs each task of SOURCE with the large model alone, and with control shared.

    By default tools, arguments and actions are in cascade.
    """
    chosen = list(map(parse_modes, controls))
    decider = runtime.load_decider(model, base)
    if not decider.points:
        tell("this model has no thresholds, so it always defers; `jevctl jev calibrate` sets them")
    if screen:
        chosen += trials.one_at_a_time(point for point in POINTS if point in decider.points)
    part = part_name(part or ("screen" if screen else "test"), seed)
    verdicts, tallies = trials.compare(arena, decider, chosen or [CASCADE], part, tasks, margin, ticking("task"))
    summary = {"llm": arena.llm_name, "part": part, "margin": margin, "verdicts": verdicts, "tallies": tallies}
    told = [_told(verdict, margin) for verdict in verdicts]
    publish(summary, "verdict.json", json, "\n\n".join([f"large model: {arena.llm_name}", *told]))


def _told(verdict: Verdict, margin: float) -> str:
    shown = "is" if verdict.non_inferior else "is NOT shown to be"
    lines = [
        f"{verdict.control}: {shown} non-inferior at {100 * margin:g} points (p = {verdict.p_value:.2g})",
        f"{f'{verdict.tasks} tasks; a task has':28}{'alone':>10}{'shared':>10}{'saved':>8}",
        f"{'  success':28}{verdict.alone.success:>10.1%}{verdict.shared.success:>10.1%}",
    ]
    for field, (label, form) in _SAVINGS.items():
        alone, shared = getattr(verdict.alone, field), getattr(verdict.shared, field)
        figures = "  unknown: the spec has no price" if isnan(alone + shared) else ""
        lines.append(f"  {label:26}" + (figures or f"{alone:>10{form}}{shared:>10{form}}{verdict.saved(field):>8.1%}"))
    lines.append(f"{verdict.lost} tasks were lost to sharing, and {verdict.won} won")
    if verdict.alone.blocked or verdict.shared.blocked:
        lines.append(f"calls blocked in a task: {verdict.alone.blocked:.2f} alone, {verdict.shared.blocked:.2f} shared")
    if verdict.dropped or verdict.faults:
        lines.append(f"API faults: {verdict.dropped} tasks dropped, and {verdict.faults} counted as failures")
    return "\n".join(lines)


_SAVINGS = {
    "llm_calls": ("calls of the large model", ".2f"),
    "choice_calls": ("those without free text", ".2f"),
    "cost": ("dollars", ".5f"),
    "seconds": ("seconds", ".2f"),
}
