"""OpenAI's chat completions, and the many servers that speak them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any

import msgspec
import openai
from msgspec import Meta, Struct
from msgspec.structs import replace

from jevctl.llm import faults
from jevctl.llm.chat import Call, Message, Reply, Tool
from jevctl.llm.endpoint import Count, Endpoint
from jevctl.llm.faults import NonsenseError
from jevctl.llm.spec import Spec, Tokens
from jevctl.llm.tournament import tournament
from jevctl.llm.transcripts import WireMessage
from jevctl.llm.turns import Expectation, json_object, parameters, with_call_ids

PATH = "/chat/completions"

# As many as `top_logprobs` may be. Without I, or "I cannot help" would be read as a choice.
_LABELS = "ABCDEFGHJKLMNOPQRSTU"
_LEAST_LABEL_MASS = 0.5


class _Said(WireMessage):
    refusal: str | None = None


class _Logprob(Struct):
    token: str
    logprob: Annotated[float, Meta(le=1e-3)] | None  # rounding can pass 0; JSON has only null for minus infinity


class _Position(Struct):
    top_logprobs: list[_Logprob] | None = None


class _Logprobs(Struct):
    content: list[_Position] | None = None


class _Choice(Struct):
    message: _Said
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


class _PromptDetails(Struct):
    cached_tokens: Count | None = None


class _Usage(Struct):
    prompt_tokens: Count
    completion_tokens: Count
    prompt_tokens_details: _PromptDetails | None = None


class _Billed(Struct):
    usage: _Usage


def client_options(spec: Spec) -> dict[str, Any]:
    key = spec.secret()
    headers = dict.fromkeys(spec.withheld_headers(), openai.omit) | {"Authorization": f"Bearer {key}"}
    return {
        "api_key": key,
        "base_url": spec.base_url,
        "timeout": spec.timeout,
        "max_retries": spec.retries,
        "default_headers": headers,
    }


@contextmanager
def as_model_errors(spec: Spec) -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise faults.RejectedError(spec, error.status_code, error.body) from None
    except openai.APITimeoutError:
        raise faults.timed_out(spec) from None
    except openai.APIConnectionError:
        raise faults.unreachable(spec) from None


class OpenAIApi:
    def __init__(self, spec: Spec) -> None:
        self._spec, self._client = spec, openai.OpenAI(**client_options(spec))

    def post(self, body: dict[str, Any]) -> bytes:
        with as_model_errors(self._spec):
            return self._client.post(PATH, body=body, cast_to=bytes)  # the SDK's own types validate nothing

    def tokens(self, reply: Any) -> Tokens:
        usage = msgspec.convert(reply, _Billed).usage
        cached = min((usage.prompt_tokens_details or _PromptDetails()).cached_tokens or 0, usage.prompt_tokens)
        return Tokens(usage.prompt_tokens - cached, usage.completion_tokens, cached)


class OpenAIChat:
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
        body = _body(spec, messages, spec.max_tokens) | spec.sampling(temperature)
        if tools:
            body |= {"tools": list(map(wire_tool, tools)), "tool_choice": "required" if must_call else "auto"}
        if schema is not None:  # not `strict`, under which OpenAI refuses most schemas
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": dict(schema)}}
        paid = self._endpoint.ask(body, lambda reply: expected.check(read_reply(reply)), sample)
        return replace(paid.value, cost=paid.cost, seconds=paid.seconds)


class LogprobChooser:
    """Reads a choice from the probabilities of the options' letters as the reply's first token."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    def probabilities(self, state: str, question: str, options: Mapping[str, str]) -> dict[str, float]:
        texts = [" ".join(f"{name}: {about}".split()) if about else name for name, about in options.items()]
        return dict(zip(options, tournament(texts, len(_LABELS), partial(self._weigh, state, question)), strict=True))

    def _weigh(self, state: str, question: str, options: Sequence[str]) -> list[float]:
        labels = _LABELS[: len(options)]
        listing = "\n".join(f"{label}. {option}" for label, option in zip(labels, options, strict=True))
        prompt = f"{state}\n\n{question}\n{listing}\n\nAnswer with the letter of the best option, and nothing else."
        spec = self._endpoint.spec
        # Some servers give logprobs after the temperature, which at 1 changes nothing.
        body = _body(spec, [Message("user", prompt)], 1) | spec.sampling(1.0)
        body |= {"logprobs": True, "top_logprobs": len(_LABELS)}
        return self._endpoint.ask(body, partial(_read_labels, labels)).value


def read_reply(completion: Any) -> Reply:
    choice = _first_choice(completion)
    if choice.finish_reason == "length":
        raise faults.truncated()
    said = read_strictly(choice.message)
    return Reply(said.text, said.calls)


def read_strictly(message: WireMessage) -> Message:
    """Unlike in a log, a call with broken arguments is a fault."""
    if message.tool_calls and message.function_call:
        raise NonsenseError("the reply has both tool_calls and a function_call")
    for function in filter(None, [*(call.function for call in message.tool_calls or ()), message.function_call]):
        if isinstance(function.arguments, str) and function.arguments:
            json_object(function.arguments, f"the arguments of {function.name}")
    return message.read()


def _first_choice(completion: Any) -> _Choice:
    choice = msgspec.convert(completion, _Completion).choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise faults.refused()
    return choice


def _read_labels(labels: str, completion: Any) -> list[float]:
    logprobs = _first_choice(completion).logprobs
    if not (logprobs and logprobs.content and logprobs.content[0].top_logprobs):
        raise NonsenseError("the reply has no logprobs", "Use a model and a server that give top_logprobs.")
    weights = dict.fromkeys(labels, 0.0)
    for each in logprobs.content[0].top_logprobs:
        if (label := each.token.strip()) in weights and each.logprob is not None:
            weights[label] += math.exp(each.logprob)
    if (mass := sum(weights.values())) < _LEAST_LABEL_MASS:
        hint = "Use a model that follows instructions, and answers without thinking aloud first."
        raise NonsenseError(f"it gave the options' letters a probability of only {mass:.2f}", hint)
    return list(weights.values())


def _body(spec: Spec, messages: Sequence[Message], max_tokens: int) -> dict[str, Any]:
    limit = "max_tokens" if spec.url else "max_completion_tokens"  # OpenAI has retired the name that others know
    return {"messages": list(map(wire_message, with_call_ids(messages))), limit: max_tokens}


def wire_message(message: Message) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.calls:
        wire["tool_calls"] = list(map(_call, message.calls))
    if message.role == "tool":
        wire["tool_call_id"] = message.call_id
    return wire


def _call(call: Call) -> dict[str, Any]:
    arguments = msgspec.json.encode(call.arguments).decode()
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def wire_tool(tool: Tool) -> dict[str, Any]:
    definition = {"name": tool.name, "description": tool.description, "parameters": parameters(tool)}
    return {"type": "function", "function": definition}
