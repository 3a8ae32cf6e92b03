"""A chat as the text of a state: a line for each turn, and for each record of a tool's result."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from jevctl.llm.chat import Call, Message


def render(messages: Iterable[Message]) -> str:
    return "\n".join(
        f"{message.role}: {line}"
        for message in messages
        for line in (*_lines(message.role, message.text), *map(call_text, message.calls))
    )


def call_text(call: Call) -> str:
    return f"{plain(call.name)}({plain(call.arguments)})"


def plain(value: Any) -> str:
    """JSON without its quotes, which would be a third of an encoder's tokens."""
    if isinstance(value, dict):
        return ", ".join(f"{plain(key)} {_nested(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_nested, value))
    return " ".join(value.split()) if isinstance(value, str) else msgspec.json.encode(value).decode()


def records(result: str) -> list[Any]:
    """The elements of a JSON list, another JSON value alone, or else nothing."""
    with suppress(msgspec.DecodeError, RecursionError):
        value = msgspec.json.decode(result)
        return value if isinstance(value, list) else [value]
    return []


def _nested(value: Any) -> str:
    return f"({plain(value)})" if isinstance(value, dict | list) else plain(value)


@lru_cache(maxsize=4096)
def _lines(role: str, text: str) -> tuple[str, ...]:
    """Every line gets its role, so that no text can pass for another's turn."""
    found: Iterator[str] = map(plain, (role == "tool" and records(text)) or text.splitlines())
    return tuple(filter(None, found)) or (("(nothing)",) if role == "tool" else ())
