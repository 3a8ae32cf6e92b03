"""An argument as a multiple-choice question: the values that its schema allows, or that the chat has shown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from jevctl.jev.decisions import Prompt
from jevctl.jev.harness.environment import ACT
from jevctl.jev.history import call_text, plain, records, render
from jevctl.jev.prompts import NO_TOOL_DESCRIPTION
from jevctl.llm.chat import Call, Message, Tool

OTHER, LEFT_OUT = "(other)", "(left out)"
_FORMATS = {
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "date": r"\b\d{4}-\d\d-\d\d\b",
    "uuid": r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
}


class Slot(NamedTuple):
    name: str
    prompt: Prompt
    values: dict[str, Any]  # by option

    def option_for(self, arguments: Mapping[str, Any]) -> str:
        if self.name not in arguments:
            return LEFT_OUT if LEFT_OUT in self.prompt.options else OTHER
        return next((option for option, value in self.values.items() if value == arguments[self.name]), OTHER)


def parameters(tool: Tool) -> dict[str, Any]:
    return dict(tool.parameters.get("properties") or {})


def slot(messages: Sequence[Message], tool: Tool, name: str, chosen: Mapping[str, Any]) -> Slot | None:
    """None for free text, which only a large model can write. `chosen` holds the arguments before this one."""
    schemas, required = _branches(tool, parameters(tool)[name]), name in tool.parameters.get("required", ())
    found = {plain(value): (value, source) for each in schemas for value, source in _candidates(messages, name, each)}
    if required and not found:
        return None
    options = {option: source for option, (_, source) in found.items()}
    if tool.name == ACT:
        prompt = Prompt(render(messages), "Which action next?", options, "action")
    else:
        options |= {} if required else {LEFT_OUT: "It is not needed."}
        question = f"Which {name} for {call_text(Call(tool.name, dict(chosen)))}?"
        prompt = Prompt(render(messages), question, options | {OTHER: NO_TOOL_DESCRIPTION}, "argument")
    return Slot(name, prompt, {option: value for option, (value, _) in found.items()})


def _branches(tool: Tool, schema: Any) -> list[dict[str, Any]]:
    """Its alternatives but for null, with references to the tool's own definitions followed."""
    definitions = {f"#/$defs/{name}": each for name, each in tool.parameters.get("$defs", {}).items()}
    branches = (each for each in schema.get("anyOf") or [schema]) if isinstance(schema, dict) else ()
    found = (definitions.get(each.get("$ref", ""), each) for each in branches if isinstance(each, dict))
    return [each for each in found if each.get("type") != "null"]


def _candidates(messages: Sequence[Message], name: str, schema: dict[str, Any]) -> Iterator[tuple[Any, str]]:
    """Each value, with the record that it stood in."""
    if closed := schema.get("enum") or ((True, False) if schema.get("type") == "boolean" else ()):
        yield from ((value, "") for value in closed)
        return
    pattern = _FORMATS.get(schema.get("format", ""))
    for message in messages:
        if pattern and message.role == "user":
            yield from ((value, "") for value in re.findall(pattern, message.text))
        if message.role == "tool":
            yield from _in_result(name, message.text)


@lru_cache(maxsize=4096)
def _in_result(name: str, result: str) -> tuple[tuple[Any, str], ...]:
    return tuple(_under_key(name, records(result)))


def _under_key(name: str, value: Any) -> Iterator[tuple[Any, str]]:
    if isinstance(value, dict) and isinstance(value.get(name), str | int | float):
        yield value[name], plain(value)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _under_key(name, inner)
