"""The question of each decision point, put the same way in the harness, the proxy and imported logs."""

from collections.abc import Iterable, Sequence

from jevctl.jev.decisions import NO_TOOL, Point, Prompt
from jevctl.jev.history import render
from jevctl.llm.chat import Message, Tool

FAST, STRONG = "fast", "strong"
YES, NO = "yes", "no"
NO_NOTE = "none"
NO_TOOL_DESCRIPTION = "None of the above."  # shares no word with the question, which would draw an encoder to it


def tool_prompt(messages: Sequence[Message], tools: Iterable[Tool], *, offer_none: bool = True) -> Prompt:
    options = {tool.name: tool.description for tool in tools} | ({NO_TOOL: NO_TOOL_DESCRIPTION} if offer_none else {})
    return Prompt(render(messages), "Which tool next?", options)


def route_prompt(messages: Sequence[Message]) -> Prompt:
    options = {FAST: "The next step is routine.", STRONG: "The next step takes judgment."}
    return Prompt(render(messages), "Which model should take the next step?", options, "route")


def recall_prompt(messages: Sequence[Message], notes: Iterable[str]) -> Prompt:
    options = {f"note-{number}": note for number, note in enumerate(notes, 1)} | {NO_NOTE: NO_TOOL_DESCRIPTION}
    return Prompt(render(messages), "Which note from earlier tasks helps?", options, "memory_read")


def yes_or_no_prompt(messages: Sequence[Message], point: Point) -> Prompt:
    question, if_yes, if_no = _YES_OR_NO[point]
    return Prompt(render(messages), question, {YES: if_yes, NO: if_no}, point)


_YES_OR_NO: dict[Point, tuple[str, str, str]] = {
    "stop": ("Is it time to stop?", "The task is done.", "There is more to do."),
    "reflect": ("Is this failure worth reflecting on?", "Think about what went wrong.", "Just go on."),
    "memory_write": ("Will the last result help in later tasks?", "Keep it as a note.", "Forget it."),
}
