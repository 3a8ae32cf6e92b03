"""Finding a record's fields in a chat, or in an event of the ledger."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jmespath

from jevctl.cover.rules import Field, Source
from jevctl.cover.values import Record
from jevctl.llm.chat import Call, Message

NO_CALL = Call("")


class _Result(NamedTuple):
    call: Call
    value: Any


class _Results:
    """What the tools of a chat have answered so far."""

    def __init__(self) -> None:
        self.by_tool: defaultdict[str | None, list[_Result]] = defaultdict(list)
        self._waiting: list[Call] = []

    def take(self, message: Message) -> None:
        if message.calls:
            self._waiting = list(message.calls)  # logs use an id again in later turns
        elif message.role == "tool" and (
            call := next((c for c in self._waiting if message.call_id in ("", c.id)), None)
        ):
            self._waiting.remove(call)
            self.by_tool[call.name].append(_Result(call, _decoded(message.text)))


def step_records(messages: Sequence[Message], fields: Mapping[str, Field]) -> Iterator[Record]:
    """One for each tool call, and one for each message of the assistant's that makes none."""
    results = _Results()
    for message in messages:
        if message.role == "assistant":
            for call in message.calls or (NO_CALL,):
                yield _Step(fields, results, message, call).record()
        results.take(message)


def call_record(history: Sequence[Message], call: Call, fields: Mapping[str, Field]) -> Record:
    """For a call that is only proposed. What its turn has said or called so far may end the history."""
    begun = history[-1] if history and history[-1].role == "assistant" else Message("assistant")
    message = Message("assistant", begun.text, (*begun.calls, call))
    results = _Results()
    for earlier in history:
        results.take(earlier)
    return _Step(fields, results, message, call).record()


def event_record(event: Mapping[str, Any], fields: Mapping[str, Field]) -> Record:
    """A field with no source is the key of its name, in the event or else in its data."""
    found = {
        name: _search(field.source.event, event) if field.source else event.get(name, _search(f"data.{name}", event))
        for name, field in fields.items()
    }
    return _present(found)


class _Step(NamedTuple):
    fields: Mapping[str, Field]
    results: _Results
    message: Message
    call: Call

    def record(self) -> Record:
        return _present({name: self.read(name) for name in self.fields})

    def read(self, name: str) -> Any:
        field = self.fields[name]
        source = field.source or (Source(step="tool") if field.names_tool(name) else Source(argument=name))
        if source.step:
            return {"tool": self.call.name, "text": self.message.text, "calls": len(self.message.calls)}[source.step]
        if source.result:
            return self._look_up(source)
        return _search(source.argument, self.call.arguments) if source.tool in (None, self.call.name) else None

    def _look_up(self, source: Source) -> Any:
        """In the tool's latest result about the wanted thing. One that contradicts itself gives nothing."""
        wanted = {key: self.read(other) for key, other in source.where.items()}
        if None in wanted.values():
            return None
        for call, value in reversed(self.results.by_tool[source.tool]):
            items = value if wanted and isinstance(value, list) else [value]
            if found := [_search(source.result, item) for item in items if _is_about(item, call, wanted)]:
                return found[0] if all(each == found[0] for each in found) else None
        return None


def _is_about(item: Any, call: Call, wanted: Mapping[str, Any]) -> bool:
    """A result need not repeat what it was asked for, so a key that it lacks is taken from its call."""
    for key, value in wanted.items():
        held = _search(key, item)
        held = _search(key, call.arguments) if held is None else held
        if held != value or type(held) is not type(value):
            return False
    return True


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _search(path: str | None, value: Any) -> Any:
    if path and path.isidentifier() and type(value) is dict:  # most paths are one key, and need no interpreter
        return value.get(path)
    try:
        return jmespath.search(path, value) if path else None
    except (ValueError, TypeError):
        return None


def _present(found: Mapping[str, Any]) -> Record:
    return {name: value for name, value in found.items() if value is not None}
