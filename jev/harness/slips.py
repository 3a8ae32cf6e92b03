"""Harmless mistakes on purpose, so that training sees the states that follow one."""

from collections.abc import Sequence
from random import Random
from typing import Any

from jevctl.jev.harness.arguments import parameters
from jevctl.llm.chat import Call, ChatModel, Message, Reply, Tool


class Slipping:
    """A large model that now and then makes a read-only call instead of its own: a near miss, or a stray one."""

    def __init__(self, model: ChatModel, rate: float, dice: Random) -> None:
        self.name, self._model, self._rate, self._dice = model.name, model, rate, dice

    def complete(self, messages: Sequence[Message], *, tools: Sequence[Tool] = (), **options: Any) -> Reply:
        reply, dice = self._model.complete(messages, tools=tools, **options), self._dice
        if not reply.calls or dice.random() >= self._rate:
            return reply
        meant = reply.calls[0]
        known = {
            name: value for message in messages for call in message.calls for name, value in call.arguments.items()
        }
        known |= meant.arguments
        others = [tool for tool in tools if tool.read_only and tool.name != meant.name]
        near = [tool for tool in others if parameters(tool).keys() == meant.arguments.keys()]
        stray = [tool for tool in others if parameters(tool).keys() <= known.keys()]
        if not (pool := near if near and dice.random() < 0.5 else stray or others):
            return reply
        tool = dice.choice(pool)
        slip = Call(tool.name, {name: known.get(name, "?") for name in parameters(tool)})
        return Reply("", (slip,), reply.cost, reply.seconds)
