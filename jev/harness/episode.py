"""What came of one task."""

from msgspec import Struct

from jevctl.errors import UsageError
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

    def judged(self) -> "Tally":
        if self.success is None and not self.fault:
            raise UsageError("the environment does not say whether a task succeeded", "Set its `success`.")
        return self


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
                llm=next(iter(each.llm), None),
                success=self.tally.success,
                after_error=each.after_error,
            )
            for each in self.asked
            if (
                answer := [
                    name for name in each.prompt.options if name in (each.llm if each.right is None else each.right)
                ]
            )
        ]
