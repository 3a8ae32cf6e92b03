"""The words of a task: what its tools are called, and how people phrase things."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from jevctl.jev.gym.world import ITEMS
from jevctl.jev.harness.environment import object_of
from jevctl.llm.chat import Tool

CHOICES = {
    "reason": ("customer_request", "duplicate", "out_of_stock"),
    "speed": ("standard", "express"),
    "method": ("original_payment", "store_credit"),
}
_TEXT = {"type": "string"}
_ENUMS = {name: {"type": "string", "enum": list(values)} for name, values in (CHOICES | {"item": ITEMS}).items()}
_PARAMETERS = {
    "find_user": object_of(email={"type": "string", "format": "email"}),
    "get_orders": object_of(user_id=_TEXT),
    "check_stock": object_of(item=_ENUMS["item"]),
    "total_orders": object_of(user_id=_TEXT),
    "cancel_order": object_of(order_id=_TEXT, reason=_ENUMS["reason"]),
    "refund_order": object_of(order_id=_TEXT, amount={"type": "number"}, method=_ENUMS["method"]),
    "ship_order": object_of(order_id=_TEXT, speed=_ENUMS["speed"]),
    "ask_user": object_of(question=_TEXT),
    "finish": object_of(message=_TEXT),
    "other_reads": object_of(query=_TEXT),
    "other_writes": object_of(details=_TEXT),
}
_NOT_READ_ONLY = ("cancel_order", "refund_order", "ship_order", "ask_user", "finish", "other_writes")


class Wording:
    """One task's draw from some files of words. Each tool and each phrase may come from any of them."""

    def __init__(self, dice: Random, sources: Sequence[str]) -> None:
        self._dice, self._files = dice, [_load(source) for source in sources]
        self.groups = {group: list(self._tools(group)) for group in _PARAMETERS}

    def name(self, group: str) -> str:
        return self.groups[group][0].name

    def say(self, phrase: str, **slots: str) -> str:
        chosen: str = self._dice.choice(self._dice.choice(self._files)["phrases"][phrase])
        return chosen.format(**slots)

    def _tools(self, group: str) -> Iterator[Tool]:
        for versions in zip(*(file["tools"][group].items() for file in self._files), strict=True):
            name, description = self._dice.choice(versions)
            yield Tool(name, description, _PARAMETERS[group], read_only=group not in _NOT_READ_ONLY)


@cache
def _load(source: str) -> dict[str, Any]:
    return tomllib.loads(files("jevctl.jev.gym").joinpath("wordings", f"{source}.toml").read_text("utf-8"))
