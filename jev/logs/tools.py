"""The tools that a log offers, as a decision's options."""

from collections.abc import Sequence

from jevctl.jev.decisions import NO_TOOL
from jevctl.jsonl import Line
from jevctl.llm.chat import Tool


def tools_by_name(line: Line, listed: Sequence[Tool]) -> dict[str, Tool]:
    tools = {tool.name: tool for tool in listed}
    if len(tools) < len(listed) or NO_TOOL in tools:
        raise line.error(f"two tools share a name, or one is called {NO_TOOL!r}", "Give each tool its own name.")
    return tools
