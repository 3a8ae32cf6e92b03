"""Anthropic's Messages API."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import anthropic
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from jevctl.llm import faults
from jevctl.llm.chat import Call, Message, Reply, Tool
from jevctl.llm.endpoint import Count, Endpoint
from jevctl.llm.spec import Spec, Tokens
from jevctl.llm.turns import Expectation, parameters, with_call_ids


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}


class _Message(Struct):
    content: list[_Block]
    stop_reason: str


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None


class _Billed(Struct):
    usage: _Usage


class AnthropicApi:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        withheld: dict[str, Any] = dict.fromkeys(spec.withheld_headers(), anthropic.omit)
        self._client = anthropic.Anthropic(
            api_key=spec.secret(),
            base_url=spec.base_url,
            timeout=spec.timeout,
            max_retries=spec.retries,
            default_headers=withheld | {"Authorization": f"Bearer {spec.secret()}"},
        )

    def post(self, body: dict[str, Any]) -> bytes:
        try:
            return self._client.post("/v1/messages", body=body, cast_to=bytes)  # the SDK's own types validate nothing
        except anthropic.APIStatusError as error:
            raise faults.RejectedError(self._spec, error.status_code, error.body) from None
        except anthropic.APITimeoutError:
            raise faults.timed_out(self._spec) from None
        except anthropic.APIConnectionError:
            raise faults.unreachable(self._spec) from None

    def tokens(self, reply: Any) -> Tokens:
        usage = msgspec.convert(reply, _Billed).usage
        fresh = usage.input_tokens + (usage.cache_creation_input_tokens or 0)
        return Tokens(fresh, usage.output_tokens, usage.cache_read_input_tokens or 0)


class AnthropicChat:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self.name = endpoint, endpoint.spec.name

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
        spec, expected = self._endpoint.spec, Expectation(tools, must_call, schema)
        body = {"messages": _turns(messages), "max_tokens": spec.max_tokens, **spec.sampling(temperature)}
        if system := "\n\n".join(message.text for message in messages if message.role == "system"):
            body["system"] = system
        if tools:
            body |= {"tools": list(map(_tool, tools)), "tool_choice": {"type": "any" if must_call else "auto"}}
        if schema is not None:
            body["output_config"] = {"format": {"type": "json_schema", "schema": _supported(dict(schema))}}
        paid = self._endpoint.ask(body, lambda reply: expected.check(_read_reply(reply)), sample)
        return replace(paid.value, cost=paid.cost, seconds=paid.seconds)


def _supported(schema: dict[str, Any]) -> dict[str, Any]:
    """The API enforces only part of JSON Schema. The SDK moves the rest into descriptions, where it can."""
    try:
        return anthropic.transform_schema(schema)
    except ValueError:
        return schema


def _read_reply(reply: Any) -> Reply:
    message = msgspec.convert(reply, _Message)
    if message.stop_reason == "refusal":
        raise faults.refused()
    if message.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise faults.truncated()
    if message.stop_reason not in ("end_turn", "tool_use", "stop_sequence"):
        raise faults.NonsenseError(f"the reply ended with {message.stop_reason}")
    calls = tuple(Call(block.name, block.input, block.id) for block in message.content if block.type == "tool_use")
    return Reply("".join(block.text for block in message.content if block.type == "text"), calls)


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Results are part of the user's turn, and all those of one turn's calls must come together."""
    spoken = (message for message in with_call_ids(messages) if message.role != "system")
    turns = groupby(spoken, lambda message: "assistant" if message.role == "assistant" else "user")
    return [{"role": role, "content": [block for each in turn for block in _blocks(each)]} for role, turn in turns]


def _blocks(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        yield {"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}
    elif message.text.strip():
        yield {"type": "text", "text": message.text}
    for call in message.calls:
        yield {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}


def _tool(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "input_schema": parameters(tool)}
