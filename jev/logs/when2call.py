"""Decisions from When2Call: which of four written responses suits a request, given the tools at hand."""

from pathlib import Path

import msgspec

from jevctl.jev.decisions import Decision, Prompt, require_options, task_named_for
from jevctl.jev.history import plain, render
from jevctl.jsonl import Line, read_lines
from jevctl.llm.chat import Message

_SHAPE = "A When2Call row has `question`, `answers`, `correct_answer` and `tools`, each tool a JSON text."


class _Parameters(msgspec.Struct):
    required: list[str] = []


class _Tool(msgspec.Struct):
    name: str
    description: str = ""
    parameters: _Parameters = msgspec.field(default_factory=_Parameters)


class _Row(msgspec.Struct):
    question: str
    answers: dict[str, str]
    correct_answer: str
    tools: list[str]
    orig_tools: list[str] = []  # before some were taken away; only for grouping


def read_when2call(file: Path) -> list[Decision]:
    return [_decision(line, line.parse(_Row, _SHAPE)) for line in read_lines(file)]


def _decision(line: Line, row: _Row) -> Decision:
    tools, original = (
        [line._replace(text=text).parse(_Tool, _SHAPE) for text in each] for each in (row.tools, row.orig_tools)
    )
    listed = [
        Message("system", f"{tool.name}({plain(tool.parameters.required)}): {plain(tool.description)}")
        for tool in tools
    ]
    prompt = Prompt(render([*listed, Message("user", row.question)]), "Which response is right?", row.answers)
    require_options(line, "correct_answer", [row.correct_answer], prompt)
    return prompt.labelled([row.correct_answer], task=task_named_for(sorted(tool.name for tool in original or tools)))
