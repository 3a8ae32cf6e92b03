"""Carrying one model's reply to the agent, whole or chunk by chunk, past the guard."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from jevctl.jev.serving.chunks import CALL_FIELDS, Json, assemble, closing_chunk, says_something, without, without_calls
from jevctl.jev.serving.steps import Step
from jevctl.jev.serving.upstream import Upstream
from jevctl.jev.serving.workers import GuardWorker
from jevctl.llm.chat import ModelError
from jevctl.llm.faults import NonsenseError
from jevctl.llm.openai_api import read_reply, read_strictly
from jevctl.llm.transcripts import WireMessage
from jevctl.llm.turns import Expectation


class ObjectionError(ModelError):
    """The guard objects to a call, and another model can still take the step."""


class Relay(Struct):
    upstream: Upstream
    body: Json
    step: Step | None  # None if the request is unreadable, which a guard or an expectation rules out
    guard: GuardWorker | None = None
    # With one, any fault or objection raises a ModelError for as long as the agent has been sent nothing.
    expected: Expectation | None = None
    completion: Json | None = None  # what the agent got, once it is whole
    blocked: bool = False

    async def whole(self) -> Json:
        completion = await self.upstream.complete(self.body)
        await self._finish(completion)
        return completion

    async def chunks(self) -> AsyncGenerator[Json, None]:
        """Chunks that say nothing wait for one that does, so that a model which only began can still be replaced."""
        received: list[Json] = []
        waiting: list[Json] = []
        async with aclosing(self.upstream.stream(self.body)) as stream:
            async for chunk in stream:
                received.append(chunk)
                waiting.append(without_calls(chunk) if self.guard else chunk)
                if says_something(waiting[-1]):
                    self.expected = None
                    while waiting:
                        yield waiting.pop(0)
        completion = assemble(received)
        deltas = await self._finish(completion)
        if self.guard:  # the calls go out as they were checked, and before the usage, which is last
            place = len(waiting) - bool(waiting and not waiting[-1]["choices"])
            waiting.insert(place, closing_chunk(completion, deltas))
        for chunk in waiting:
            yield chunk

    async def _finish(self, completion: Json) -> list[Json]:
        """For each choice, what the guard lets through: its calls, or the text that takes their place."""
        try:
            if self.expected:
                self.expected.check(read_reply(completion))
            deltas = [await self._screen(choice) for choice in completion["choices"]]
        except msgspec.ValidationError as error:
            raise NonsenseError(f"the reply of {self.upstream.spec.name} cannot be checked ({error})") from None
        self.completion = completion
        return deltas

    async def _screen(self, choice: Json) -> Json:
        message = choice["message"]
        calls = {name: message[name] for name in CALL_FIELDS if message.get(name)}
        notice = await self._notice(message) if calls else None
        if notice is None:
            return calls
        if self.expected:
            raise ObjectionError(notice)
        self.blocked = True
        said = message["content"] if isinstance(message.get("content"), str) else ""
        notice = f"\n\n{notice}" if said else notice
        # The turn's other calls go too: they may rest on this one.
        choice |= {"message": without(message, CALL_FIELDS) | {"content": said + notice}}
        choice["finish_reason"] = "content_filter"
        return {"content": notice}

    async def _notice(self, message: Json) -> str | None:
        if not (self.guard and self.step):
            return None
        try:
            turn = read_strictly(msgspec.convert(message, WireMessage))
        except NonsenseError as error:
            return f"A call was blocked: {error.cause}"
        for number, call in enumerate(turn.calls):
            # Or two calls in one turn could do what a rule allows only once.
            before = [replace(turn, calls=turn.calls[:number])] if number or turn.text else []
            objection = await self.guard.objection([*self.step.messages, *before], call)
            if objection is not None:
                return f"The call to {call.name} was blocked: {objection}"
        return None
