"""A compiled rulebook, standing before an agent's tool calls."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from jevctl.cover.enforcing import Assessment, Enforcer
from jevctl.cover.rulebook import Rulebook
from jevctl.cover.sources import call_record
from jevctl.llm.chat import Call, ChatModel, Message


class RulebookGuard:
    def __init__(self, rulebook: Rulebook, judge: ChatModel | None = None) -> None:
        self._enforcer = Enforcer(rulebook, judge)

    @classmethod
    def load(cls, folder: Path | str, judge: ChatModel | None = None) -> "RulebookGuard":
        return cls(Rulebook.load(folder), judge)

    def objection(self, messages: Sequence[Message], call: Call) -> str | None:
        """Why the call may not be made after these messages, or None if it may."""
        return self.explain(self.assess(messages, call)) or None

    def assess(self, messages: Sequence[Message], call: Call) -> Assessment:
        record = dict(call_record(messages, call, self._enforcer.rules.fields))
        if self._enforcer.judge:  # under names that no field can have
            record |= {"the conversation": msgspec.to_builtins(messages), "the call": msgspec.to_builtins(call)}
        assessment = self._enforcer.assess(record)
        self._enforcer.asker.exchanges.clear()  # a guard may live for months; the model's cache keeps them
        return assessment

    def explain(self, assessment: Assessment) -> str:
        """A line for each objection."""
        texts = {predicate.id: predicate.text for predicate in self._enforcer.rules.predicates}
        lines = []
        for key in assessment.objections:
            state = "is broken" if assessment.verdicts[key] == "violation" else "cannot be checked"
            lines.append(f'Rule {key} {state}: "{texts[key]}" ({assessment.grounds[key]})')
        return "\n".join(lines)
