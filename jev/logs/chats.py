"""Decisions from an agent's OpenAI-style chats. Each label is the large model's own choice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from jevctl.errors import UsageError, suggest
from jevctl.jev.decisions import NO_TOOL, Decision, Prompt, task_named_for
from jevctl.jev.harness.arguments import slots_of
from jevctl.jev.prompts import tool_prompt
from jevctl.llm.chat import Message, Tool
from jevctl.llm.transcripts import Transcript, read_transcripts


def read_chats(file: Path, *, offer_none: bool = True, successful_only: bool = False) -> list[Decision]:
    """Without `offer_none`, only the steps that called a tool."""
    transcripts = read_transcripts(file)
    called = {call.name for each in transcripts for message in each.messages for call in message.calls}
    kept = [each for each in transcripts if each.success or not successful_only]
    if not kept:
        hint = 'Give each chat "success": true or false, or leave out --successful.'
        raise UsageError(f"no chat in {file} is marked as successful", hint)
    decisions = (
        decision for each in kept for decision in _decisions(each, list(map(Tool, sorted(called))), offer_none)
    )
    # A log of requests holds each step again in every later request.
    distinct = list({(each.task, each.id, *each.answer): each for each in decisions}.values())
    if not distinct:
        raise UsageError(f"{file} has no step at which an assistant had tools", "Log the `tools` and the replies.")
    return distinct


def _decisions(transcript: Transcript, tools_of_the_file: list[Tool], offer_none: bool) -> Iterator[Decision]:
    messages, offered = transcript.messages, tools_of_the_file if transcript.tools is None else transcript.tools
    tools = {tool.name: tool for tool in offered}
    if len(tools) < len(offered) or NO_TOOL in tools:
        cause = f"two tools share a name, or one is called {NO_TOOL!r}"
        raise transcript.source.error(cause, "Give each tool its own name.")
    opening = next((message.text for message in messages if message.role == "user"), "")
    task = task_named_for(opening) if transcript.task is None else transcript.task
    for number, message in enumerate(messages):
        if message.role != "assistant" or not tools or not number or not (message.calls or offer_none):
            continue
        for call in message.calls:
            if call.name not in tools:
                cause = f"message {number + 1} calls {call.name!r}, which is not among the tools"
                raise transcript.source.error(cause, suggest(call.name, tools))
        for prompt, answer in _choices(messages[:number], message, tools, offer_none):
            yield prompt.labelled(answer, task=task, label="llm", llm=answer[0], success=transcript.success)


def _choices(
    before: Sequence[Message], reply: Message, tools: dict[str, Tool], offer_none: bool
) -> Iterator[tuple[Prompt, list[str]]]:
    called = list(dict.fromkeys(call.name for call in reply.calls))
    yield tool_prompt(before, tools.values(), offer_none=offer_none), called or [NO_TOOL]
    for call in reply.calls[:1]:
        for slot, _ in slots_of(before, tools[call.name], call):
            if slot:
                yield slot.prompt, [slot.option_for(call.arguments)]
