"""Decisions from the single-turn sets of the Berkeley Function Calling Leaderboard."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from jevctl.errors import UsageError
from jevctl.jev.decisions import NO_TOOL, Decision, task_named_for
from jevctl.jev.prompts import tool_prompt
from jevctl.jsonl import Line, read_lines
from jevctl.llm.chat import Message, Role, Tool

_ROW_SHAPE = "A single-turn BFCL row has `id`, `question` (one list of messages, in a list) and `function`."
_ANSWER_SHAPE = 'A BFCL answer looks like {"id": "…", "ground_truth": [{"tool": {"argument": ["value"]}}]}'


class _Message(msgspec.Struct):
    role: Role
    content: str


class _Function(msgspec.Struct):
    name: str
    description: str = ""


class _Row(msgspec.Struct):
    id: str
    question: Annotated[list[list[_Message]], msgspec.Meta(min_length=1, max_length=1)]
    function: list[_Function]

    @property
    def irrelevant(self) -> bool:
        # By its id, so that a mislaid answers file cannot turn a whole set into "none".
        return "irrelevance" in self.id


class _Answer(msgspec.Struct):
    id: str
    ground_truth: list[dict[str, Any]]


def read_bfcl(file: Path, answers_file: Path | None = None, *, offer_none: bool = True) -> list[Decision]:
    rows = [(line, line.parse(_Row, _ROW_SHAPE)) for line in read_lines(file)]
    answers = {}
    if not all(row.irrelevant for _, row in rows):
        answers = _read_answers(answers_file or file.parent / "possible_answer" / file.name)
    return [_decision(line, row, answers, offer_none) for line, row in rows]


def _read_answers(file: Path) -> dict[str, list[str]]:
    if not file.exists():
        raise UsageError(f"there is no answers file at {file}", "Put it there, or name it with --answers.")
    answers: dict[str, list[str]] = {}
    for line in read_lines(file):
        answer = line.parse(_Answer, _ANSWER_SHAPE)
        tools = sorted({tool for call in answer.ground_truth for tool in call})
        if answers.setdefault(answer.id, tools) != tools:
            raise line.error(f"{answer.id} already has another answer", "Keep one answer for each id.")
    return answers


def _decision(line: Line, row: _Row, answers: dict[str, list[str]], offer_none: bool) -> Decision:
    tools = {function.name: function.description for function in row.function}
    if len(tools) < len(row.function) or NO_TOOL in tools:
        raise line.error(f"two tools share a name, or one is called {NO_TOOL!r}", "Give each tool its own name.")
    # Offered on every row or on no row: were it only where it is right, its presence would be the answer.
    messages = [Message(message.role, message.content) for message in row.question[0]]
    prompt = tool_prompt(messages, (Tool(*each) for each in tools.items()), offer_none=offer_none)

    if row.irrelevant and not offer_none:
        raise line.error(f"the answer to {row.id} is {NO_TOOL!r}", "Import this set without --no-none.")
    answer = [NO_TOOL] if row.irrelevant else answers.get(row.id)
    if not answer:
        raise line.error(f"{row.id} has no answer", "Name this set's own answers file with --answers.")
    if unknown := [name for name in answer if name not in prompt.options]:
        raise line.error(f"the answer {unknown[0]!r} is not among the tools", "Correct the row or its answer.")

    # Names alone: BFCL repeats tool sets with reworded descriptions, and those must stay on one side.
    return prompt.labelled(answer, task=f"tools-{task_named_for(sorted(tools))}")
