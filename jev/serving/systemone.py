"""A decision model behind TypeSafe's System One API."""

from datetime import date
from typing import Any
from uuid import uuid4

import msgspec
from msgspec import Struct
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from jevctl.jev.decider import Deciding
from jevctl.jev.decisions import NO_TOOL, POINTS, Prompt
from jevctl.jev.guard import Guard
from jevctl.jev.history import render
from jevctl.jev.serving.log import Log
from jevctl.jev.serving.questions import Choice, Content, Question, text_of
from jevctl.jev.serving.web import application, read_json
from jevctl.jev.serving.workers import MAX_OPTIONS, DeciderWorker, GuardWorker
from jevctl.llm.chat import Call, Message
from jevctl.llm.transcripts import WireMessage

MAX_BYTES = 1 << 20
MAX_QUESTIONS = 32

_NAME = "jev-latest"  # the SDK's default
_SHAPE = (
    'A request looks like {"state": "text", "questions": {"tool": {"type": "choice", "instructions": '
    '"Which tool next?", "criteria": {"name": "description"}}}}; the other types are noul and score.'
)


class _Proposal(Call, frozen=True, forbid_unknown_fields=True):
    """A misspelt `arguments` would otherwise be checked as a call with none."""


class _Asked(Struct):
    state: Content
    questions: dict[str, Question]
    assets: dict[str, Any] | None = None
    messages: list[WireMessage] = []  # this and `call` are ours, and go in the SDK's `extra_body`
    call: _Proposal | None = None


def systemone_app(
    decider: Deciding,
    *,
    guard: Guard | None = None,
    log: Log | None = None,
    token: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> Starlette:
    service = _Service(DeciderWorker(decider), GuardWorker(guard) if guard else None, log)
    listed = {"name": _NAME, "description": "A jevctl decision model.", "release_date": date.today().isoformat()}

    async def models(_request: Request) -> Response:
        return _response({"models": [listed]})

    async def system_one(request: Request) -> Response:
        answered = await service.answer(await read_json(request, _Asked, _SHAPE, max_bytes))
        return _response({"model": _NAME, **answered, "usage": {"input_tokens": 0, "output_tokens": 0}})  # none billed

    return application([Route("/v1/systemone", system_one, methods=["POST"]), Route("/v1/models", models)], token)


def _response(body: dict[str, Any]) -> Response:
    return JSONResponse(body, headers={"x-typesafe-request-id": uuid4().hex})


class _Service(Struct):
    decider: DeciderWorker
    guard: GuardWorker | None
    log: Log | None

    async def answer(self, asked: _Asked) -> dict[str, Any]:
        _require_answerable(asked)
        messages = [message.read() for message in asked.messages]
        state = text_of(asked.state) or render(messages)
        answered: dict[str, Any] = {"answers": {}}
        objections: dict[str, str | None] = {}  # by tool
        if asked.call:
            if not self.guard:
                raise HTTPException(400, "this server has no guard to check `call`. Leave it out.")
            call = Call(asked.call.name, asked.call.arguments, asked.call.id)
            answered["objection"] = objections[call.name] = await self.guard.objection(messages, call)
        for id, question in asked.questions.items():
            point = id if id in POINTS else "tool"
            prompt = Prompt(state, text_of(question.instructions), question.options(), point)
            answer = await self.decider.decide(prompt)
            verdict: dict[str, Any] = {"defer": answer.defer, "reason": answer.reason}
            if isinstance(question, Choice) and point in ("tool", "action") and answer.choice != NO_TOOL:
                objection = await self._objection(messages, answer.choice, objections)
                if objection is not None:
                    verdict = {"defer": True, "reason": "objection", "objection": objection}
            answered["answers"][id] = question.reply(answer) | verdict
            if self.log:
                self.log.add(msgspec.to_builtins(prompt) | msgspec.to_builtins(answer) | verdict)
        return answered

    async def _objection(self, messages: list[Message], tool: str, known: dict[str, str | None]) -> str | None:
        """A chosen tool has no arguments yet, unless it is the one that the client proposed."""
        if self.guard and tool not in known:
            known[tool] = await self.guard.objection(messages, Call(tool))
        return known.get(tool)


def _require_answerable(asked: _Asked) -> None:
    if asked.assets:
        raise HTTPException(400, "this model reads only text. Leave out `assets`.")
    if not (asked.questions or asked.call):
        raise HTTPException(400, f"`questions` is empty. {_SHAPE}")
    options = sum(len(question.options()) for question in asked.questions.values())
    if len(asked.questions) > MAX_QUESTIONS or options > MAX_OPTIONS:
        limits = f"at most {MAX_QUESTIONS} questions, with {MAX_OPTIONS} options in all"
        raise HTTPException(400, f"a request may have {limits}; this has {len(asked.questions)}, with {options}.")
