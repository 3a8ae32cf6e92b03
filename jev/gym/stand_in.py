"""Scripted stand-ins for the large models. They read the answer key, and err at a rate fixed beforehand."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

import msgspec

from jevctl.jev.decisions import Prompt
from jevctl.jev.gym.shop import Shop
from jevctl.jev.harness.arguments import parameters
from jevctl.jev.harness.environment import Environment
from jevctl.llm.chat import Call, Message, Reply, Tool

STAND_IN = "stand-in"
_CHARACTERS_A_TOKEN = 4
_TEACHER_ACCURACY, _TEACHER_BLUR = 0.95, 0.05


class Price(NamedTuple):
    dollars_in: float  # for a million tokens
    dollars_out: float
    seconds: float  # for a call


STRONG_PRICE, FAST_PRICE = Price(0.50, 3.00, 0.9), Price(0.10, 0.40, 0.4)


class StandIn:
    """For one task. In a task that it is fated to fail, it gets each step wrong that cannot be taken back.

    Its free text says nothing of the key, but for the figure in a final message, which no decision follows.
    """

    name = "scripted stand-in"

    def __init__(self, environment: Environment, success: float, price: Price = STRONG_PRICE) -> None:
        self._environment, self._price = environment, price
        self._fated = Random(f"{environment.task} {price}").random() >= success

    def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[Tool] = (),
        must_call: bool = False,
        schema: Mapping[str, Any] | None = None,
        temperature: float = 0.0,
        sample: int = 0,
    ) -> Reply:
        calls = (self._call(messages, {tool.name: tool for tool in tools}),) if tools else ()
        text = "" if tools else "I will try another way."
        read, written = (len(msgspec.json.encode(each)) for each in ((messages, tools), (text, calls)))
        cost = (read * self._price.dollars_in + written * self._price.dollars_out) / _CHARACTERS_A_TOKEN / 1e6
        return Reply(text, calls, cost, self._price.seconds)

    def _call(self, messages: Sequence[Message], tools: dict[str, Tool]) -> Call:
        right = [call for call in self._environment.right_calls(messages) or () if _fits(call, tools.get(call.name))]
        if not right:  # the right one was not offered
            tool = next(iter(tools.values()))
            return Call(tool.name, {name: each.get("enum", ["?"])[0] for name, each in parameters(tool).items()})
        call, shop = Random(f"{self._environment.task} {len(messages)}").choice(right), self._environment
        if not isinstance(shop, Shop):
            return call
        if call.name == shop.finish_tool:
            return Call(
                call.name, {"message": "Done." if self._fated or shop.figure is None else f"It is {shop.figure}."}
            )
        if self._fated and not tools[call.name].read_only and (blunder := shop.blunder(call, messages)):
            return blunder
        return Call(call.name, dict.fromkeys(parameters(tools[call.name]), "Could you tell me more?") | call.arguments)


def teach(prompt: Prompt, right: list[str] | None) -> dict[str, float]:
    """A teacher's probabilities: the key, blurred, and now and then wrong."""
    dice, names = Random(prompt.id), list(prompt.options)
    favourite = right[0] if right and dice.random() < _TEACHER_ACCURACY else dice.choice(names)
    return {name: _TEACHER_BLUR / len(names) + (1 - _TEACHER_BLUR) * (name == favourite) for name in names}


def _fits(call: Call, tool: Tool | None) -> bool:
    return tool is not None and all(
        value in parameters(tool)[name].get("enum", [value]) for name, value in call.arguments.items()
    )
