"""Decisions from an agent's OpenAI-style chats. Each label is the large model's own choice."""

import logging
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from jevctl.errors import UsageError, suggest
from jevctl.jev.decisions import NO_TOOL, Decision, Prompt, task_named_for
from jevctl.jev.harness.arguments import slots_of
from jevctl.jev.history import render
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
    tools, decisions, skipped = list(map(Tool, sorted(called))), [], []
    # A log of requests holds each step again in every later request: it is taken from the one that it answers.
    endings = {_chat_so_far(each)[-1] for each in kept}
    for transcript in kept:
        offered, task, so_far = _offered(transcript, tools), _task(transcript), _chat_so_far(transcript)
        for number, reply in enumerate(transcript.messages):
            repeated = so_far[number] in endings and number + 1 < len(so_far)
            if reply.role != "assistant" or repeated or not (offered and number and (reply.calls or offer_none)):
                continue
            if unknown := [call.name for call in reply.calls if call.name not in offered]:
                cause = f"message {number + 1} calls {unknown[0]!r}, which is not among the tools"
                skipped.append(transcript.source.error(cause, suggest(unknown[0], offered)))
                continue
            for prompt, answer in _choices(transcript.messages[:number], reply, offered, offer_none):
                decisions.append(
                    prompt.labelled(answer, task=task, label="llm", llm=answer[0], success=transcript.success)
                )
    if not decisions:
        nothing = UsageError(f"{file} has no step at which an assistant had tools", "Log the `tools` and the replies.")
        raise skipped[0] if skipped else nothing
    if skipped:  # large models do make up tools
        logging.getLogger(__name__).warning("%d steps were left out, such as %s", len(skipped), skipped[0].cause)
    return decisions


def _offered(transcript: Transcript, tools_of_the_file: list[Tool]) -> dict[str, Tool]:
    listed = tools_of_the_file if transcript.tools is None else transcript.tools
    tools = {tool.name: tool for tool in listed}
    if len(tools) < len(listed) or NO_TOOL in tools:
        cause = f"two tools share a name, or one is called {NO_TOOL!r}"
        raise transcript.source.error(cause, "Give each tool its own name.")
    return tools


def _task(transcript: Transcript) -> str | int:
    opening = next((message.text for message in transcript.messages if message.role == "user"), "")
    return task_named_for(opening) if transcript.task is None else transcript.task


def _chat_so_far(transcript: Transcript) -> list[int]:
    """For each message, a hash of the task and of all up to it."""
    texts = (render([message]) for message in transcript.messages)
    return list(accumulate(texts, lambda before, text: hash((before, text)), initial=hash(_task(transcript))))[1:]


def _choices(
    before: Sequence[Message], reply: Message, tools: dict[str, Tool], offer_none: bool
) -> Iterator[tuple[Prompt, list[str]]]:
    called = list(dict.fromkeys(call.name for call in reply.calls))
    yield tool_prompt(before, tools.values(), offer_none=offer_none), called or [NO_TOOL]
    for call in reply.calls[:1]:
        for slot, _ in slots_of(before, tools[call.name], call):
            if slot:
                yield slot.prompt, [slot.option_for(call.arguments)]
