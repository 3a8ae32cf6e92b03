"""From rules to a rulebook: corroborate, synthesize, gate."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jevctl.cover.admitting import Doubt, Gatekeeper
from jevctl.cover.asking import Asker
from jevctl.cover.gates import Settings
from jevctl.cover.panel import Votes, corroborate, is_nominated, refuse_repeats
from jevctl.cover.rulebook import Admission, Rulebook, pinned
from jevctl.cover.rules import Predicate, Rules, validate
from jevctl.cover.syntax import CheckError
from jevctl.cover.synthesis import Candidate, synthesize
from jevctl.cover.values import Record
from jevctl.errors import UsageError
from jevctl.llm.chat import ChatModel

_PROGRESS_FILE = "progress.json"
_BATCH = 8  # predicates that the panel labels, or that second readers read, in one step


class Compilation:
    """In steps, between which it can be saved and taken up again."""

    def __init__(
        self,
        rules: Rules,
        records: Sequence[Record],
        panel: Sequence[ChatModel] = (),
        settings: Settings | None = None,
        asker: Asker | None = None,
        readers: Sequence[ChatModel] = (),
    ) -> None:
        validate(rules)
        if not rules.predicates:
            raise UsageError("the rulebook has no predicates", "Add a [[predicates]] table with an id and a text.")
        if len(readers) == 1:
            raise UsageError("one reader cannot confirm a check alone", "Name a second model as a reader, or none.")
        refuse_repeats(readers, "the readers have")
        self.rules, self.panel = rules, panel
        self.settings, self.asker = settings or Settings(), asker or Asker()
        self.gatekeeper = Gatekeeper(rules, records, self.settings, self.asker, panel[0] if panel else None, readers)
        unwritten = [each for each in rules.predicates if each.check is None and panel]
        self._batches = [unwritten[at : at + _BATCH] for at in range(0, len(unwritten), _BATCH)]
        self._stride = _BATCH if readers else 1
        self.steps = len(self._batches) + math.ceil(len(rules.predicates) / self._stride)
        self._votes: dict[str, Votes] = {}
        self._admissions: dict[str, Admission] = {}

    def take_step(self, step: int) -> None:
        if step < len(self._batches):
            self._votes |= corroborate({each.id: each.text for each in self._batches[step]}, self.panel, self.asker)
            return
        predicates = self._nominees_first[(step - len(self._batches)) * self._stride :][: self._stride]
        admissions = self.gatekeeper.settle([self._admit(each) for each in predicates])
        for predicate, admission in zip(predicates, admissions, strict=True):
            voted = replace(admission, nominated=self._is_nominated(predicate), votes=self._votes.get(predicate.id, {}))
            self._admissions[predicate.id] = pinned(voted, predicate, self.rules)

    def rulebook(self) -> Rulebook:
        return Rulebook(self.rules, self.settings, tuple(self._admissions[each.id] for each in self.rules.predicates))

    def save(self, folder: Path) -> None:
        (folder / _PROGRESS_FILE).write_bytes(msgspec.json.encode([self._votes, self._admissions]))
        self.asker.save(folder)

    def load(self, folder: Path) -> None:
        saved = (folder / _PROGRESS_FILE).read_bytes()
        self._votes, self._admissions = msgspec.json.decode(saved, type=tuple[dict[str, Votes], dict[str, Admission]])
        self.asker.load(folder)

    def candidates(self, predicate: Predicate) -> list[Candidate]:
        """One from each model, or two draws from a single one. Those that are valid CEL come first, alone."""
        drafts = [(model, 0) for model in self.panel] + [(self.panel[0], 1)] * (len(self.panel) == 1)
        example, typed = self.gatekeeper.example(predicate), self.settings.typed_slots
        written = self.asker.each(
            lambda draft: synthesize(
                predicate, self.rules.fields, example, draft[0], self.asker, typed=typed, sample=draft[1]
            ),
            drafts if typed and self.settings.agreement else drafts[:1],
        )
        found = [each for each in written if each and each.check.strip()]
        return [each for each in found if self._is_valid(each)] or found[:1]

    @cached_property
    def _nominees_first(self) -> list[Predicate]:
        """Once all votes are in."""
        return sorted(self.rules.predicates, key=lambda each: not self._is_nominated(each))

    def _admit(self, predicate: Predicate) -> Admission | Doubt:
        if predicate.check is not None or not self.panel:
            return self.gatekeeper.admit(predicate)
        earlier = len(self.asker.exchanges)
        admission = self.gatekeeper.admit(predicate, self.candidates(predicate))
        if isinstance(admission, Admission) and admission.check is None and admission.gate is None:
            errors = sorted({each.error for each in self.asker.exchanges[earlier:] if each.error})
            return replace(admission, reason=f"no check was written: {'; '.join(errors) or 'the models saw none'}")
        return admission

    def _is_nominated(self, predicate: Predicate) -> bool:
        return predicate.check is not None or is_nominated(self._votes.get(predicate.id, {}))

    def _is_valid(self, candidate: Candidate) -> bool:
        try:
            self.gatekeeper.language_for(candidate).parse(candidate.check)
        except CheckError:
            return False
        return True


def compile_rules(
    rules: Rules,
    records: Sequence[Record],
    panel: Sequence[ChatModel] = (),
    settings: Settings | None = None,
    asker: Asker | None = None,
    readers: Sequence[ChatModel] = (),
) -> Rulebook:
    """With no panel, only written checks can reach code. Any `readers` must confirm each of them."""
    compilation = Compilation(rules, records, panel, settings, asker, readers)
    for step in range(compilation.steps):
        compilation.take_step(step)
    return compilation.rulebook()
