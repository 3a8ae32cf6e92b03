"""The decider and the guard, each on a thread of its own: neither is thread-safe, and the event loop must not wait."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from jevctl.jev.decider import Answer, Deciding
from jevctl.jev.decisions import Prompt
from jevctl.jev.guard import Guard
from jevctl.llm.chat import Call, Message

MAX_OPTIONS = 1000  # of one request, which keeps all others waiting


class DeciderWorker:
    def __init__(self, decider: Deciding) -> None:
        self.points = decider.points
        self._decider, self._thread = decider, ThreadPoolExecutor(1, "decider")

    async def decide(self, prompt: Prompt) -> Answer:
        return await asyncio.wrap_future(self._thread.submit(self._decider.decide, prompt))


class GuardWorker:
    def __init__(self, guard: Guard) -> None:
        self._guard, self._thread = guard, ThreadPoolExecutor(1, "guard")

    async def objection(self, messages: Sequence[Message], call: Call) -> str | None:
        try:
            return await asyncio.wrap_future(self._thread.submit(self._guard.objection, messages, call))
        except Exception:  # a call that could not be checked may not be made
            logging.getLogger(__name__).exception("the guard failed")
            return "the guard could not check it"
