"""What a large model chose in one turn: of calls made at once, every tool, and the arguments of the first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jevctl.jev.decisions import NO_TOOL
from jevctl.jev.harness.arguments import OTHER, Slot, parameters, slot
from jevctl.llm.chat import Call, Message, Tool


class Argument(NamedTuple):
    slot: Slot | None  # None for free text
    before: dict[str, Any]  # the arguments that precede it
    option: str


def tools_chosen(calls: Sequence[Call]) -> list[str]:
    return list(dict.fromkeys(call.name for call in calls)) or [NO_TOOL]


def arguments_chosen(
    messages: Sequence[Message], tools: Mapping[str, Tool], calls: Sequence[Call]
) -> Iterator[Argument]:
    if not (calls and (tool := tools.get(calls[0].name))):
        return
    given = calls[0].arguments
    before: dict[str, Any] = {}
    for name in parameters(tool):
        question = slot(messages, tool, name, before)
        yield Argument(question, before, question.option_for(given) if question else OTHER)
        if name in given:
            before = before | {name: given[name]}
