"""Who gets to decide: the decision model's answers in one task, weighed by their modes, and the record of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from jevctl.errors import UsageError
from jevctl.jev.decider import Answer, Deciding
from jevctl.jev.decisions import Point, Prompt
from jevctl.jev.harness.modes import Modes

SHORTLIST = 5


class Asked(Struct, frozen=True):
    prompt: Prompt
    answer: Answer | None  # None without a decision model
    right: list[str] | None  # by the answer key, if there is one
    after_error: bool
    taken: bool = False  # the decision model's choice was followed
    llm: Sequence[str] = ()  # what the large model chose


class Left(NamedTuple):
    """The options that remain for the large model."""

    options: list[str]
    taken: str | None = None
    deferred: bool = False  # the decision model has doubts, even if its choice was taken


class Control:
    def __init__(self, decider: Deciding | None, modes: Modes) -> None:
        self._decider, self._modes = decider, modes
        self.asked: list[Asked] = []
        self.after_error = False
        self.trusted_when_lost = True

    def leads(self, point: Point) -> bool:
        return self._modes.get(point) in ("replace", "cascade", "assist", "trigger", "coached")

    def watches(self, point: Point) -> bool:
        return self._modes.get(point) in ("shadow", "guard")

    def narrow(self, prompt: Prompt, right: list[str] | None, harmless: Collection[str] = ()) -> Left:
        """Ask before the large model. In an unfamiliar state only a `harmless` choice is taken."""
        if not self.leads(prompt.point):
            return Left(list(prompt.options))
        assert self._decider
        mode, answer = self._modes[prompt.point], self._decider.decide(prompt)
        if mode == "coached":
            if right is None:
                raise UsageError("only an answer key can coach a model", "Without one, record the large model alone.")
            self.asked.append(Asked(prompt, answer, right, self.after_error, answer.choice in right))
            return (
                Left([answer.choice], answer.choice)
                if answer.choice in right
                else Left(list(prompt.options), None, True)
            )
        ventured = answer.reason == "unfamiliar" and answer.choice in harmless and self.trusted_when_lost
        taken = mode == "replace" or (mode != "assist" and (ventured or not answer.defer))
        self.asked.append(Asked(prompt, answer, right, self.after_error, taken))
        if mode == "assist" and answer.reason != "unfamiliar":
            return Left(sorted(prompt.options, key=lambda option: -answer.probabilities[option])[:SHORTLIST])
        doubts = answer.defer and mode != "replace"
        return Left([answer.choice], answer.choice, doubts) if taken else Left(list(prompt.options), None, doubts)

    def retract(self, since: int) -> None:
        """The whole step went to the large model after all."""
        self.asked[since:] = [replace(each, taken=False) for each in self.asked[since:]]

    def review(self, prompt: Prompt, right: list[str] | None, chosen: Sequence[str]) -> str | None:
        """Ask after the large model. As a guard, gives the option that it is sure would be better."""
        if not self.watches(prompt.point):
            return None
        answer = self._decider.decide(prompt) if self._decider else None
        self.asked.append(Asked(prompt, answer, right, self.after_error, llm=chosen))
        objects = self._modes[prompt.point] == "guard" and answer and not answer.defer and set(chosen) - {answer.choice}
        return answer.choice if answer and objects else None

    def settle(self, prompt: Prompt, right: list[str] | None) -> Sequence[str]:
        """For a question that no large model answers."""
        self.review(prompt, right, ())
        return self.narrow(prompt, right).options
