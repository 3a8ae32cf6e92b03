"""What a turn must satisfy, whichever API takes it: a well-formed chat in, and the reply that was asked for out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from msgspec.structs import replace
from referencing import Registry
from referencing.exceptions import Unresolvable

from jevctl.errors import UsageError
from jevctl.llm.chat import Message, Reply, Tool
from jevctl.llm.faults import NonsenseError


def with_call_ids(messages: Iterable[Message]) -> Iterator[Message]:
    """The APIs tie a result to its call by an id. Where a chat has none, results answer the calls in order."""
    numbers = count(1)
    unanswered: list[str] = []
    for message in messages:
        if message.calls:
            calls = tuple(replace(call, id=call.id or f"call{next(numbers):05}") for call in message.calls)
            message, unanswered = replace(message, calls=calls), [call.id for call in calls]
        elif message.role == "tool" and unanswered:
            message = replace(message, call_id=message.call_id or unanswered[0])
            unanswered = [each for each in unanswered if each != message.call_id]
        yield message


def parameters(tool: Tool) -> dict[str, Any]:
    return {"type": "object", "properties": {}, **tool.parameters}


class Expectation:
    """Made before the call, so that nothing is paid for a request that no reply could satisfy."""

    def __init__(self, tools: Sequence[Tool], must_call: bool, schema: Mapping[str, Any] | None) -> None:
        if must_call and not tools:
            raise UsageError("must_call needs a tool to call", "Offer at least one.")
        self._must_call = must_call
        self._arguments = {tool.name: _Schema(parameters(tool), f"the arguments of {tool.name}") for tool in tools}
        self._text = None if schema is None else _Schema(dict(schema), "the reply's contents")

    def check(self, reply: Reply) -> Reply:
        for call in reply.calls:
            if call.name not in self._arguments:
                raise NonsenseError(f"it called {call.name!r}, which was not offered")
            self._arguments[call.name].check(call.arguments)
        if reply.calls:
            return reply
        if self._must_call:
            raise NonsenseError("it had to call a tool, and called none")
        if not reply.text.strip():
            raise NonsenseError("the reply is empty")
        if self._text:
            self._text.check(json_object(reply.text, "the reply's contents"))
        return reply


def json_object(text: str, what: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise NonsenseError(f"{what} are not a JSON object: {text[:80]!r}") from None


class _Schema:
    def __init__(self, schema: dict[str, Any], what: str) -> None:
        self._what = what
        try:
            self._validator = _validator(msgspec.json.encode(schema))
        except SchemaError as error:
            raise UsageError(f"the schema for {what} is wrong: {error.message}", "Write it as JSON Schema.") from None

    def check(self, value: object) -> None:
        try:
            error = best_match(self._validator.iter_errors(value))
        except Unresolvable as missing:
            raise UsageError(f"the schema for {self._what} lacks {missing.ref}", "Put it under $defs.") from None
        if error:
            raise NonsenseError(f"{self._what} break their schema at {error.json_path}: {error.message[:200]}")


@lru_cache(maxsize=1024)  # an agent offers the same tools at every step, and checking a schema takes milliseconds
def _validator(written: bytes) -> Any:
    schema = msgspec.json.decode(written)
    kind = validator_for(schema, default=Draft202012Validator)
    kind.check_schema(schema)
    return kind(schema, registry=Registry())  # the default registry would download a $ref
