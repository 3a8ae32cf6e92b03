"""A guard's bounds against the margin that they had to exceed."""

from statistics import fmean

from markupsafe import Markup

from jevctl.cli.wording import counted, number
from jevctl.controller.core.bound import clears
from jevctl.controller.result import Guard
from jevctl.report.drawing import GREEN, INK, MUTED, RED, Drawing


def draw_bounds(guard: Guard) -> Markup:
    """Of a complete guard."""
    differences = [each for each in guard.differences if each is not None]
    rows = [(counted(len(differences), "seed"), fmean(differences), guard.lcb)]
    if guard.items:
        rows.append((counted(guard.items.n, "item"), guard.items.mean, guard.items.lcb))
    drawing = Drawing("The guard's mean gain and lower bounds", 420, 70 + 48 * len(rows))
    axes = drawing.axes
    axes.axvline(guard.margin, color=INK, linewidth=1)
    axes.text(guard.margin, 1, "margin", transform=axes.get_xaxis_transform(), ha="center", va="bottom", color=INK)
    axes.plot(differences, [0] * len(differences), "|", color=MUTED, markersize=7)
    for row, (_, mean, lcb) in enumerate(rows):
        colour = GREEN if clears(lcb, guard.margin) else RED
        axes.plot(mean, row, "o", color=colour, url=drawing.mark(f"mean gain {number(mean)}"))
        if lcb is not None:
            axes.plot((lcb, mean), (row, row), color=colour, linewidth=2, marker="|", markevery=[0], markersize=11)
            label = number(mean) if lcb == mean else f"≥ {number(lcb)}"
            axes.annotate(label, (lcb, row), (0, 8), textcoords="offset points", ha="center", color=colour)
    axes.set_yticks(range(len(rows)), [name for name, *_ in rows])
    axes.set(ylim=(len(rows) - 0.6, -0.7), xlabel="gain over the baseline: mean and lower bound")
    axes.margins(x=0.12)
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.spines.left.set_visible(False)
    return drawing.svg()
