"""Reading OpenAI-style chats: one request's messages and tools, or a file of recorded runs."""

from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from jevctl.jsonl import Line, read_log
from jevctl.llm.chat import Call, Message, Role, Tool

_SHAPE = 'A chat looks like {"messages": [{"role": "user", "content": "…"}, …], "tools": […]}, or is that list alone.'
_ROLES: dict[str, Role] = {"developer": "system", "function": "tool"}


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    type: str
    text: str | None = None


class WireMessage(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None
    tool_call_id: str | None = None

    def read(self) -> Message:
        parts = self.content if isinstance(self.content, list) else [_Part("text", self.content or "")]
        text = "\n".join(f"[{part.type}]" if part.text is None else part.text for part in parts)
        made = self.tool_calls or ([_Call(self.function_call)] if self.function_call else [])
        calls = tuple(Call(each.function.name, _arguments(each.function.arguments), each.id or "") for each in made)
        return Message(_ROLES.get(self.role, self.role), text, calls, self.tool_call_id or "")  # type: ignore[arg-type]


class _Definition(Struct):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None


class WireTool(Struct):
    function: _Definition

    def read(self) -> Tool:
        return Tool(self.function.name, self.function.description or "", self.function.parameters or {})


class _Choice(Struct):
    message: WireMessage


class _Run(Struct):
    messages: list[WireMessage] = []
    traj: list[WireMessage] = []  # tau-bench's name for them
    choices: list[_Choice] = []  # where the reply is logged beside its request
    tools: list[WireTool] | None = None
    task: str | int | None = None
    task_id: str | int | None = None
    success: bool | None = None
    reward: float | None = None


class Transcript(NamedTuple):
    source: Line  # to name in an error
    messages: list[Message]
    tools: list[Tool] | None  # None where the log does not say what was offered
    task: str | int | None
    success: bool | None


def read_transcripts(file: Path) -> list[Transcript]:
    """From JSON Lines, or from one JSON document."""
    documents = read_log(file)
    first = next(documents)
    documents = chain([first], documents)
    if "role" in first.fields():  # the whole file is one chat
        messages = [document.parse(WireMessage, _SHAPE).read() for document in documents]
        return [Transcript(first, messages, None, None, None)]
    known: dict[bytes, Any] = {}
    return [_transcript(document, known) for document in documents]


def _transcript(source: Line, known: dict[bytes, Any]) -> Transcript:
    def read_once(wire: WireMessage | WireTool) -> Any:
        """A log of requests repeats its tools and messages at every step, and would not fit in memory."""
        key = msgspec.json.encode(wire)
        return known.get(key) or known.setdefault(key, wire.read())

    parsed: _Run | list[WireMessage] = source.parse(_Run | list[WireMessage], _SHAPE)  # type: ignore[arg-type]
    run = parsed if isinstance(parsed, _Run) else _Run(parsed)
    messages = [*(run.messages or run.traj), *(choice.message for choice in run.choices[:1])]
    if not messages:
        raise source.error("there are no messages", _SHAPE)
    return Transcript(
        source._replace(text=""),
        list(map(read_once, messages)),
        None if run.tools is None else list(map(read_once, run.tools)),
        run.task_id if run.task is None else run.task,
        run.reward >= 1 if run.success is None and run.reward is not None else run.success,
    )


def _arguments(written: str | dict[str, Any] | None) -> dict[str, Any]:
    """Models do write broken JSON. Such a call was still made, with no argument that can be relied on."""
    if isinstance(written, str):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(written, type=dict[str, Any])
    return written if isinstance(written, dict) else {}
