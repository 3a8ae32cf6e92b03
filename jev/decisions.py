"""A decision: one multiple-choice step of an agent."""

from collections.abc import Iterable
from pathlib import Path
from sys import intern
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from blake3 import blake3
from msgspec.structs import replace

from jevctl.errors import suggest
from jevctl.jsonl import Line, read_lines

Point = Literal["tool", "argument", "action", "memory_read", "memory_write", "reflect", "stop", "route"]
POINTS: tuple[Point, ...] = get_args(Point)
Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]

NO_TOOL = "none"  # the option of calling no tool

_Kind = TypeVar("_Kind", bound="Prompt")
_SHAPE = (
    'A decision looks like {"state": "text", "question": "Which tool next?", '
    '"options": {"name": "description"}, "answer": ["name"]}'
)


class Prompt(msgspec.Struct, frozen=True, omit_defaults=True):
    """All of a decision that a model may see."""

    state: str
    question: str
    options: dict[str, str]
    point: Point = "tool"

    @property
    def id(self) -> str:
        """Ties a prediction to its decision. It comes from the prompt alone, so it cannot give the answer away."""
        return blake3(msgspec.json.encode([self.state, self.question, self.options], order="sorted")).hexdigest(8)

    def labelled(self, answer: list[str], **facts: Any) -> "Decision":
        return Decision(self.state, self.question, self.options, self.point, answer=answer, **facts)


class Decision(Prompt, frozen=True, kw_only=True):
    answer: list[str]  # every acceptable option
    teacher: dict[str, Probability] | None = None
    task: str | int | None = None  # a split keeps each task's decisions together
    label: Literal["truth", "llm"] = "truth"  # figures on an LLM's own choices are agreement, not accuracy
    llm: str | None = None  # what the large model chose
    success: bool | None = None  # of the task
    after_error: bool = False  # an earlier step of the task was wrong

    @property
    def group(self) -> str:
        """The same for decisions that are not independent of each other."""
        return f"state {self.state}" if self.task is None else f"task {self.task}"

    @property
    def tools(self) -> set[str]:
        return self.options.keys() - {NO_TOOL} if self.point == "tool" else set()

    @property
    def acceptable(self) -> list[bool]:
        return [name in self.answer for name in self.options]

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


def task_named_for(shared: object) -> str:
    """For data that names no tasks: one for all the decisions that share this."""
    return blake3(msgspec.json.encode(shared)).hexdigest(8)


def parse_decision(line: Line) -> Decision:
    decision = _parse(line, Decision)
    if not decision.answer:
        raise line.error("`answer` is empty", "List every acceptable option; add an option for doing nothing.")
    require_options(line, "answer", decision.answer, decision)
    require_options(line, "teacher", decision.teacher or {}, decision)
    return decision


def require_options(line: Line, field: str, names: Iterable[str], prompt: Prompt) -> None:
    for name in names:
        if name not in prompt.options:
            raise line.error(f"`{field}` names {name!r}, which is not among the options", suggest(name, prompt.options))


def read_decisions(file: Path) -> list[Decision]:
    return [parse_decision(line) for line in read_lines(file)]


def read_prompts(file: Path) -> list[Prompt]:
    """Decisions with or without their answers, which are not read."""
    return [_parse(line, Prompt) for line in read_lines(file)]


def _parse(line: Line, kind: type[_Kind]) -> _Kind:
    parsed = line.parse(kind, _SHAPE)
    if not parsed.options:
        raise line.error("`options` is empty", 'Give at least one option, as {"name": "description"}.')
    # Most decisions repeat the same tools, whose texts would be most of the memory.
    options = dict(zip(map(intern, parsed.options), map(intern, parsed.options.values()), strict=True))
    return replace(parsed, options=options)
