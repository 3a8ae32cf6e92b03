"""What the proxy keeps to train on: the agent's chats, and whether the fast model would have done."""

import logging
from collections import Counter

import msgspec
from msgspec.structs import asdict

from jevctl.jev.decisions import Decision
from jevctl.jev.prompts import FAST, STRONG, route_prompt
from jevctl.jev.serving.chunks import Json, without
from jevctl.jev.serving.log import Log
from jevctl.jev.serving.steps import Step
from jevctl.jev.serving.upstream import Upstream
from jevctl.llm.chat import ModelError
from jevctl.llm.faults import NonsenseError
from jevctl.llm.openai_api import read_reply
from jevctl.llm.transcripts import WireMessage

_logger = logging.getLogger(__name__)


def record(log: Log, step: Step, completion: Json, notes: dict[str, str]) -> None:
    """A line for `read_transcripts`. The request's other fields stay out: some clients put keys there."""
    try:
        msgspec.convert([choice["message"] for choice in completion["choices"]], list[WireMessage])
    except msgspec.ValidationError as error:  # one such line would make the whole log unreadable
        _logger.warning("a step was not recorded, because its reply cannot be read: %s", error)
        return
    request = {"task": step.task, "messages": step.body["messages"], "tools": step.body.get("tools") or []}
    log.add(request | {name: completion.get(name) for name in ("model", "choices", "usage")} | {"jev": notes})


async def label_route(log: Log, step: Step, strong: Json, fast: Upstream) -> None:
    """A step is routine if the fast model makes the very same calls. Text cannot be compared, so it never is."""
    try:
        wanted = _calls(strong)
        routine = bool(wanted) and await _fast_calls(step, fast) == wanted
    except (ModelError, msgspec.ValidationError) as error:  # an outage says nothing about the step
        _logger.warning("a step got no route label: %s", error)
        return
    prompt = route_prompt(step.messages)
    log.add(Decision(**asdict(prompt), answer=[FAST if routine else STRONG], task=step.task, label="llm"))


async def _fast_calls(step: Step, fast: Upstream) -> Counter[bytes] | None:
    completion = await fast.complete(without(step.body, ["stream", "stream_options"]))
    try:
        return _calls(completion)
    except NonsenseError:
        return None


def _calls(completion: Json) -> Counter[bytes]:
    calls = read_reply(completion).calls
    return Counter(msgspec.json.encode([call.name, call.arguments], order="sorted") for call in calls)
