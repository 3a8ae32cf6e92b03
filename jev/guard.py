"""Rules that hold whichever model proposes an action."""

from collections.abc import Sequence
from typing import Protocol

from jevctl.llm.chat import Call, Message


class Guard(Protocol):
    """One thread at a time may call it."""

    def objection(self, messages: Sequence[Message], call: Call) -> str | None:
        """Why the call may not be made after these messages, or None if it may.

        If the turn that makes the call has already said or called something, that much of it is the last message.
        """
