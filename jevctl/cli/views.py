"""How things are worded for people. Users' text is only ever shown as `Text`, so it is never taken for markup."""

import sys
from datetime import datetime
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from jevctl.cli.terminal import inert, show_json
from jevctl.controller.status import NodeStatus, Status

STYLES = {
    "done": "green",
    "sealed": "green",
    "running": "cyan",
    "searching": "cyan",
    "finalizing": "cyan",
    "waiting": "dim",
    "carried_over": "yellow",
    "failed": "red",
    "interrupted": "red",
    "crashed": "red",
}
_BAR_CELLS = 16


def text(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*(inert(part) if isinstance(part, str) else (inert(part[0]), part[1]) for part in parts))


def state(name: str) -> tuple[str, str]:
    return name, STYLES.get(name, "")


def short(hash: str | None) -> str:
    return hash[:12] if hash else "none"


def span(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}h{minutes % 60:02}m" if minutes >= 60 else f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
    )


def local(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M:%S}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def progress_words(progress: dict[str, Any]) -> str:
    rest = dict(progress)
    step, total = rest.pop("step", None), rest.pop("total", None)
    words = [] if step is None else [f"step {step}" + ("" if total is None else f"/{total}")]
    words += [f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}" for name, value in rest.items()]
    return ", ".join(words[:5]).replace("\n", " ")


def phase(status: Status) -> str:
    if status.state != "searching":
        return status.state
    return f"{'wrapping up' if status.wrapping_up else 'searching'}, {span(status.seconds_to_cutoff)} to cutoff"


def status_view(status: Status, most_rows: int | None = None) -> RenderableType:
    head = text((status.ring, "bold"), "  ", (phase(status), STYLES[status.state]), f"  lock {short(status.lock)}")
    if status.snapshot:
        head += text(f"  snapshot {short(status.snapshot)}")
    if status.ended_by:
        head += text(f"  ended by {status.ended_by}")
    times = f"started {local(status.started_at)}  cutoff {local(status.cutoff_at)}  stop {local(status.stop_at)}"
    nodes = list(status.nodes.items())
    if most_rows is not None and len(nodes) > most_rows:
        nodes = sorted(nodes, key=lambda pair: pair[1].state != "running")[:most_rows]
    table = Table.grid(padding=(0, 2))
    for wraps in (False, False, True):
        table.add_column(no_wrap=not wraps, overflow="fold")
    for name, node in nodes:
        table.add_row(text(f"  {name}"), text(state(node.state)), _details(node))
    notes = [f"  … and {len(status.nodes) - len(nodes)} more"] if len(nodes) < len(status.nodes) else []
    if status.state == "crashed":
        notes.append("Its controller is gone. `jevctl recover` takes it over; `jevctl seal` ends it.")
    elif status.snapshot and any(node.state == "carried_over" for node in status.nodes.values()):
        notes.append(f"To go on: jevctl continue --from {status.ring}")
    return Group(head, text((times, "dim")), table, *map(text, notes))


def _details(node: NodeStatus) -> Text:
    step, total = node.progress.get("step"), node.progress.get("total")
    bar = Text()
    if node.state == "running" and isinstance(step, int) and isinstance(total, int) and 0 <= step <= total > 0:
        full = _BAR_CELLS * step // total
        bar = text(("━" * full, "cyan"), ("─" * (_BAR_CELLS - full), "dim"), " ")
    held = f"checkpoint {node.checkpoint.step}" if node.checkpoint else None
    parts = (node.reason, progress_words(node.progress), f"weights {short(node.weights)}" if node.weights else held)
    return bar + text("; ".join(filter(None, parts)))


def print_view(view: RenderableType) -> None:
    if sys.stdout.isatty():
        Console(highlight=False).print(view)
        return
    # For a file or a pipe: no wrapping, and no padding at the ends of lines.
    console = Console(width=100_000, color_system=None)
    lines = console.render_lines(view, pad=False)
    print("\n".join("".join(segment.text for segment in line).rstrip() for line in lines), flush=True)


def print_status(status: Status, json: bool) -> None:
    if json:
        show_json(status)
    else:
        print_view(status_view(status))
