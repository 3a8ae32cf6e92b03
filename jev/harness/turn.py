"""One turn of the agent: what to call or say next, and which model makes it up."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from jevctl.jev.decisions import NO_TOOL, Prompt
from jevctl.jev.harness.arguments import OTHER, Slot, parameters, slot
from jevctl.jev.harness.choices import arguments_chosen, tools_chosen
from jevctl.jev.harness.control import Control
from jevctl.jev.harness.environment import Environment, TextEnvironment
from jevctl.jev.prompts import NO, YES, tool_prompt, yes_or_no_prompt
from jevctl.llm.chat import Call, Message, Tool


class Offer(NamedTuple):
    """What the large model is left to choose from."""

    tools: Sequence[Tool]
    must_call: bool


class Turn:
    def __init__(self, environment: Environment, messages: Sequence[Message], control: Control) -> None:
        self.messages, self._control, self._finish = messages, control, environment.finish_tool
        self._tools = {tool.name: tool for tool in environment.tools}
        self._has_tools = not isinstance(environment, TextEnvironment)
        self.key = environment.right_calls(messages)
        self.everything = Offer(list(self._tools.values()), bool(self._finish) or not self._has_tools)

    def lead(self) -> Call | Offer:
        """As far as the decision model gets by itself."""
        if not self._has_tools:
            return self._fill(self.everything.tools[0], doubts=False)
        if self._control.leads("stop") and self._control.narrow(*self._stop_question()).taken == YES:
            return Offer([self._tools[self._finish]], True) if self._finish else Offer([], False)
        if not self._control.leads("tool"):
            return self.everything
        harmless = [name for name, tool in self._tools.items() if tool.read_only]
        left = self._control.narrow(*self._tool_question(), harmless)
        tools = [tool for name, tool in self._tools.items() if name in left.options]
        return (
            self._fill(tools[0], left.deferred) if left.taken and tools else Offer(tools, NO_TOOL not in left.options)
        )

    def review(self, calls: Sequence[Call], injected: bool = False) -> str | None:
        """Puts the large model's choices to the decision model. Gives a guard's reason to return them."""
        for prompt, right, chosen in self._choices_in(calls):
            if better := self._control.review(prompt, right, [] if injected else chosen):
                return (
                    f"Check that again. {prompt.question} A reviewer says: {better}. Keep your choice if it is right."
                )
        return None

    def is_right(self, call: Call | None) -> bool | None:
        if self.key is None or call is None:
            return None if self.key is None else not self.key
        return bool(self._matching(call.name, call.arguments, whole=True))

    def writes_free_text(self, call: Call | None) -> bool:
        if call is None or call.name not in self._tools:
            return True
        return any(each.option == OTHER for each in arguments_chosen(self.messages, self._tools, [call]))

    def _fill(self, tool: Tool, doubts: bool) -> Call | Offer:
        """Where the decision model has doubts, the large one is paid anyway, and so gets the whole choice back."""
        arguments: dict[str, Any] = {}
        for name in parameters(tool):
            question = slot(self.messages, tool, name, arguments)
            if question is None:
                return self.everything if doubts else Offer([tool], True)
            right = self._right_values(question, tool.name, arguments)
            left = self._control.narrow(question.prompt, right, question.values if tool.read_only else ())
            doubts |= left.deferred
            if left.taken in (None, OTHER):
                return self.everything if doubts else Offer([_narrowed(tool, question, left.options)], True)
            if left.taken in question.values:
                arguments[name] = question.values[left.taken]
        return Call(tool.name, arguments)

    def _choices_in(self, calls: Sequence[Call]) -> Iterator[tuple[Prompt, list[str] | None, list[str]]]:
        """Each watched question, with the key's answer and the large model's."""
        names = tools_chosen(calls)
        if self._has_tools and self._control.watches("stop"):
            yield *self._stop_question(), [YES if (self._finish or NO_TOOL) in names else NO]
        if self._has_tools and self._control.watches("tool"):
            yield *self._tool_question(), names
        if self._control.watches("argument" if self._has_tools else "action"):
            for question, before, option in arguments_chosen(self.messages, self._tools, calls):
                if question:
                    yield question.prompt, self._right_values(question, names[0], before), [option]

    def _tool_question(self) -> tuple[Prompt, list[str] | None]:
        prompt = tool_prompt(self.messages, self._tools.values(), offer_none=not self._finish)
        return prompt, None if self.key is None else tools_chosen(self.key)

    def _stop_question(self) -> tuple[Prompt, list[str] | None]:
        right = None if self.key is None else [YES if all(call.name == self._finish for call in self.key) else NO]
        return yes_or_no_prompt(self.messages, "stop"), right

    def _right_values(self, question: Slot, tool: str, before: dict[str, Any]) -> list[str] | None:
        """Empty once the call can no longer come right."""
        if self.key is None:
            return None
        return list(dict.fromkeys(question.option_for(call.arguments) for call in self._matching(tool, before)))

    def _matching(self, name: str, arguments: dict[str, Any], whole: bool = False) -> list[Call]:
        """The key's calls that agree with these arguments. The key leaves free text out."""
        return [
            call
            for call in self.key or ()
            if call.name == name
            and all(arguments.get(key) == value for key, value in call.arguments.items() if whole or key in arguments)
        ]


def _narrowed(tool: Tool, question: Slot, options: list[str]) -> Tool:
    """The tool, with that argument held to a shortlist."""
    shortlist = [option for option in options if option in question.values]
    if not 0 < len(shortlist) < len(question.values):
        return tool
    schema = parameters(tool)[question.name] | {"enum": [question.values[option] for option in shortlist]}
    return replace(tool, parameters=tool.parameters | {"properties": parameters(tool) | {question.name: schema}})
