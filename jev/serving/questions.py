"""System One's three kinds of question, each as a choice among options, and the answer in its own form."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from jevctl.jev.decider import Answer
from jevctl.jev.history import plain

Content = str | dict[str, Any] | list[Any]


def text_of(content: Content | None) -> str:
    return content if isinstance(content, str) else plain(content or "")


class _Question(Struct, tag_field="type", kw_only=True):
    instructions: Content | None = None


class Choice(_Question, tag="choice"):
    criteria: Annotated[dict[str, Content | None], Meta(min_length=1)]

    def options(self) -> dict[str, str]:
        return {name: text_of(about) for name, about in self.criteria.items()}

    def reply(self, answer: Answer) -> dict[str, Any]:
        return {"type": "choice", "choice": answer.choice, **_distribution(answer)}


class _Outcomes(Struct, frozen=True):
    true: Content | None = None
    false: Content | None = None


class Noul(_Question, tag="noul"):
    criteria: _Outcomes | None = None

    def options(self) -> dict[str, str]:
        outcomes = self.criteria or _Outcomes()
        return {"yes": text_of(outcomes.true), "no": text_of(outcomes.false)}

    def reply(self, answer: Answer) -> dict[str, Any]:
        return {"type": "noul", "noul": answer.probabilities["yes"]}


class Score(_Question, tag="score"):
    criteria: Annotated[list[Content], Meta(min_length=1)]

    def options(self) -> dict[str, str]:
        return {str(level): text_of(about) for level, about in enumerate(self.criteria)}

    def reply(self, answer: Answer) -> dict[str, Any]:
        mean = sum(int(level) * probability for level, probability in answer.probabilities.items())
        return {"type": "score", "score": mean, "legend": dict(enumerate(self.criteria)), **_distribution(answer)}


Question = Choice | Noul | Score


def _distribution(answer: Answer) -> dict[str, Any]:
    return {"confidence": answer.probabilities[answer.choice], "probabilities": answer.probabilities}
