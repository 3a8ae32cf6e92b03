"""Matplotlib figures as SVG within the page. They need no script: a mark carries its own tooltip and link."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure

from jevctl.cli.terminal import inert

INK, MUTED, FAINT = "#1c2430", "#667085", "#cdd3dc"
BLUE, GREEN, AMBER, RED, VIOLET = "#2f6fde", "#1a9362", "#e09b1a", "#d6402f", "#8a5cd1"
SERIES = (BLUE, "#e8742c", GREEN, VIOLET, "#d6479b", "#12a3b4", "#a07a2c", INK)

_DPI = 96  # that of CSS pixels
_STYLE = {
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "jevctl",
    "text.parse_math": False,  # a $ in a user's text is a $
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "grid.color": "#eceff3",
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Whatever the user's matplotlibrc says."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw them
        yield


class Drawing:
    def __init__(self, description: str, width_px: float, height_px: float) -> None:
        self._description = description
        self._figure = Figure(figsize=(width_px / _DPI, height_px / _DPI), layout="constrained")
        self._marks: list[Markup] = []
        self.axes = self._figure.subplots()

    def mark(self, tooltip: str, node: str | None = None) -> str:
        """To be given to an artist as its `url`."""
        link = Markup(' href="#{}"').format(anchor(node)) if node else ""
        self._marks.append(Markup("<a{}><title>{}</title>").format(link, inert(tooltip)))
        return f"mark:{len(self._marks) - 1}"

    def svg(self) -> Markup:
        stream = io.StringIO()
        bare = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        self._figure.savefig(stream, format="svg", transparent=True, metadata=bare)
        # Matplotlib escapes all text, so each < here opens one of its own elements.
        size, body = re.split(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', stream.getvalue())[1:]
        body = re.sub(r'<g id="[^"]*">', "<g>", body)  # every figure counts them from 1
        body = re.sub(r'<a xlink:href="mark:(\d+)"[^>]*>', lambda found: self._marks[int(found[1])], body)
        return Markup('<svg class="plot" role="img" aria-label="{}" {}>{}').format(
            self._description, Markup(size), Markup(body)
        )


def anchor(node: str) -> str:
    return f"node-{node}"


def clipped(text: str, most: int = 28) -> str:
    """The nodes of a sweep differ at the end of their names."""
    return inert(text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 + 1 - most :]}")
