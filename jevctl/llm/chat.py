"""What a chat is made of, and what is asked of a large model."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from jevctl.errors import JevctlError

Role = Literal["system", "user", "assistant", "tool"]


class Tool(Struct, frozen=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {}  # a JSON Schema of type object
    read_only: bool = False  # calling it by mistake costs a step, and nothing else


class Call(Struct, frozen=True, omit_defaults=True):
    name: str
    arguments: dict[str, Any] = {}
    id: str = ""


class Message(Struct, frozen=True, omit_defaults=True):
    role: Role
    text: str = ""
    calls: tuple[Call, ...] = ()  # of an assistant
    call_id: str = ""  # of a tool: the call that it answers


class Reply(Struct, frozen=True):
    text: str = ""
    calls: tuple[Call, ...] = ()
    cost: float = 0.0  # dollars; NaN where it is not known, so that no sum of costs is silently too low
    seconds: float = 0.0


class ModelError(JevctlError):
    """A model gave no usable answer: it timed out, limited the rate, refused, or said nonsense."""


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[Tool] = (),
        must_call: bool = False,
        schema: Mapping[str, Any] | None = None,
        temperature: float = 0.0,
        sample: int = 0,
    ) -> Reply:
        """One turn, or a ModelError.

        With `must_call` the reply calls one of the tools. With a JSON `schema` its text is such an object. Requests
        that differ only in `sample` are separate draws, and are cached apart.
        """


class Chooser(Protocol):
    def probabilities(self, state: str, question: str, options: Mapping[str, str]) -> dict[str, float]:
        """A probability for each option, in their order and adding up to 1; or a ModelError."""
