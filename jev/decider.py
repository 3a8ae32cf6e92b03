"""A model with its thresholds: it answers, and says whether to defer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from jevctl.jev.decisions import Point, Prompt
from jevctl.jev.familiarity import Seen
from jevctl.jev.models import SEEN_FILE, THRESHOLDS_FILE, read_part
from jevctl.jev.thresholds import Thresholds
from jevctl.llm.chat import Chooser

Reason = Literal["confident", "no thresholds", "unsure", "unfamiliar"]  # "unfamiliar" only if it is sure enough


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


@dataclass(frozen=True)
class Decider:
    chooser: Chooser
    thresholds: Thresholds | None = None
    seen: Seen | None = None

    @classmethod
    def of(cls, chooser: Chooser, folder: Path | None) -> "Decider":
        if folder is None:
            return cls(chooser)
        calibrated = (folder / THRESHOLDS_FILE).exists()
        thresholds = read_part(folder / THRESHOLDS_FILE, Thresholds) if calibrated else None
        return cls(chooser, thresholds, read_part(folder / SEEN_FILE, Seen))

    @property
    def points(self) -> frozenset[Point]:
        return frozenset(self.thresholds.levels if self.thresholds else ())

    def decide(self, prompt: Prompt) -> Answer:
        return self.weigh(prompt, self.chooser.probabilities(prompt.state, prompt.question, prompt.options))

    def weigh(self, prompt: Prompt, probabilities: dict[str, float]) -> Answer:
        choice = max(prompt.options, key=probabilities.__getitem__)
        return Answer(choice, probabilities, self._reason(prompt, probabilities[choice]))

    def _reason(self, prompt: Prompt, confidence: float) -> Reason:
        if not self.thresholds or prompt.point not in self.thresholds.levels:
            return "no thresholds"
        if confidence < self.thresholds.levels[prompt.point]:
            return "unsure"
        usual = self.thresholds.usual_novelty
        novelty = self.seen.novelty(prompt) if self.seen and usual is not None else {}
        return (
            "unfamiliar" if any(count > (usual or {}).get(role, 0) for role, count in novelty.items()) else "confident"
        )
