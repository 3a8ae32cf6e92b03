"""A streamed completion: what its chunks hold, and the whole that they add up to."""

from collections.abc import Iterable
from typing import Any

from jevctl.llm.faults import NonsenseError

Json = dict[str, Any]

CALL_FIELDS = ("tool_calls", "function_call")
_NAMING_FIELDS = ("index", "id", "type", "role")  # some servers repeat them in every chunk


def says_something(chunk: Json) -> bool:
    return any(value for choice in _choices(chunk) for name, value in _delta(choice).items() if name != "role")


def without_calls(chunk: Json) -> Json:
    """And without an ending, which must come after them."""
    choices = [
        choice | {"delta": without(_delta(choice), CALL_FIELDS), "finish_reason": None} for choice in _choices(chunk)
    ]
    return chunk | {"choices": choices}


def without(fields: Json, names: Iterable[str]) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def closing_chunk(completion: Json, deltas: list[Json]) -> Json:
    """Ends each choice of the completion with its delta."""
    choices = []
    for choice, delta in zip(completion["choices"], deltas, strict=True):
        if calls := delta.get("tool_calls"):
            delta = delta | {"tool_calls": [call | {"index": index} for index, call in enumerate(calls)]}
        choices.append({"index": choice["index"], "delta": delta, "finish_reason": choice["finish_reason"]})
    return without(completion, ["usage"]) | {"object": "chat.completion.chunk", "choices": choices}


def assemble(chunks: Iterable[Json]) -> Json:
    """The completion that would have come unstreamed."""
    whole: Json = {}
    choices: dict[int, Json] = {}
    for chunk in chunks:
        whole |= {name: chunk[name] for name in ("id", "created", "model", "usage") if chunk.get(name)}
        for part in _choices(chunk):
            index = part.get("index", 0)
            choice = choices.setdefault(index, {"index": index, "message": {}, "finish_reason": None})
            choice["finish_reason"] = part.get("finish_reason") or choice["finish_reason"]
            try:
                _extend(choice["message"], _delta(part))
            except (TypeError, AttributeError):
                raise NonsenseError("a field of the stream changes its type", "Try again.") from None
    if not (choices and all(choice["finish_reason"] for choice in choices.values())):
        raise NonsenseError("the stream ended before the reply did", "Try again.")
    for choice in choices.values():
        message = choice["message"] = {"role": "assistant", "content": None} | choice["message"]
        if "tool_calls" in message:
            message["tool_calls"] = [without(call, ["index"]) for call in message["tool_calls"].values()]
    return whole | {"object": "chat.completion", "choices": [choices[index] for index in sorted(choices)]}


def _extend(whole: Json, delta: Json) -> None:
    for name, value in delta.items():
        if name == "tool_calls":
            for call in value or ():
                # A server that gives no index sends each call whole.
                _extend(whole.setdefault(name, {}).setdefault(call.get("index", call.get("id")), {}), call)
        elif isinstance(value, dict):
            _extend(whole.setdefault(name, {}), value)
        elif name in _NAMING_FIELDS:
            whole[name] = whole.get(name) or value
        elif value is not None:
            whole[name] = whole[name] + value if name in whole and isinstance(value, str | list) else value


def _choices(chunk: Json) -> list[Json]:
    return chunk.get("choices") or []


def _delta(choice: Json) -> Json:
    return choice.get("delta") or {}
