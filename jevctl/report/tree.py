"""The search tree, drawn from each node's parent."""

from collections import defaultdict
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_hex

from jevctl.cli.wording import number
from jevctl.report.drawing import AMBER, FAINT, GREEN, INK, MUTED, RED, Drawing, clipped

_MOST_LABELLED = (40, 7)  # leaves, and generations
SCALE = ("#d5e3fa", "#123f94")  # from the worst score to the best
_TONES = {"cyan": "#12a3b4", "yellow": AMBER, "red": RED, "green": "#98a2b3"}  # by the terminal's colour of the state


class Twig(NamedTuple):
    parent: str | None
    state: str
    tone: str
    score: float | None


def colour_of(tone: str) -> str:
    """Of a node without a score."""
    return _TONES.get(tone, FAINT)


def draw_tree(twigs: dict[str, Twig], sign: int, winner: str | None, baseline: str | None) -> Markup:
    places = _layout(twigs)
    leaves, depth = round(max(y for _, y in places.values())) + 1, max(x for x, _ in places.values()) + 1
    labelled = leaves <= _MOST_LABELLED[0] and depth <= _MOST_LABELLED[1]
    drawing = Drawing("The search tree", 1040, 34 * leaves + 20 if labelled else min(12 * leaves + 70, 620))
    axes, line, name = drawing.axes, set(), winner
    while name in twigs and name not in line:
        line.add(name)
        name = twigs[name].parent
    for chosen, colour, width in (False, FAINT, 1.0 if labelled else 0.7), (True, GREEN, 2.0):
        edges = [
            _elbow(places[twig.parent], places[name], 0.1 if labelled else 0.5)
            for name, twig in twigs.items()
            if twig.parent in places and (name in line) == chosen
        ]
        axes.add_collection(LineCollection(edges, colors=colour, linewidths=width, zorder=1))

    ranks = sorted({sign * twig.score for twig in twigs.values() if twig.score is not None})
    shades = LinearSegmentedColormap.from_list("scores", SCALE)
    faces, urls = [], []
    for name, twig in twigs.items():
        if twig.score is None:
            faces.append(colour_of(twig.tone))
        else:  # by rank, so that one very bad score does not wash out the rest
            faces.append(to_hex(shades((ranks.index(sign * twig.score) + 1) / len(ranks))))
        said = twig.state.replace("_", " ") if twig.score is None else number(twig.score)
        urls.append(drawing.mark(f"{name}: {said}", name))
        role = "winner" if name == winner else "baseline" if name == baseline else None
        if labelled or role:
            label = f"{clipped(name, 130 // max(depth, 3) - 4 if labelled else 28)}: {said}"
            flipped = not labelled and places[name][0] > depth * 0.7
            axes.annotate(
                f"{label} ({role})" if role else label,
                places[name],
                (-6 if flipped else 6, 5),
                textcoords="offset points",
                ha="right" if flipped else "left",
                color=INK if role else MUTED,
                weight="bold" if name == winner else "normal",
                bbox=None if labelled else {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1},
            )
    across, down = zip(*(places[name] for name in twigs), strict=True)
    rims = [GREEN if name == winner else "white" for name in twigs]
    sizes = [(70 if labelled else 24) * (1.8 if name == winner else 1) for name in twigs]
    axes.scatter(across, down, sizes, faces, edgecolors=rims, linewidths=1 if labelled else 0.5, urls=urls, zorder=2)
    right = max(depth, 3) if labelled else depth * 1.02 - 0.8
    axes.set(xlim=(-0.015 * right, right), ylim=(leaves - 0.5 + leaves / 100, -0.9 - leaves / 100))
    axes.set_axis_off()
    return drawing.svg()


def _layout(twigs: dict[str, Twig]) -> dict[str, tuple[int, float]]:
    """Each leaf has a row, and a parent stands midway between its children. No recursion, as a line may be long."""
    children = defaultdict(list)
    for name, twig in twigs.items():
        children[twig.parent if twig.parent in twigs else None].append(name)
    depths: dict[str, int] = {}
    pending = [(root, 0) for root in reversed(children[None])]
    while pending:
        name, depth = pending.pop()
        depths[name] = depth
        pending += [(child, depth + 1) for child in reversed(children[name])]
    rows: dict[str, float] = {name: row for row, name in enumerate(name for name in depths if not children[name])}
    for name in reversed(depths):
        if below := children[name]:
            rows[name] = (rows[below[0]] + rows[below[-1]]) / 2
    return {name: (depth, rows[name]) for name, depth in depths.items()}


def _elbow(parent: tuple[int, float], child: tuple[int, float], stub: float) -> list[tuple[float, float]]:
    turn = child[0] - stub
    return [parent, (turn, parent[1]), (turn, child[1]), child]
