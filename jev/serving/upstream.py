"""A model behind the proxy. Requests and replies pass as they are, with every field that the proxy does not know."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
import openai
from msgspec import Meta, Struct

from jevctl.errors import UsageError
from jevctl.jev.serving.chunks import Json
from jevctl.llm.chat import ModelError
from jevctl.llm.faults import NonsenseError
from jevctl.llm.openai_api import PATH, as_model_errors, client_options
from jevctl.llm.spec import Spec


class _Choice(Struct):
    message: Json


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


class _CallPart(Struct):
    index: int | None = None
    id: str | None = None
    function: dict[str, Any] | None = None


class _Delta(Struct):
    tool_calls: list[_CallPart] | None = None


class _ChoicePart(Struct):
    index: int = 0
    delta: _Delta | None = None


class _Chunk(Struct):
    choices: list[_ChoicePart] | None = None


class Upstream:
    def __init__(self, spec: Spec) -> None:
        if spec.provider != "openai":
            hint = "Give the provider's OpenAI-compatible address, as openai:MODEL,url=URL,key=VARIABLE."
            raise UsageError(f"the proxy passes on OpenAI's requests, which {spec.name} does not take", hint)
        self.spec, self._client = spec, openai.AsyncOpenAI(**client_options(spec))

    async def complete(self, body: Json) -> Json:
        with self._faults():
            reply = await self._client.post(PATH, body=body | {"model": self.spec.model}, cast_to=bytes)
            completion = msgspec.json.decode(reply, type=Json)
            msgspec.convert(completion, _Completion)
            return completion

    async def stream(self, body: Json) -> AsyncGenerator[Json, None]:
        with self._faults():
            body = body | {"model": self.spec.model}
            kind = openai.AsyncStream[object]
            async with await self._client.post(PATH, body=body, cast_to=object, stream=True, stream_cls=kind) as chunks:
                async for chunk in chunks:
                    msgspec.convert(chunk, _Chunk)
                    yield msgspec.convert(chunk, Json)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            with as_model_errors(self.spec):
                yield
        except openai.APIError as error:  # an error event
            said = error.message.replace(self.spec.secret(), "[key]")
            raise ModelError(f"{self.spec.name} broke off its reply: {said}", "Try again.") from None
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            hint = "Check that the spec's url is that of the API."
            raise NonsenseError(f"{self.spec.name} did not reply with a completion ({error})", hint) from None
