"""One task for an agent: its opening, its tools, and what calling them does."""

import inspect
import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from jevctl.jev.decisions import Prompt
from jevctl.llm.chat import Call, Message, Tool

ACT = "act"


class Observation(NamedTuple):
    text: str
    failed: bool = False  # the call did not work, which may be worth reflecting on
    done: bool = False


class Environment:
    """Subclass it, and define `tools` and `step`."""

    finish_tool: str | None = None  # without one, the agent ends a task by replying in plain text
    series: str | None = None  # the tasks of a series share their notes; without one there is no memory
    max_steps = 30
    success: bool | None = None  # None where nothing can tell
    irreversible_error = False

    def __init__(self, task: str, *opening: Message) -> None:
        self.task, self.opening = task, opening

    @property
    def tools(self) -> Sequence[Tool]:
        raise NotImplementedError

    def step(self, call: Call) -> Observation:
        raise NotImplementedError

    def reply(self, text: str) -> Observation:
        """What the user says to the agent's plain text."""
        return Observation("", done=True)

    def right_calls(self, messages: Sequence[Message]) -> list[Call] | None:
        """The answer key, if there is one: every acceptable next call, less its free text. It reaches no prompt."""
        return None

    def right_options(self, prompt: Prompt) -> list[str] | None:
        """The answer key for memory and reflection, if there is one."""
        return None


class TextEnvironment(Environment):
    """One without tools, in which the agent picks among the actions that are possible just now."""

    def actions(self) -> list[str]:
        raise NotImplementedError

    def act(self, action: str) -> Observation:
        raise NotImplementedError

    @property
    def tools(self) -> Sequence[Tool]:
        return [Tool(ACT, "Take an action.", object_of(action={"type": "string", "enum": self.actions()}))]

    def step(self, call: Call) -> Observation:
        action = call.arguments.get("action")
        return self.act(action) if action in self.actions() else Observation("That is not possible.", failed=True)


class Toolbox(Environment):
    """A request, and Python functions as tools. Their docstrings and annotations describe them."""

    def __init__(self, task: str, request: str, functions: Sequence[Any], read_only: Collection[Any] = ()) -> None:
        from pydantic import TypeAdapter  # slow to import

        super().__init__(task, Message("user", request))
        self._callers: dict[str, TypeAdapter[Any]] = {each.__name__: TypeAdapter(each) for each in functions}
        self._tools = [
            Tool(
                each.__name__, inspect.getdoc(each) or "", self._callers[each.__name__].json_schema(), each in read_only
            )
            for each in functions
        ]

    @property
    def tools(self) -> Sequence[Tool]:
        return self._tools

    def step(self, call: Call) -> Observation:
        import asyncio  # slow to import

        try:
            result = self._callers[call.name].validate_python(call.arguments)
            result = asyncio.run(result) if inspect.iscoroutine(result) else result
        except Exception as error:  # the agent is told, as it would be by any tool
            return Observation(f"Error: {error}", failed=True)
        return Observation(result if isinstance(result, str) else json.dumps(result, default=str))


def object_of(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}
