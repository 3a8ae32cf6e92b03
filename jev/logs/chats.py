"""Decisions from an agent's OpenAI-style chats. Each label is the large model's own choice."""

import logging
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from jevctl.errors import UsageError, suggest
from jevctl.jev.decisions import Decision, task_named_for
from jevctl.jev.harness.choices import arguments_chosen, tools_chosen
from jevctl.jev.history import render
from jevctl.jev.logs.tools import tools_by_name
from jevctl.jev.prompts import tool_prompt
from jevctl.llm.chat import Tool
from jevctl.llm.transcripts import Transcript, read_transcripts


def read_chats(file: Path, *, offer_none: bool = True, successful_only: bool = False) -> Iterator[Decision]:
    """Without `offer_none`, only the steps that called a tool."""
    transcripts = read_transcripts(file)
    called = {call.name for each in transcripts for message in each.messages for call in message.calls}
    kept = [each for each in transcripts if each.success or not successful_only]
    if not kept:
        hint = 'Give each chat "success": true or false, or leave out --successful.'
        raise UsageError(f"no chat in {file} is marked as successful", hint)
    ever_called, taken, skipped = list(map(Tool, sorted(called))), 0, []
    for transcript, steps in _steps(kept):
        tools = tools_by_name(transcript.source, ever_called if transcript.tools is None else transcript.tools)
        task = _task(transcript)
        for number in steps:
            calls = transcript.messages[number].calls
            if not (tools and (calls or offer_none)):
                continue
            if unknown := [call.name for call in calls if call.name not in tools]:
                cause = f"message {number + 1} calls {unknown[0]!r}, which is not among the tools"
                skipped.append(transcript.source.error(cause, suggest(unknown[0], tools)))
                continue
            taken, before = taken + 1, transcript.messages[:number]
            choices = [(tool_prompt(before, tools.values(), offer_none=offer_none), tools_chosen(calls))]
            choices += [(slot.prompt, [option]) for slot, _, option in arguments_chosen(before, tools, calls) if slot]
            for prompt, answer in choices:
                yield prompt.labelled(answer, task=task, label="llm", llm=answer[0], success=transcript.success)
    if not taken:
        nothing = UsageError(f"{file} has no step at which an assistant had tools", "Log the `tools` and the replies.")
        raise skipped[0] if skipped else nothing
    if skipped:  # large models do make up tools
        logging.getLogger(__name__).warning("%d steps were left out, such as %s", len(skipped), skipped[0].cause)


def _steps(transcripts: Sequence[Transcript]) -> Iterator[tuple[Transcript, list[int]]]:
    """Each chat with the places of its replies.

    A log of requests holds each step again in every later request: it is taken from the one that it answers.
    """
    hashes = list(map(_chat_so_far, transcripts))
    endings = {so_far[-1] for so_far in hashes}
    for transcript, so_far in zip(transcripts, hashes, strict=True):
        replies = (number for number, each in enumerate(transcript.messages) if number and each.role == "assistant")
        yield transcript, [number for number in replies if so_far[number] not in endings or number + 1 == len(so_far)]


def _task(transcript: Transcript) -> str | int:
    opening = next((message.text for message in transcript.messages if message.role == "user"), "")
    return task_named_for(opening) if transcript.task is None else transcript.task


def _chat_so_far(transcript: Transcript) -> list[int]:
    """For each message, a hash of the task and of all up to it."""
    texts = (render([message]) for message in transcript.messages)
    return list(accumulate(texts, lambda before, text: hash((before, text)), initial=hash(_task(transcript))))[1:]
