"""How things are put for people. Users' text passes through `text`, so that no terminal obeys it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import click

from jevctl.cli.terminal import inert

_COLOURS = {
    "green": ("done", "sealed"),
    "cyan": ("running", "searching", "finalizing"),
    "dim": ("waiting", "duplicate"),
    "yellow": ("carried_over", "rejected"),
    "red": ("failed", "stalled", "interrupted", "crashed"),
}
STYLES = {name: colour for colour, names in _COLOURS.items() for name in names}


def text(*parts: str | tuple[str, str]) -> str:
    """A part is text, or text and its style: a colour, bold or dim. `click.echo` drops styles for a file."""
    return "".join(inert(part) if isinstance(part, str) else _styled(*part) for part in parts)


def _styled(words: str, style: str) -> str:
    if style in ("bold", "dim"):
        return click.style(inert(words), bold=style == "bold" or None, dim=style == "dim" or None)
    return click.style(inert(words), fg=style)


class Tree:
    def __init__(self, *parts: str | tuple[str, str]) -> None:
        self.parts = parts
        self.branches: list[Tree] = []

    def add(self, *parts: str | tuple[str, str]) -> "Tree":
        self.branches.append(Tree(*parts))
        return self.branches[-1]

    def lines(self) -> Iterator[str]:
        yield text(*self.parts).replace("\n", "\\n")
        for branch in self.branches:
            guides = ("└── ", "    ") if branch is self.branches[-1] else ("├── ", "│   ")
            yield from (_styled(guides[index > 0], "dim") + line for index, line in enumerate(branch.lines()))

    def __str__(self) -> str:
        return "\n".join(self.lines())


def state(name: str) -> tuple[str, str]:
    return name, STYLES[name]


def short(hash: str | None) -> str:
    return hash[:12] if hash else "none"


def span(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def local(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M:%S}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: int) -> str:
    from humanfriendly import format_size  # slow to import

    return str(format_size(count, binary=True))


def number(value: float | None) -> str:
    return "none" if value is None else f"{value:.4g}" if abs(value) < 1000 else f"{value:,.1f}"


def progress_words(progress: dict[str, Any]) -> str:
    rest = dict(progress)
    step, total = rest.pop("step", None), rest.pop("total", None)
    words = [] if step is None else [f"step {step}" + ("" if total is None else f"/{total}")]
    words += [f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}" for name, value in rest.items()]
    return ", ".join(words[:5]).replace("\n", " ")
