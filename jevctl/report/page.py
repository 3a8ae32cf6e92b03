"""The report: one page, with no script and nothing to fetch."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from jevctl import __version__
from jevctl.cli import wording
from jevctl.cli.lineage import lineage_tree
from jevctl.cli.terminal import inert
from jevctl.cli.verdict import guard_lines
from jevctl.controller.core.tasks import kind_of
from jevctl.controller.lineage import Lineage
from jevctl.controller.result import Guard, evidence_in_prospect
from jevctl.controller.status import NodeStatus, Rank
from jevctl.report import timeline, tree
from jevctl.report.activity import efforts_of
from jevctl.report.bounds import draw_bounds
from jevctl.report.chronicle import Chronicle
from jevctl.report.curves import curves_of, draw_curves
from jevctl.report.drawing import SERIES, anchor, house_style
from jevctl.report.files import replacing

_OPENING = "<!doctype html><!-- jevctl report -->\n"
_MOST_METRICS = 12


class Row(NamedTuple):
    name: str
    ring: str  # the last one that had it
    status: NodeStatus
    rank: Rank | None
    lineage: Lineage


def write_page(chronicle: Chronicle, file: Path) -> None:
    with replacing(file, _OPENING) as stream, house_style():
        stream.write(_OPENING + _environment().get_template("page.html").render(_facts(chronicle)))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("jevctl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    words = (wording.counted, wording.local, wording.number, wording.short, wording.size, wording.span)
    helpers = (*words, wording.progress_words, anchor, kind_of, lineage_tree, guard_lines, timeline.elapsed_s)
    environment.filters |= {helper.__name__: helper for helper in helpers} | {"tone": _tone}
    return environment


def _facts(chronicle: Chronicle) -> dict[str, object]:
    ring, status, rows = chronicle.rings[-1], chronicle.status, _rows(chronicle)
    winner, baseline = status.result.winner if status.result else None, ring.project.selection.baseline
    guard, guard_ring = _evidence(chronicle)
    kinds = timeline.colours_of_kinds(chronicle.rings)
    return {
        "chronicle": chronicle,
        "ring": ring,
        "status": status,
        "rows": rows,
        "winner": winner,
        "baseline": baseline,
        "guard": guard,
        "guard_ring": guard_ring,
        "bounds": draw_bounds(guard) if guard and guard.complete else None,
        "prospect": evidence_in_prospect(ring.lock),
        "kinds": kinds,
        "endings": timeline.ENDINGS,
        "timelines": {each.name: timeline.draw_timeline(each, kinds) for each in chronicle.rings},
        "tree": _tree(chronicle, rows, winner, baseline),
        "scale": tree.SCALE,
        "unscored": {
            row.status.state: tree.colour_of(_tone(row.status.state)) for row in rows if row.status.score is None
        },
        **_curves(chronicle, sorted((row.name for row in rows), key=lambda name: name != winner)),
        "efforts": efforts_of(chronicle),
        "mishaps": [job for each in chronicle.rings for job in each.jobs.values() if timeline.ended_badly(job)],
        "written_at": f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %Z}",
        "version": __version__,
    }


def _evidence(chronicle: Chronicle) -> tuple[Guard | None, str]:
    """The guard behind the result, and its ring: an earlier one, for a node that stands by an earlier win."""
    ring, result = chronicle.rings[-1], chronicle.status.result
    if result and ring.project.selection.baseline not in (None, result.winner):
        for segment in reversed(chronicle.lineages[result.winner].segments):
            if segment.won and segment.guard and segment.guard.passed and segment.guard.candidate == result.winner:
                return segment.guard, segment.ring
    return result.guard if result else None, ring.name


def _rows(chronicle: Chronicle) -> list[Row]:
    """In the order of the leaderboard, then the unranked, and last those that the latest ring no longer has."""
    ranks, rows = {rank.node: rank for rank in chronicle.status.leaderboard}, []
    for name in dict.fromkeys([*ranks, *chronicle.status.nodes, *chronicle.lineages]):
        status = chronicle.statuses[chronicle.last_ring_of(name).name]
        rows.append(Row(name, status.ring, status.nodes[name], ranks.get(name), chronicle.lineages[name]))
    return rows


def _tree(chronicle: Chronicle, rows: list[Row], winner: str | None, baseline: str | None) -> Markup | None:
    by_name, scorer, twigs = {row.name: row for row in rows}, chronicle.rings[-1].project.scorer, {}
    for name, lineage in chronicle.lineages.items():
        node = by_name[name].status
        twigs[name] = tree.Twig(next(iter(lineage.parents), None), node.state, _tone(node.state), node.score)
    if not any(twig.parent for twig in twigs.values()):
        return None
    return tree.draw_tree(twigs, scorer.sign if scorer else 1, winner, baseline)


def _curves(chronicle: Chronicle, nodes: list[str]) -> dict[str, object]:
    curves = curves_of(chronicle, nodes)
    shown = dict(list(curves.items())[:_MOST_METRICS])
    having = {curve.node for each in shown.values() for curve in each}
    colours = dict(zip((name for name in nodes if name in having), SERIES, strict=False))
    width_px = 1040 if len(shown) == 1 else 510
    return {
        "curves": {metric: draw_curves(metric, each, colours, width_px) for metric, each in shown.items()},
        "series": colours,
        "grey_curves": len(having) - len(colours),
        "more_metrics": len(curves) - len(shown),
    }


def _tone(state: str) -> str:
    return wording.STYLES.get(state, "dim")
