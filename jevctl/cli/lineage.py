"""`jevctl lineage`: what made the weights, and then each ring with only what changed in it."""

import shlex
from collections.abc import Iterator
from json import dumps

import click

from jevctl.cli.options import history_option, json_option
from jevctl.cli.terminal import show_json
from jevctl.cli.wording import Tree, local, progress_words, short, span, state
from jevctl.controller.lineage import Lineage, Segment, read_lineage
from jevctl.controller.workspace import find_workspace


@click.command()
@click.argument("node")
@history_option
@json_option
def lineage_command(node: str, ring: str | None, json: bool) -> None:
    """Show everything behind a node's weights."""
    lineage = read_lineage(find_workspace(), node, ring)
    if json:
        show_json(lineage)
    else:
        click.echo(_tree(lineage))


def _tree(lineage: Lineage) -> Tree:
    last = lineage.segments[-1]
    weights = "".join(f"  weights {short(tree)}" for tree in dict.fromkeys(last.weights.values()))
    parents = "".join(f"  ← {parent}" for parent in lineage.parents)
    tree = Tree((lineage.node, "bold"), "  ", state(last.state), weights, (parents, "dim"))
    for label, value in _recipe(last).items():
        tree.add((f"{label:<12}", "dim"), value)
    for segment, following in zip(lineage.segments, [*lineage.segments[1:], None], strict=True):
        seal = f"snapshot {short(segment.snapshot_out)}" if segment.snapshot_out else "not sealed"
        facts = f"  {local(segment.started_at)}  lock {short(segment.lock)} → {seal}"
        branch = tree.add((segment.ring, "bold"), "  ", state(segment.state), (facts, "dim"))
        for line in _story(segment):
            branch.add(line)
        if following:
            own, later = _recipe(segment), _recipe(following)
            for label in (label for label in own | later if own.get(label) != later.get(label)):
                branch.add((f"up to here, {label} was {own.get(label, 'none')}", "yellow"))
    return tree


def _recipe(segment: Segment) -> dict[str, str]:
    pins = {pin.tree: f"  {address} at {short(pin.commit)}" for address, pin in segment.pins.items()}
    lines = {
        "command": shlex.join(segment.command),
        "code": short(segment.code),
        "inputs": f"{short(segment.inputs)}  {segment.inputs_path}" if segment.inputs else "",
        "assets": ", ".join(f"{short(tree)}  {name}{pins.get(tree, '')}" for name, tree in segment.assets.items()),
        "needs": ", ".join(f"{short(tree)}  {name}" for name, tree in segment.needs.items() if tree),
        "params": ", ".join(f"{name}={dumps(value, ensure_ascii=False)}" for name, value in segment.params.items()),
        "ablate": ", ".join(segment.ablate),
        "train seed": str(segment.train_seed),
        "environment": " ".join(
            [f"{short(segment.environment)} ", segment.program, *map("=".join, segment.env.items())]
        ),
    }
    return {label: value for label, value in lines.items() if value}


def _story(segment: Segment) -> Iterator[str]:
    if segment.restarted:
        yield "restarted on request"
    for change in segment.accepted_changes:
        if change.ring == segment.ring:
            yield f"accepted a change of {', '.join(change.fields)} at step {change.step}: not a clean training"
    for job in segment.jobs:
        begun = (
            f"resumed at step {job.resumed_from.step} from {short(job.resumed_from.hash)}"
            if job.resumed_from
            else "began"
        )
        ended = "running" if job.seconds is None else f"{job.reason or job.outcome} after {span(job.seconds)}"
        yield f"{begun}, {ended}" + (f" ({words})" if (words := progress_words(job.progress)) else "")
    if segment.reason and segment.reason not in [job.reason for job in segment.jobs]:
        yield segment.reason
    if segment.checkpoint and not segment.weights:
        yield f"checkpoint {short(segment.checkpoint.hash)} at step {segment.checkpoint.step}"
    yield from (f"weights {short(tree)}" for tree in dict.fromkeys(segment.weights.values()))
    yield from (f"controller replaced at {local(moment)}" for moment in segment.recovered_at)
    yield from (f"ring ended by {each.by} ({each.user}) at {local(each.at)}" for each in segment.ended_by)
