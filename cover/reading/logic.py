"""Joining facts into what a rule demands."""

from collections.abc import Iterable
from typing import NamedTuple


class Truth(NamedTuple):
    """Two CEL conditions. They differ where a part of the text, or a record that it leaves open, is for the judge."""

    surely: str
    possibly: str

    def __invert__(self) -> "Truth":
        return Truth(*({"true": "false", "false": "true"}.get(each, f"!({each})") for each in reversed(self)))


TRUE, FALSE, UNKNOWN = Truth("true", "true"), Truth("false", "false"), Truth("false", "true")


def every(parts: Iterable[Truth]) -> Truth:
    return _joined(list(parts), "&&", "true", "false")


def some(parts: Iterable[Truth]) -> Truth:
    return _joined(list(parts), "||", "false", "true")


def implies(condition: Truth, demand: Truth) -> Truth:
    return some([~condition, demand])


def _joined(parts: list[Truth], op: str, neutral: str, decisive: str) -> Truth:
    def side(sources: list[str]) -> str:
        sources = [source for source in sources if source != neutral]
        if decisive in sources or not sources:
            return decisive if sources else neutral
        return sources[0] if len(sources) == 1 else f" {op} ".join(f"({source})" for source in sources)

    return Truth(side([part.surely for part in parts]), side([part.possibly for part in parts]))
