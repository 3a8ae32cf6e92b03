"""`jevctl status`."""

from collections import defaultdict
from collections.abc import Iterator

import click

from jevctl.cli.options import json_option
from jevctl.cli.terminal import show_json, tell
from jevctl.cli.verdict import leaderboard_lines, reserve_lines, result_lines, shelved_line
from jevctl.cli.wording import STYLES, counted, local, number, progress_words, short, span, text
from jevctl.controller.status import JobStatus, NodeStatus, Status, read_status
from jevctl.controller.workspace import find_workspace

_BAR_CELLS = 16
_DEEPEST_GUIDE = 40


@click.command()
@click.argument("ring", required=False)
@click.option("--watch", is_flag=True, help="Follow the ring until it is over.")
@json_option
def status_command(ring: str | None, watch: bool, json: bool) -> None:
    """Show a ring, by default the latest, and its nodes."""
    workspace = find_workspace()
    if workspace.order_parcel.exists():
        from jevctl.controller.allocations import queued_job

        if job := queued_job(workspace):
            tell(f"Slurm job {job.id} is to run the next ring: {job.state.lower()} ({job.reason}).")
    status = read_status(workspace, ring)
    if watch and status.state in ("searching", "finalizing"):
        from jevctl.cli.watch import follow

        follow(workspace, status.ring)
        status = read_status(workspace, status.ring)
    print_status(status, json)


def print_status(status: Status, json: bool) -> None:
    if json:
        show_json(status)
    else:
        click.echo("\n".join(status_lines(status)))


def phase(status: Status) -> str:
    if status.state != "searching":
        return status.state
    return f"{'wrapping up' if status.wrapping_up else 'searching'}, {span(status.seconds_to_cutoff)} to cutoff"


def status_lines(status: Status, most_rows: int | None = None) -> Iterator[str]:
    facts = [f"lock {short(status.lock)}"]
    facts += [f"snapshot {short(status.snapshot)}"] if status.snapshot else []
    facts += [f"ended by {status.ended_by}"] if status.ended_by else []
    yield text((status.ring, "bold"), "  ", (phase(status), STYLES[status.state]), "  ", "  ".join(facts))
    times = f"started {local(status.started_at)}  cutoff {local(status.cutoff_at)}  stop {local(status.stop_at)}"
    yield text((times, "dim"))
    labels = dict(_branches(status)) if status.search and most_rows is None else {name: name for name in status.nodes}
    nodes = [(name, status.nodes[name]) for name in labels]
    if most_rows is not None and len(nodes) > most_rows:
        nodes = sorted(nodes, key=lambda pair: pair[1].state != "running")[:most_rows]
    name_width, state_width = max(len(labels[name]) for name, _ in nodes), max(len(node.state) for _, node in nodes)
    for name, node in nodes:
        state = (node.state.ljust(state_width), STYLES[node.state])
        yield text(f"  {labels[name]:{name_width}}  ", state, "  ") + _details(node)
        yield from (_job_line(job, name_width) for job in status.jobs if job.node == name)
    if len(nodes) < len(status.nodes):
        yield f"  … and {len(status.nodes) - len(nodes)} more"
    if status.search:
        cost = f", for a reported cost of {number(status.cost)}" * bool(status.cost)
        stopped = f"; it has stopped: {status.search.stopped}" if status.search.stopped else ""
        yield text(("search", "bold"), f"  {counted(status.search.nodes, 'node')} so far{cost}{stopped}")
        if status.search.shelved:
            yield text((shelved_line(status.search.shelved), "yellow"))
    if status.leaderboard and most_rows is None:
        yield from leaderboard_lines(status.leaderboard)
    if status.reserve and most_rows is None and (status.state != "sealed" or not status.reserve.fits):
        heading, *sums = reserve_lines(status.reserve)
        yield from (text((heading, "bold")), *(text(f"  {line}") for line in sums))
    if status.result and most_rows is None:
        yield from result_lines(status.result)
    if status.no_result:
        yield text(("no result", "red"), f": {status.no_result}")
    if status.state == "crashed":
        yield "Its controller is gone. `jevctl recover` takes it over; `jevctl seal` ends it."
    elif status.snapshot and any(node.state == "carried_over" for node in status.nodes.values()):
        yield f"To go on: jevctl continue --from {status.ring}"


def _branches(status: Status) -> Iterator[tuple[str, str]]:
    """Each node below its parent, and its name with the tree's lines before it."""
    children = defaultdict(list)
    for name, node in status.nodes.items():
        children[node.parent].append(name)
    pending = [(name, "", "") for name in reversed(children[None])]
    while pending:
        name, guide, below = pending.pop()
        yield name, guide + name
        below = below if len(below) < _DEEPEST_GUIDE else f"…{below[3:]}"
        for place, child in enumerate(reversed(children[name])):
            pending.append((child, below + ("├ " if place else "└ "), below + ("│ " if place else "  ")))


def _job_line(job: JobStatus, indent: int) -> str:
    doing = f"idle for {span(job.idle_seconds)}" if job.activity == "idle" else job.activity
    flag = ("; flagged: busy, but its step no longer rises", "yellow") if job.stuck else ""
    return text((f"  {'':{indent}}  {job.kind}, {span(job.seconds)}: {doing} ({job.evidence})", "dim"), flag)


def _details(node: NodeStatus) -> str:
    step, total = node.progress.get("step"), node.progress.get("total")
    bar = ""
    if node.state == "running" and isinstance(step, int) and isinstance(total, int) and 0 <= step <= total > 0:
        full = _BAR_CELLS * step // total
        bar = text(("━" * full, "cyan"), ("─" * (_BAR_CELLS - full), "dim"), " ")
    held = f"checkpoint {node.checkpoint.step}" if node.checkpoint else None
    score = None if node.score is None else f"score {number(node.score)}"
    weights = f"weights {short(node.weights)}" if node.weights else held
    return bar + text("; ".join(filter(None, (node.reason, score, progress_words(node.progress), weights))))
