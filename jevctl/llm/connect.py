"""From a spec to a client. An SDK is imported only once a spec needs it."""

from pathlib import Path

from jevctl.errors import UsageError, require_extra
from jevctl.llm.budget import Budget
from jevctl.llm.chat import ChatModel, Chooser
from jevctl.llm.endpoint import Endpoint
from jevctl.llm.spec import Spec, parse_spec

_MODULES = {
    "openai": ("openai", "jsonschema"),
    "anthropic": ("anthropic", "jsonschema"),
    "systemone": ("typesafe_sdk",),
}


def connect(spec: str, *, budget: Budget | None = None, cache: Path | None = None) -> ChatModel:
    """A model that any number of threads may share. Nothing is sent until it is asked."""
    parsed = parse_spec(spec)
    if parsed.provider == "systemone":
        raise UsageError(f"{parsed.name} chooses among options, and cannot chat", "Use openai: or anthropic: here.")
    require_sdk(parsed)
    if parsed.provider == "openai":
        from jevctl.llm.openai_api import OpenAIApi, OpenAIChat

        return OpenAIChat(Endpoint(parsed, OpenAIApi(parsed), budget, cache))

    from jevctl.llm.anthropic_api import AnthropicApi, AnthropicChat

    return AnthropicChat(Endpoint(parsed, AnthropicApi(parsed), budget, cache))


def connect_chooser(spec: str, *, budget: Budget | None = None, cache: Path | None = None) -> Chooser:
    parsed = parse_spec(spec)
    if parsed.provider == "anthropic":
        raise UsageError(f"{parsed.name} gives no probabilities", "Use openai: or systemone: here.")
    require_sdk(parsed)
    if parsed.provider == "openai":
        from jevctl.llm.openai_api import LogprobChooser, OpenAIApi

        return LogprobChooser(Endpoint(parsed, OpenAIApi(parsed), budget, cache))

    from jevctl.llm.systemone_api import SystemOneApi, SystemOneChooser

    return SystemOneChooser(Endpoint(parsed, SystemOneApi(parsed), budget, cache))


def require_sdk(spec: Spec) -> None:
    require_extra("llm", *_MODULES[spec.provider])
