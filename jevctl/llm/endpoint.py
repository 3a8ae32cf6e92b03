"""The path of every call to a large model: the cache, the budget, the request, the bill and the reading."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec

from jevctl import job
from jevctl.errors import UsageError
from jevctl.llm.budget import Budget
from jevctl.llm.cache import Cache, Exchange, Request
from jevctl.llm.chat import ModelError
from jevctl.llm.faults import NonsenseError, RejectedError
from jevctl.llm.spec import Spec, Tokens

Value = TypeVar("Value")
Count = Annotated[int, msgspec.Meta(ge=0)]

_TEMPLATE_TOKENS = 1000  # room for what a server adds to a prompt


class Api(Protocol):
    def post(self, body: dict[str, Any]) -> bytes:
        """The body of a successful response, or a ModelError."""

    def tokens(self, reply: Any) -> Tokens:
        """What the reply says was used, or msgspec's ValidationError."""


class Paid(NamedTuple, Generic[Value]):
    value: Value
    cost: float
    seconds: float


class Endpoint:
    def __init__(self, spec: Spec, api: Api, budget: Budget | None, cache: Path | None) -> None:
        self.spec, self._api = spec, api
        self._budget = budget or Budget()
        if self._budget.dollars is not None and spec.price is None:
            hint = "Add its dollars for a million input and output tokens, like ,price=0.15/0.60, or ,price=0 if free."
            raise UsageError(f"a budget in dollars needs the prices of {spec.name}", hint)
        self._cache = Cache(cache) if cache else None

    def ask(self, body: dict[str, Any], read: Callable[[Any], Value], sample: int = 0) -> Paid[Value]:
        """`read` makes sense of the reply's JSON, or raises NonsenseError. Only what it accepts is cached."""
        request = Request(self.spec.base_url, {"model": self.spec.model, **body}, sample)
        if self._cache is None:
            return self._read(self._buy(request), read)
        with self._cache.alone_with(request):
            kept = self._cache.get(request)
            exchange = kept or self._buy(request)
            paid = self._read(exchange, read)
            if not kept:
                self._cache.put(exchange)
            return paid

    def _buy(self, request: Request) -> Exchange:
        # No token is shorter than a byte.
        ceiling = self._cost(Tokens(len(msgspec.json.encode(request.body)) + _TEMPLATE_TOKENS, self.spec.max_tokens))
        cost = 0.0 if ceiling == 0 else math.nan  # a call that gets no reply may still be billed
        reply = None
        self._budget.reserve(ceiling)
        started = time.perf_counter()
        try:
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):  # the reading will say so
                reply = msgspec.json.decode(self._api.post(request.body))
                cost = self._cost(self._api.tokens(reply))
        except RejectedError:
            cost = 0.0
            raise
        finally:
            self._budget.settle(ceiling, cost)
            known_cost = None if math.isnan(cost) else cost
            job.report(model=self.spec.name, cost=known_cost)
        return Exchange(request, reply, known_cost, time.perf_counter() - started)

    def _cost(self, tokens: Tokens) -> float:
        return self.spec.price.of(tokens) if self.spec.price else math.nan

    def _read(self, exchange: Exchange, read: Callable[[Any], Value]) -> Paid[Value]:
        try:
            if exchange.reply is None:
                raise NonsenseError("the reply is not JSON", "Check that the spec's url is that of the API.")
            return Paid(read(exchange.reply), math.nan if exchange.cost is None else exchange.cost, exchange.seconds)
        except NonsenseError as error:
            raise ModelError(f"{self.spec.name}: {error.cause}", error.hint) from None
        except msgspec.ValidationError as error:
            hint = f"Check that the server speaks the {self.spec.provider} API."
            raise ModelError(f"{self.spec.name}: the reply has the wrong shape ({error})", hint) from None
