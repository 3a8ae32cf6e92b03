"""A ring's jobs against its deadlines."""

import math

from markupsafe import Markup
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, MultipleLocator

from jevctl.cli.wording import span
from jevctl.controller.core.state import Job, Ring
from jevctl.controller.core.tasks import kind_of
from jevctl.report.drawing import AMBER, BLUE, GREEN, INK, MUTED, RED, VIOLET, Drawing, clipped
from jevctl.supervisor.clock import seconds_since

_KINDS = {"train": BLUE, "predict": "#7cc4d6", "score": GREEN}
_OTHER_KINDS = (VIOLET, "#d6479b", "#a07a2c", MUTED)
ENDINGS = {"left unfinished": AMBER, "did not end well": RED}
_MOST_NAMED_ROWS = 24
_LEVELS = 3
_TICKS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, *(60 * each for each in (1, 2, 5, 10, 15, 30, 60, 120, 240, 480)))


def colours_of_kinds(rings: list[Ring]) -> dict[str, str]:
    kinds = dict.fromkeys(kind_of(job.start.task) for ring in rings for job in ring.jobs.values())
    others = sorted(kinds.keys() - _KINDS.keys())
    spare = {kind: _OTHER_KINDS[index % len(_OTHER_KINDS)] for index, kind in enumerate(others)}
    return {kind: colour for kind, colour in (_KINDS | spare).items() if kind in kinds}


def ended_badly(job: Job) -> bool:
    return job.end is not None and job.end.outcome not in ("finished", "unfinished")


def elapsed_s(ring: Ring) -> float:
    """Until its seal, or until now. No job outlives the stop, whatever became of the controller."""
    if ring.settled:
        return ring.settled.at_s
    ends = [job.end.at_s if job.end else job.start.at_s for job in ring.jobs.values()]
    return max([min(seconds_since(ring.locked.origin), ring.timetable.stop_s), *ends, 0.0])


def draw_timeline(ring: Ring, colours: dict[str, str]) -> Markup:
    now_s, times = elapsed_s(ring), ring.timetable
    spans = {number: (job.start.at_s, job.end.at_s if job.end else now_s) for number, job in ring.jobs.items()}
    labels, rows = _rows(ring, spans)
    # A ring that is over early would be a sliver beside its stop.
    width_s = max(now_s, times.stop_s) if times.stop_s <= 3 * now_s else max(now_s * 1.15, 0.1)
    drawing = Drawing(f"The jobs of {ring.name} over time", 1040, 76 + min(20 * max(len(labels), 1), 480))
    axes, bars, faces, urls, ends = drawing.axes, [], [], [], []
    for number, job in ring.jobs.items():
        (start_s, end_s), row = spans[number], rows[number]
        urls.append(drawing.mark(_tooltip(job, end_s - start_s), job.start.node))
        end_s = max(end_s, start_s + width_s / 1000)
        # A job that another waits for, as an engineer does for its tries, must not hide that one.
        top = row - (0.05 if job.start.purpose in ("query", "try") else 0.34)
        bars.append([(start_s, top), (end_s, top), (end_s, row + 0.34), (start_s, row + 0.34)])
        faces.append(colours[kind_of(job.start.task)])
        if job.end and job.end.outcome != "finished":
            ends.append((end_s, row, RED if ended_badly(job) else AMBER))
    axes.add_collection(PolyCollection(bars, facecolors=faces, edgecolors="white", linewidths=0.2, urls=urls))
    for end_s, row, colour in ends:
        axes.plot(end_s, row, "D", color=colour, markersize=5, markeredgecolor="white", markeredgewidth=0.6)

    axes.axvspan(times.wrap_up_s, times.cutoff_s, color=AMBER, alpha=0.13, linewidth=0, zorder=0)
    axes.axvspan(times.cutoff_s, times.stop_s, color=MUTED, alpha=0.07, linewidth=0, zorder=0)
    moments = [(times.cutoff_s, "cutoff", INK), (times.stop_s, "stop", RED)]
    moments += [(now_s, "sealed" if ring.settled else "now", MUTED)] * (now_s != times.stop_s)
    moments += [(each.at_s, each.by, VIOLET) for each in ring.end_requests]
    moments += [(each.at_s, "recovered", VIOLET) for each in ring.recoveries]
    _draw_moments(drawing, sorted(moments), width_s)

    axes.set(xlim=(0, width_s * 1.004), ylim=(max(len(labels), 1) - 0.4, -0.6))
    axes.set_yticks(range(len(labels)), labels if len(labels) <= _MOST_NAMED_ROWS else [""] * len(labels))
    axes.tick_params(axis="y", length=0)
    step_s = next((each for each in _TICKS_S if width_s / each <= 12), 86400 * (1 + width_s // (12 * 86400)))
    axes.xaxis.set_major_locator(MultipleLocator(step_s))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda at_s, _: span(at_s).replace(".0s", "s")))
    return drawing.svg()


def _draw_moments(drawing: Drawing, moments: list[tuple[float, str, str]], width_s: float) -> None:
    """A label stands left of its line, and a level higher where it would cover another."""
    axes, taken_until = drawing.axes, [-math.inf] * _LEVELS
    for at_s, name, colour in moments:
        if at_s <= width_s:
            line = axes.axvline(at_s, color=colour, linewidth=1, linestyle="-" if colour in (INK, RED) else ":")
            line.set_url(drawing.mark(f"{name} at {span(at_s)}"))
        else:
            name = f"{name} at {span(at_s)} →"
        across = min(at_s / width_s, 1.0)
        levels = (level for level, until in enumerate(taken_until) if until < across - 0.0075 * (len(name) + 1))
        if (level := next(levels, None)) is not None:
            taken_until[level] = across
            above = (0, 3 + 10 * level)
            axes.annotate(name, (across, 1), above, "axes fraction", "offset points", ha="right", color=colour)


def _rows(ring: Ring, spans: dict[int, tuple[float, float]]) -> tuple[list[str], dict[int, int]]:
    """A row for each node. With many nodes, as few rows as keep the jobs apart."""
    nodes = list(dict.fromkeys(job.start.node for job in ring.jobs.values()))
    if len(nodes) <= _MOST_NAMED_ROWS:
        return list(map(clipped, nodes)), {number: nodes.index(job.start.node) for number, job in ring.jobs.items()}
    free_from: list[float] = []
    rows = {}
    for number, (start_s, end_s) in spans.items():
        row = rows[number] = next((row for row, at_s in enumerate(free_from) if at_s <= start_s), len(free_from))
        free_from[row : row + 1] = [end_s]
    return [f"lane {row + 1}" for row in range(len(free_from))], rows


def _tooltip(job: Job, seconds: float) -> str:
    start, end = job.start, job.end
    ending = (end.reason or end.outcome) if end else "not ended"
    resumed = f", from step {start.resume.step}" if start.resume else ""
    what = f"{kind_of(start.task)} ({start.purpose}) on {start.view}{resumed}"
    return f"{start.node}, job {start.job}\n{what}\n{span(seconds)}: {ending}"
