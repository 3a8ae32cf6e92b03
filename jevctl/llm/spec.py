"""A spec: the one string that names a large model, its server, its key and its prices."""

import os
import re
import sys
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from jevctl.errors import UsageError, suggest

_SHAPE = "A spec looks like openai:MODEL,url=http://localhost:8080/v1,key=VARIABLE,price=0.15/0.60; MODEL is enough."
_NO_KEY = "no-key"  # the SDKs insist on some key, and would look for the provider's own if given none

_Dollars = Annotated[float, Meta(ge=0, le=sys.float_info.max)]


class _Provider(NamedTuple):
    url: str
    prefix: str  # of its SDK's environment variables


_PROVIDERS = {
    "openai": _Provider("https://api.openai.com/v1", "OPENAI"),
    "anthropic": _Provider("https://api.anthropic.com", "ANTHROPIC"),
    "systemone": _Provider("https://api.typesafe.ai", "TYPESAFE"),
}


class Tokens(NamedTuple):
    input: int
    output: int
    cached: int = 0  # input that the provider had cached; not part of `input`


class Price(Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """Dollars for a million tokens."""

    input: _Dollars
    output: _Dollars
    cached: _Dollars | None = None

    def of(self, tokens: Tokens) -> float:
        cached = self.input if self.cached is None else self.cached
        return (tokens.input * self.input + tokens.output * self.output + tokens.cached * cached) / 1e6


class Spec(Struct, frozen=True):
    provider: str
    model: str
    url: str | None = None
    key: str | None = None  # the name of a variable, never the key itself
    price: Price | None = None
    max_tokens: Annotated[int, Meta(ge=1)] = 4096
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 120.0
    retries: Annotated[int, Meta(ge=0)] = 2
    temperature: bool | None = None  # whether the model takes one

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def base_url(self) -> str:
        """Never left to an SDK, which would take one from the environment and send the provider's key there."""
        return self.url or _PROVIDERS[self.provider].url

    def secret(self) -> str:
        if self.url and not self.key:
            return _NO_KEY
        variable = self.key or f"{_PROVIDERS[self.provider].prefix}_API_KEY"
        value = os.environ.get(variable, "").strip()
        if not re.fullmatch(r"[!-~]+", value):
            hint = "Set it to the key, or name another variable with key=VARIABLE."
            raise UsageError(f"{self.name} needs a key, and the variable {variable} holds none", hint)
        return value

    def withheld_headers(self) -> list[str]:
        """Those that an SDK fills from the environment: they are meant for the provider's own server."""
        lines = os.environ.get(f"{_PROVIDERS[self.provider].prefix}_CUSTOM_HEADERS", "").splitlines()
        names = ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in lines)]
        return names if self.url else []

    def sampling(self, temperature: float) -> dict[str, float]:
        taken = self.provider != "anthropic" or bool(self.url)  # Anthropic's own API has dropped the parameter
        return {"temperature": temperature} if (taken if self.temperature is None else self.temperature) else {}


def parse_spec(text: str) -> Spec:
    """No error repeats a setting's value, in case a key was pasted there."""
    head, *settings = (part.strip() for part in text.split(","))
    provider, _, model = head.partition(":")
    if not model:
        raise UsageError(f"{head!r} does not name a provider and a model", _SHAPE)
    if provider not in _PROVIDERS:
        raise UsageError(f"there is no provider {provider}", suggest(provider, _PROVIDERS))
    fields: dict[str, Any] = {"provider": provider, "model": model}
    known = set(Spec.__struct_fields__) - fields.keys()
    for name, equals, value in (setting.partition("=") for setting in settings):
        if not (equals and value):
            raise UsageError(f"{head}: each setting after the model must be NAME=VALUE", _SHAPE)
        if name not in known:
            raise UsageError(f"{head}: there is no setting {name}", suggest(name, known))
        if name in fields:
            raise UsageError(f"{head}: {name} is given twice", "Keep one.")
        fields[name] = ("0/0" if value == "0" else value).split("/") if name == "price" else value
    try:
        spec = msgspec.convert(fields, Spec, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{head}: {str(error).replace('`$.', '`')}", _SHAPE) from None
    if spec.url is not None and not _is_plain_url(spec.url):
        hint = "Give one like http://localhost:8080/v1. Put a key in a variable, and name it with key=VARIABLE."
        raise UsageError(f"{head}: url must be an http or https address with no user, password or query", hint)
    if spec.key is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", spec.key):
        hint = "Put the key in a variable, and give its name in capitals, without a $."
        raise UsageError(f"{head}: key must be the name of an environment variable", hint)
    return spec


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and not {*"@?#"} & {*url}
    except ValueError:
        return False
