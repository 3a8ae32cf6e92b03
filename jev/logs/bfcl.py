"""Decisions from the single-turn sets of the Berkeley Function Calling Leaderboard."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from jevctl.errors import UsageError
from jevctl.jev.decisions import NO_TOOL, Decision, task_named_for
from jevctl.jev.harness.arguments import LEFT_OUT, parameters, slot
from jevctl.jev.logs.tools import tools_by_name
from jevctl.jev.prompts import tool_prompt
from jevctl.jsonl import Line, read_lines
from jevctl.llm.chat import Message, Role, Tool

_ROW_SHAPE = "A single-turn BFCL row has `id`, `question` (one list of messages, in a list) and `function`."
_ANSWER_SHAPE = 'A BFCL answer looks like {"id": "…", "ground_truth": [{"tool": {"argument": ["value"]}}]}'

_Calls = list[dict[str, dict[str, list[Any]]]]  # each tool's arguments, with their acceptable values


class _Message(msgspec.Struct):
    role: Role
    content: str


class _Row(msgspec.Struct):
    id: str
    question: Annotated[list[list[_Message]], msgspec.Meta(min_length=1, max_length=1)]
    function: list[Tool]

    @property
    def messages(self) -> list[Message]:
        return [Message(message.role, message.content) for message in self.question[0]]

    @property
    def irrelevant(self) -> bool:
        # By its id, so that a mislaid answers file cannot turn a whole set into "none".
        return "irrelevance" in self.id


class _Answer(msgspec.Struct):
    id: str
    ground_truth: _Calls


def read_bfcl(
    file: Path, answers_file: Path | None = None, *, offer_none: bool = True, arguments: bool = False
) -> list[Decision]:
    rows = [(line, line.parse(_Row, _ROW_SHAPE)) for line in read_lines(file)]
    answers = {}
    if not all(row.irrelevant for _, row in rows):
        answers = _read_answers(answers_file or file.parent / "possible_answer" / file.name)
    decisions = []
    for line, row in rows:
        decisions.append(choice := _decision(line, row, answers, offer_none))
        decisions += _arguments(row, answers.get(row.id, []), choice.task) if arguments else ()
    return decisions


def _read_answers(file: Path) -> dict[str, _Calls]:
    if not file.exists():
        raise UsageError(f"there is no answers file at {file}", "Put it there, or name it with --answers.")
    answers: dict[str, _Calls] = {}
    for line in read_lines(file):
        answer = line.parse(_Answer, _ANSWER_SHAPE)
        if answers.setdefault(answer.id, answer.ground_truth) != answer.ground_truth:
            raise line.error(f"{answer.id} already has another answer", "Keep one answer for each id.")
    return answers


def _decision(line: Line, row: _Row, answers: dict[str, _Calls], offer_none: bool) -> Decision:
    tools = tools_by_name(line, row.function)
    # Offered on every row or on no row: were it only where it is right, its presence would be the answer.
    prompt = tool_prompt(row.messages, row.function, offer_none=offer_none)

    if row.irrelevant and not offer_none:
        raise line.error(f"the answer to {row.id} is {NO_TOOL!r}", "Import this set without --no-none.")
    answer = [NO_TOOL] if row.irrelevant else sorted({tool for call in answers.get(row.id, ()) for tool in call})
    if not answer:
        raise line.error(f"{row.id} has no answer", "Name this set's own answers file with --answers.")
    if unknown := [name for name in answer if name not in prompt.options]:
        raise line.error(f"the answer {unknown[0]!r} is not among the tools", "Correct the row or its answer.")

    # Names alone: BFCL repeats tool sets with reworded descriptions, and those must stay on one side.
    return prompt.labelled(answer, task=f"tools-{task_named_for(sorted(tools))}")


def _arguments(row: _Row, calls: _Calls, task: str | int | None) -> Iterator[Decision]:
    """Of the first call, those with a closed set of values. An acceptable "" means that it may be left out."""
    for tool in (tool for tool in row.function for call in calls[:1] if tool.name in call):
        for name in parameters(tool):
            if (question := slot(row.messages, tool, name, {})) and question.values:
                values = calls[0][tool.name].get(name, [""])
                right = {LEFT_OUT if value == "" else question.option_for({name: value}) for value in values}
                if answer := [option for option in question.prompt.options if option in right]:
                    yield question.prompt.labelled(answer, task=task)
