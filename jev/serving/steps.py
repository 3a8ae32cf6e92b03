"""A step of an agent: one request to the proxy."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from jevctl.jev.decisions import task_named_for
from jevctl.llm.chat import Message, Tool
from jevctl.llm.transcripts import WireMessage, WireTool


class _Request(Struct):
    messages: list[WireMessage]
    tools: list[WireTool] | None = None


class Step(NamedTuple):
    body: dict[str, Any]
    messages: list[Message]
    tools: list[Tool]
    task: str


def read_step(body: dict[str, Any], task: str | None) -> Step:
    """Or msgspec's ValidationError. Without a `task`, steps belong together if their chats open alike."""
    request = msgspec.convert(body, _Request)
    messages = [message.read() for message in request.messages]
    first_user_turn = next((n for n, message in enumerate(messages) if message.role == "user"), 0)
    task = task or task_named_for(messages[: first_user_turn + 1])
    return Step(body, messages, [tool.read() for tool in request.tools or ()], task)
