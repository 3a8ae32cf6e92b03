"""Harmless mistakes on purpose, so that training sees the states that follow one."""

from collections.abc import Sequence
from random import Random

from jevctl.jev.harness.arguments import parameters
from jevctl.llm.chat import Call, Message, Tool


def slip_for(meant: Call, messages: Sequence[Message], tools: Sequence[Tool], dice: Random) -> Call | None:
    """A read-only call to make instead: a near miss, or a stray one."""
    known = {name: value for message in messages for call in message.calls for name, value in call.arguments.items()}
    known |= meant.arguments
    others = [tool for tool in tools if tool.read_only and tool.name != meant.name]
    near = [tool for tool in others if parameters(tool).keys() == meant.arguments.keys()]
    stray = [tool for tool in others if parameters(tool).keys() <= known.keys()]
    if not (pool := near if near and dice.random() < 0.5 else stray or others):
        return None
    tool = dice.choice(pool)
    return Call(tool.name, {name: known.get(name, "?") for name in parameters(tool)})
