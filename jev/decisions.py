"""A decision: one multiple-choice step of an agent."""

from pathlib import Path

import msgspec

from jevctl.errors import suggest
from jevctl.jev.jsonl import Line, read_lines

NO_TOOL = "none"  # the option of calling no tool

_SHAPE = (
    'A decision looks like {"state": "text", "question": "Which tool next?", '
    '"options": {"name": "description"}, "answer": ["name"]}'
)


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    state: str
    question: str
    options: dict[str, str]
    answer: list[str]  # every acceptable option
    teacher: dict[str, float] | None = None
    task: str | int | None = None  # a split keeps each task's decisions together

    @property
    def tools(self) -> set[str]:
        return self.options.keys() - {NO_TOOL}

    @property
    def acceptable(self) -> list[bool]:
        return [name in self.answer for name in self.options]

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


def parse_decision(line: Line) -> Decision:
    decision = line.parse(Decision, _SHAPE)
    if not decision.options:
        raise line.error("`options` is empty", 'Give at least one option, as {"name": "description"}.')
    if not decision.answer:
        raise line.error("`answer` is empty", "List every acceptable option; add an option for doing nothing.")
    for field, names in ("answer", decision.answer), ("teacher", decision.teacher or {}):
        for name in names:
            if name not in decision.options:
                cause = f"`{field}` names {name!r}, which is not among the options"
                raise line.error(cause, suggest(name, decision.options))
    return decision


def read_decisions(file: Path) -> list[Decision]:
    return [parse_decision(line) for line in read_lines(file)]
