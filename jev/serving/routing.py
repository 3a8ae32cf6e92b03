"""Which model takes a step. In any doubt it is the strong one."""

import logging
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from jevctl.jev.decisions import Prompt
from jevctl.jev.prompts import FAST, STRONG, route_prompt, tool_prompt
from jevctl.jev.serving.steps import Step
from jevctl.jev.serving.workers import MAX_OPTIONS, DeciderWorker

MAX_STATE_CHARACTERS = 200_000  # reading more would take longer than the strong model


class Routing(NamedTuple):
    model: str  # FAST or STRONG
    reason: str


async def route(decider: DeciderWorker | None, step: Step | None) -> Routing:
    if decider is None:
        return Routing(STRONG, "no model")
    if step is None:
        return Routing(STRONG, "unreadable")
    has_route = "route" in decider.points
    if not (has_route or step.tools):
        return Routing(STRONG, "no tools")  # any model is sure of the only option
    try:
        prompt = await run_in_threadpool(_prompt, step, has_route)
        if len(prompt.options) > MAX_OPTIONS or len(prompt.state) > MAX_STATE_CHARACTERS:
            return Routing(STRONG, "too large")
        answer = await decider.decide(prompt)
    except Exception:
        logging.getLogger(__name__).exception("the decision model failed")
        return Routing(STRONG, "decider failed")
    return Routing(STRONG if answer.defer or (has_route and answer.choice != FAST) else FAST, answer.reason)


def _prompt(step: Step, has_route: bool) -> Prompt:
    return route_prompt(step.messages) if has_route else tool_prompt(step.messages, step.tools)
