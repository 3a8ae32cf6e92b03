"""`jevctl lineage`: what made the weights, and then each ring with only what changed in it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from json import dumps

import click
from msgspec.structs import asdict

from jevctl.cli.options import history_option, json_option
from jevctl.cli.terminal import show, show_json
from jevctl.cli.verdict import guard_lines
from jevctl.cli.wording import Tree, counted, local, number, progress_words, short, size, span, state
from jevctl.controller.core.lock import DEFAULT_VIEW
from jevctl.controller.core.tasks import Change
from jevctl.controller.lineage import Lineage, Segment, read_lineage
from jevctl.controller.origins import ASIDES, Origins, describe
from jevctl.controller.scorecard import Score
from jevctl.controller.workspace import find_workspace
from jevctl.errors import UsageError

_MOST_ORIGINS = 5


@click.command()
@click.argument("node", metavar="NODE|HASH|PATH")
@history_option
@json_option
def lineage_command(node: str, ring: str | None, json: bool) -> None:
    """Show everything behind a node's weights.

    Given a hash, or a folder or file of weights, it first finds the job that made them.
    """
    workspace = find_workspace()
    try:
        lineage, found = read_lineage(workspace, node, ring), []
    except UsageError as no_node:  # a node's name comes first, as its code is often in a folder of that name
        origins = Origins(workspace, ring)
        found = origins.find(node, no_node)
        lineage = read_lineage(workspace, found[0].node, origins.last_ring_with(found[0]))
    if json:
        show_json(asdict(lineage) | {"found": found} if found else lineage)
        return
    for index, origin in enumerate(found[:_MOST_ORIGINS]):
        show(f"{'It is also' if index else f'{node} is'} {describe(origin)} ({short(origin.tree)}).")
    if found[_MOST_ORIGINS:]:
        show(f"And {len(found) - _MOST_ORIGINS} more, which --json lists.")
    if found and (first := found[0]).purpose in ASIDES and first.tree not in lineage.segments[-1].weights.values():
        command = f"jevctl diff {short(first.tree)} {first.node}@{first.ring}"
        show(f"Below is the node, whose recipe may be another: `{command}` compares the two.")
    click.echo(lineage_tree(lineage))


def lineage_tree(lineage: Lineage) -> Tree:
    last = lineage.segments[-1]
    weights = "".join(f"  weights {short(tree)}" for tree in dict.fromkeys(last.weights.values()))
    parents = "".join(f"  ← {parent}" for parent in lineage.parents)
    tree = Tree((lineage.node, "bold"), "  ", state(last.state), weights, (parents, "dim"))
    for label, value in _recipe(last).items():
        tree.add((f"{label:<12}", "dim"), value)
    if lineage.quota.limit is not None:
        tree.add((f"{'quota':<12}", "dim"), f"{lineage.quota.spent} of {lineage.quota.limit} spent")
    told: tuple[Change, ...] = ()
    for segment, following in zip(lineage.segments, [*lineage.segments[1:], None], strict=True):
        seal = f"snapshot {short(segment.snapshot_out)}" if segment.snapshot_out else "not sealed"
        facts = f"  {local(segment.started_at)}  lock {short(segment.lock)} → {seal}"
        branch = tree.add((segment.ring, "bold"), "  ", state(segment.state), (facts, "dim"))
        for line in _story(segment, told):
            branch.add(line)
        told = tuple(segment.accepted_changes)
        _add_scores(branch, segment, [score for score in lineage.scores if score.ring == segment.ring])
        if following:
            own, later = _recipe(segment), _recipe(following)
            for label in (label for label in own | later if own.get(label) != later.get(label)):
                branch.add(
                    (
                        f"up to here, {label} was {own[label]}" if label in own else f"up to here, no {label} was set",
                        "yellow",
                    )
                )
    return tree


def _add_scores(branch: Tree, segment: Segment, scores: list[Score]) -> None:
    by_setup: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for score in scores:
        names = {"inputs": score.inputs, "truth": score.truth, "scorer": score.scorer, "weights": score.weights}
        setup = f"scores on {score.view}: " + ", ".join(f"{name} {short(tree)}" for name, tree in names.items() if tree)
        seed = f"train seed {score.train_seed}" if score.purpose == "check" else f"seed {score.seed}"
        by_setup[setup][score.purpose].append(number(score.value) + f" ({seed})" * (score.purpose != "query"))
    for setup, by_purpose in by_setup.items():
        scored = branch.add(setup)
        for purpose, values in by_purpose.items():
            scored.add((f"{purpose:<10}", "dim"), ", ".join(values))
    if guard := segment.guard:
        outcome = "passed" if guard.passed else "failed" if guard.complete else "did not complete"
        guarded = branch.add(f"{guard.candidate} {outcome} the guard")
        for line in guard_lines(guard):
            guarded.add(line)
    if segment.exposed_seeds:
        branch.add(("seeds exposed in this ring: " + ", ".join(map(str, segment.exposed_seeds)), "dim"))
    if segment.won:
        branch.add(("the ring's result", "green"))


def _recipe(segment: Segment) -> dict[str, str]:
    pins = {pin.tree: f"  {address} at {short(pin.commit)}" for address, pin in segment.pins.items()}
    lines = {
        "train": shlex.join(segment.command),
        "predict": shlex.join(segment.predict),
        "code": short(segment.code),
        "inputs": f"{short(segment.inputs)}  {segment.inputs_path}" if segment.inputs else "",
        "assets": ", ".join(f"{short(tree)}  {name}{pins.get(tree, '')}" for name, tree in segment.assets.items()),
        "needs": ", ".join(f"{short(tree)}  {name}" for name, tree in segment.needs.items() if tree),
        "params": ", ".join(f"{name}={dumps(value, ensure_ascii=False)}" for name, value in segment.params.items()),
        "ablate": ", ".join(segment.ablate),
        "PLAN": short(segment.plan) if segment.plan else "",
        "train seed": str(segment.train_seed) if segment.command else "",
        "environment": " ".join(
            [f"{short(segment.environment)} ", segment.program, *map("=".join, segment.env.items())]
        )
        * bool(segment.program),
    }
    grants = "".join(f"; may {how} {', '.join(paths)}" for how, paths in segment.granted.items() if paths)
    confined, network = "confined" if segment.confined else "not confined", "open" if segment.network else "closed"
    lines |= {"sandbox": f"{confined}, network {network}{grants}", "secrets": ", ".join(segment.secrets)}
    return {label: value for label, value in lines.items() if value}


def _spent(models: tuple[str, ...], cost: float) -> list[str]:
    return [*models, *[f"cost {number(cost)}"] * bool(cost)]


def _story(segment: Segment, told: tuple[Change, ...]) -> Iterator[str]:
    if segment.imported:
        yield f"imported: it ran on {segment.host}, as {segment.imported} of another workspace"
    if segment.restarted:
        yield "restarted on request"
    for change in segment.accepted_changes:
        if change.ring == (segment.imported or segment.ring) and change not in told:  # names recur after an import
            yield f"accepted a change of {', '.join(change.fields)} at step {change.step}: not a clean training"
    if segment.representative:
        yield f"its parent is a duplicate, for which {segment.representative} stands"
    for each in segment.engineers:
        facts = [each.reason or each.outcome or "running", f"{each.tries} {'try' if each.tries == 1 else 'tries'}"]
        facts += _spent(each.models, each.cost)
        held = {"prompt": each.prompt, "transcript": each.transcript, "logs": each.logs, "files": each.files}
        yield f"engineer: {', '.join(facts)}; " + ", ".join(
            f"{name} {short(tree)}" for name, tree in held.items() if tree
        )
    for review in segment.reviews:
        verdict = ", ".join(["accepted" if review.accept else "rejected", *_spent(review.models, review.cost)])
        yield "; ".join([f"{review.occasion} review: {verdict}", *review.reasons])
    for job in (job for job in segment.jobs if job.kind == "train" and job.purpose != "probe"):
        begun = (
            f"resumed at step {job.resumed_from.step} from {short(job.resumed_from.hash)}"
            if job.resumed_from
            else "began"
        )
        ended = "running" if job.seconds is None else f"{job.reason or job.outcome} after {span(job.seconds)}"
        on = "" if job.view == DEFAULT_VIEW else f"{'a check on' if job.purpose == 'check' else 'for'} {job.view}: "
        yield f"{on}{begun}, {ended}" + (f" ({words})" if (words := progress_words(job.progress)) else "")
    if used := [job.usage for job in segment.jobs if job.usage]:
        parts = [
            f"CPU {span(sum(each.cpu_s for each in used))}",
            f"I/O {size(sum(each.io_bytes or 0 for each in used))}",
        ]
        parts += [f"GPU {span(sum(each.gpu_s or 0 for each in used))}"] * any(each.gpu_s is not None for each in used)
        peak = size(max(each.peak_memory_bytes or 0 for each in used))
        yield f"{counted(len(used), 'job')} used {', '.join(parts)}, and at most {peak} of memory"
    if (
        segment.reason
        and segment.reason not in [job.reason for job in segment.jobs]
        and "its engineer" not in segment.reason
    ):
        yield segment.reason
    if segment.checkpoint and not segment.weights:
        yield f"checkpoint {short(segment.checkpoint.hash)} at step {segment.checkpoint.step}"
    yield from (f"weights {short(tree)}" for tree in dict.fromkeys(segment.weights.values()))
    yield from (f"controller replaced at {local(moment)}" for moment in segment.recovered_at)
    yield from (f"ring ended by {each.by} ({each.user}) at {local(each.at)}" for each in segment.ended_by)
