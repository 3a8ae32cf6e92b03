"""The question of each decision point, put the same way in the harness, the proxy and imported logs."""

from collections.abc import Iterable, Sequence

from jevctl.jev.decisions import NO_TOOL, Prompt
from jevctl.jev.history import render
from jevctl.llm.chat import Message, Tool

FAST, STRONG = "fast", "strong"
NO_TOOL_DESCRIPTION = "None of the above."  # shares no word with the question, which would draw an encoder to it


def tool_prompt(messages: Sequence[Message], tools: Iterable[Tool], *, offer_none: bool = True) -> Prompt:
    options = {tool.name: tool.description for tool in tools} | ({NO_TOOL: NO_TOOL_DESCRIPTION} if offer_none else {})
    return Prompt(render(messages), "Which tool next?", options)


def route_prompt(messages: Sequence[Message]) -> Prompt:
    options = {FAST: "The next step is routine.", STRONG: "The next step takes judgment."}
    return Prompt(render(messages), "Which model should take the next step?", options, "route")
