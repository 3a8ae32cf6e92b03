"""What came of one task."""

from msgspec import Struct

from jevctl.jev.decisions import Decision
from jevctl.jev.harness.control import Asked
from jevctl.llm.chat import Message


class Tally(Struct):
    task: str
    success: bool | None = None
    irreversible_error: bool = False
    llm_calls: int = 0
    choice_calls: int = 0  # those of them that wrote no free text
    cost: float = 0.0  # dollars
    seconds: float = 0.0
    taken: int = 0  # decisions on which the decision model was followed
    wrong: int = 0  # those of them that the answer key rejects
    blocked: int = 0  # calls that the rules did not let through
    fault: str | None = None  # a model's API failed, and the task ended there


class Episode(Struct):
    tally: Tally
    messages: list[Message]
    asked: list[Asked]
    notes: list[str]  # for later tasks of the series

    def decisions(self) -> list[Decision]:
        """Those with a label: the answer key's, or without a key the large model's own choice."""
        return [
            each.prompt.labelled(
                answer,
                task=self.tally.task,
                label="llm" if each.right is None else "truth",
                llm=each.llm,
                success=self.tally.success,
                after_error=each.after_error,
            )
            for each in self.asked
            if (answer := [name for name in each.prompt.options if name in _label(each)])
        ]


def _label(asked: Asked) -> list[str] | list[str | None]:
    return [asked.llm] if asked.right is None else asked.right
