"""A model with its thresholds: it answers, and says whether to defer."""

from typing import Literal, Protocol

from msgspec import Struct

from jevctl.jev.decisions import Point, Prompt

Reason = Literal["confident", "no thresholds", "unsure", "unfamiliar"]


class Answer(Struct, frozen=True):
    choice: str
    probabilities: dict[str, float]
    reason: Reason

    @property
    def defer(self) -> bool:
        return self.reason != "confident"


class Deciding(Protocol):
    """What the harness and the servers ask of a decision model. One thread at a time may call it."""

    @property
    def points(self) -> frozenset[Point]:
        """Those for which it has a threshold."""

    def decide(self, prompt: Prompt) -> Answer: ...
