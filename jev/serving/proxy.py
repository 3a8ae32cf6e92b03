"""OpenAI's chat completions for an unchanged agent, with each step taken by a fast model or a strong one."""

import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from jevctl.errors import JevctlError, UsageError
from jevctl.jev.decider import Deciding
from jevctl.jev.guard import Guard
from jevctl.jev.prompts import FAST, STRONG
from jevctl.jev.serving.chunks import Json
from jevctl.jev.serving.log import Log
from jevctl.jev.serving.recording import label_route, record
from jevctl.jev.serving.relay import ObjectionError, Relay
from jevctl.jev.serving.routing import route
from jevctl.jev.serving.steps import Step, read_step
from jevctl.jev.serving.upstream import Upstream
from jevctl.jev.serving.web import application, error_body, error_response, read_json, words
from jevctl.jev.serving.workers import DeciderWorker, GuardWorker
from jevctl.llm.chat import ModelError
from jevctl.llm.faults import RejectedError
from jevctl.llm.spec import parse_spec
from jevctl.llm.turns import Expectation

MAX_BYTES = 32 << 20  # a chat may hold images

_SHAPE = 'A request looks like {"messages": [{"role": "user", "content": "…"}], "tools": […]}.'
_logger = logging.getLogger(__name__)


def proxy_app(
    decider: Deciding | None,
    *,
    strong: str,
    fast: str | None = None,
    shadow: bool = False,
    guard: Guard | None = None,
    log: Log | None = None,
    route_labels: Log | None = None,
    token: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> Starlette:
    """`strong` and `fast` are specs."""
    if route_labels and not (shadow and fast):
        raise UsageError("route labels compare the fast model with the strong one", "Add --shadow and --fast SPEC.")
    if decider and not (shadow or fast):
        raise UsageError("there is no fast model to route to", "Add --fast SPEC, or --shadow to only watch.")
    proxy = _Proxy(
        DeciderWorker(decider) if decider else None,
        Upstream(parse_spec(strong)),
        Upstream(replace(parse_spec(fast), retries=0)) if fast else None,  # the strong model is its second try
        shadow,
        GuardWorker(guard) if guard else None,
        log,
        route_labels,
    )

    async def models(_request: Request) -> Response:
        listed = {"id": proxy.strong.spec.model, "object": "model", "created": 0, "owned_by": "jevctl"}
        return JSONResponse({"object": "list", "data": [listed]})

    async def complete(request: Request) -> Response:
        return await proxy.answer(await read_json(request, Json, _SHAPE, max_bytes), request.headers.get("x-jev-task"))

    return application([Route("/v1/chat/completions", complete, methods=["POST"]), Route("/v1/models", models)], token)


class _Proxy(Struct):
    decider: DeciderWorker | None
    strong: Upstream
    fast: Upstream | None
    shadow: bool
    guard: GuardWorker | None
    log: Log | None
    route_labels: Log | None

    async def answer(self, body: Json, task: str | None) -> Response:
        step = self._read(body, task)
        model, reason = await route(self.decider, step)
        notes = {"model": STRONG, "reason": reason}
        if self.shadow:
            notes |= {"reason": "shadow", "shadow": f"{model}; {reason}"}
        elif model == FAST and self.fast and step:
            try:
                expected = Expectation(step.tools, body.get("tool_choice") == "required", None)
                return await self._respond(Relay(self.fast, body, step, self.guard, expected), notes | {"model": FAST})
            except ObjectionError:
                notes["reason"] = "objection"
            except JevctlError as error:
                _logger.warning("the strong model takes over from the fast one: %s", error.cause)
                notes["reason"] = "fast model failed"
        try:
            return await self._respond(Relay(self.strong, body, step, self.guard), notes)
        except ModelError as error:
            response = _failure(error)
            response.headers.update(_headers(notes))
            return response

    def _read(self, body: Json, task: str | None) -> Step | None:
        if not (body.get("messages") and isinstance(body["messages"], list)):
            raise HTTPException(400, f"there are no messages. {_SHAPE}")
        try:
            return read_step(body, task)
        except msgspec.ValidationError as error:
            if self.guard:
                raise HTTPException(400, f"the guard cannot read this request: {error}. {_SHAPE}") from None
            _logger.warning("a step is neither routed nor recorded, because it cannot be read: %s", error)
            return None

    async def _respond(self, relay: Relay, notes: dict[str, str]) -> Response:
        """Or a ModelError, before anything is sent."""
        if not relay.body.get("stream"):
            content = msgspec.json.encode(await relay.whole())
            self._record(relay, notes)
            return Response(content, 200, _headers(notes), "application/json", BackgroundTask(self._label, relay))
        chunks = relay.chunks()
        events = self._events(await anext(chunks), chunks, relay, notes)

        async def afterwards() -> None:
            await chunks.aclose()  # an agent that hangs up should stop the bill
            await self._label(relay)

        headers = _headers(notes) | {"Cache-Control": "no-cache"}
        return StreamingResponse(events, 200, headers, "text/event-stream", BackgroundTask(afterwards))

    async def _events(
        self, first: Json, rest: AsyncGenerator[Json, None], relay: Relay, notes: dict[str, str]
    ) -> AsyncIterator[bytes]:
        yield _event(first)
        try:
            async for chunk in rest:
                yield _event(chunk)
        except ModelError as error:
            yield _event(error_body(502, words(error)))
        else:
            self._record(relay, notes)
            yield b"data: [DONE]\n\n"

    def _record(self, relay: Relay, notes: dict[str, str]) -> None:
        if self.log and relay.step and relay.completion and not relay.blocked:
            record(self.log, relay.step, relay.completion, notes)

    async def _label(self, relay: Relay) -> None:
        if self.route_labels and self.fast and relay.step and relay.completion:
            await label_route(self.route_labels, relay.step, relay.completion, self.fast)


def _failure(error: ModelError) -> Response:
    """A status is passed on with its body, so that the agent's own retries and checks still work."""
    if isinstance(error, RejectedError) and error.status >= 400:
        said = msgspec.json.decode(error.body)
        return JSONResponse({"error": said if isinstance(said, dict) else {"message": error.cause}}, error.status)
    return error_response(502, words(error))


def _headers(notes: dict[str, str]) -> dict[str, str]:
    return {f"X-Jev-{name.title()}": value for name, value in notes.items()}


def _event(data: Json) -> bytes:
    return f"data: {json.dumps(data)}\n\n".encode()  # a chunk may end in half a surrogate pair, which msgspec refuses
