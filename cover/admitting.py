"""Taking one predicate through the gates."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import combinations, compress, count
from typing import NamedTuple

from msgspec.structs import replace

from jevctl.cover.asking import Asker
from jevctl.cover.confirming import confirmed, joint_reading, reaches_beyond
from jevctl.cover.equivalence import difference, idle_condition
from jevctl.cover.faithfulness import Objection, Text
from jevctl.cover.gates import Failure, Settings, Trial, refuse_fields, refuse_slots, reword, try_check
from jevctl.cover.language import Language
from jevctl.cover.opinions import Opinion, gather
from jevctl.cover.reading.reader import Reading
from jevctl.cover.reading.vetoes import refuse_code, refuse_reading
from jevctl.cover.reading.words import Unreadable
from jevctl.cover.rulebook import Admission
from jevctl.cover.rules import Predicate, Rules
from jevctl.cover.samples import survey
from jevctl.cover.syntax import CheckError, Node, within
from jevctl.cover.synthesis import Candidate, fill
from jevctl.cover.values import Record
from jevctl.errors import UsageError
from jevctl.llm.chat import ChatModel


class Doubt(NamedTuple):
    """A check that awaits second readers, with its admission if they confirm it and if they do not."""

    text: str
    check: Node
    when: Node | None
    admitted: Admission
    refused: Admission
    reading: Reading | None = None  # code's own, if it could read the text


class Gatekeeper:
    def __init__(
        self,
        rules: Rules,
        records: Sequence[Record],
        settings: Settings,
        asker: Asker,
        extractor: ChatModel | None = None,
        readers: Sequence[ChatModel] = (),
    ) -> None:
        self.rules, self.records, self.settings = rules, records, settings
        self._asker, self._extractor, self._readers = asker, extractor, readers
        self.language = Language.of(rules)
        self._values = [self.language.values(record) for record in records]
        self._reworded = lru_cache(2)(self._values_reworded)
        self.samples = survey(self._values, rules.fields)
        self._written = {
            each.id: [self._parsed(each, "check"), self._parsed(each, "when")] for each in rules.predicates
        }
        self._uses = Counter(name for key in self._written for name in self._read_by(key))
        self._uses.update(name for each in rules.fields.values() if each.source for name in each.source.where.values())

    def admit(self, predicate: Predicate, candidates: Sequence[Candidate] = ()) -> Admission | Doubt:
        """Its written check, or else the first of the synthesized `candidates`, if the others agree with it."""
        (written, when), text = self._written[predicate.id], self._text(predicate)
        refused = Admission(predicate.id, "judge", None, "it has no check", predicate.check)
        if when:
            scope = self._scope(when, written, text)
            if not isinstance(scope, Failure):
                refused = replace(refused, when=str(when), surely=scope and scope.surely)
            elif not self._may_be_reread(refused := _stopped(refused, scope)):
                return refused
        if predicate.check is not None:
            candidates = [Candidate(predicate.check)]
        if not candidates:
            return refused
        candidate = candidates[0]
        refused = replace(refused, check=candidate.check)
        trial = self.trial(predicate, candidate, text)
        if failure := trial.failure(self.settings):
            return _stopped(refused, failure)
        check = self.language_for(candidate).parse(candidate.check)
        if predicate.check is None and not candidate.slots and (failure := self._disagreement(candidates)):
            return _stopped(refused, failure)
        admitted = Admission(predicate.id, "code", None, "it passed G0 to G3", str(check), str(when) if when else None)
        if not text or candidate.slots:
            return refused if refused.gate else replace(admitted, slots=candidate.slots)
        reading = text.match(check, when)
        if isinstance(reading, Objection):
            refused = _stopped(refused, Failure("faithfulness", *reading))
        elif not refused.gate:
            if self._readers:
                return Doubt(predicate.text, check, when, admitted, refused, reading)
            return self._routed(admitted, refused, reading, "the check says what the text says")
        return self._doubt(predicate, check, admitted, refused) if self._may_be_reread(refused) else refused

    def settle(self, outcomes: Sequence[Admission | Doubt]) -> list[Admission]:
        """Puts all the doubts among them to the second readers at once."""
        texts = [each.text for each in outcomes if isinstance(each, Doubt)]
        opinions = gather(texts, self.rules, self.samples, self._readers, self._asker)
        return [self._reread(each, opinions[each.text]) if isinstance(each, Doubt) else each for each in outcomes]

    def trial(self, predicate: Predicate, candidate: Candidate, text: Text | None = None) -> Trial:
        language = self.language_for(candidate)
        try:
            check = language.parse(candidate.check)
        except CheckError as error:
            return Trial(refusal=Failure("G0", f"it is no usable check: {error}"))
        slots, fields, extractor = candidate.slots, self.rules.fields, self._extractor
        if refusal := refuse_slots(check, slots, predicate.text) if slots else refuse_fields(check, fields):
            return Trial(refusal=refusal)
        places = self._within(predicate)[predicate.check is None :]
        if not (slots and extractor):
            return self._try(check, places, text.of_form(check) if text else ())

        def filled(record: Record) -> Record:
            return language.values(fill(slots, record, fields, extractor, self._asker))

        records = [self.records[at] for at in places]
        values, reworded = self._asker.each(filled, records), self._asker.each(filled, map(reword, records))
        return try_check(check, language, self.samples.strings, records, values, reworded)

    def example(self, predicate: Predicate) -> Record:
        """The record that a synthesizer is shown. It stays out of the gates."""
        return next((self.records[at] for at in self._within(predicate)), {})

    def language_for(self, candidate: Candidate) -> Language:
        slots = {slot.name: slot.type for slot in candidate.slots}
        return Language(slots, self.language.calendar) if slots else self.language

    def _within(self, predicate: Predicate) -> Sequence[int]:
        """The places of the samples that it may apply to."""
        when = self._written[predicate.id][1]
        applies = self.language.program(when) if when else None
        return [at for at, values in enumerate(self._values) if not applies or applies(values) is not False]

    def _try(self, check: Node, places: Sequence[int], verbatim: Collection[str] = ()) -> Trial:
        columns = self.records, self._values, self._reworded(frozenset(verbatim))
        records, values, reworded = ([column[at] for at in places] for column in columns)
        return try_check(check, self.language, self.samples.strings, records, values, reworded)

    def _values_reworded(self, verbatim: frozenset[str]) -> list[Record]:
        return [self.language.values(reword(record, verbatim)) for record in self.records]

    def _read_by(self, key: str) -> set[str]:
        return {name for node in self._written[key] if node for name in node.names()}

    def _parsed(self, predicate: Predicate, key: str) -> Node | None:
        source = getattr(predicate, key)
        try:
            return None if source is None else self.language.parse(source)
        except CheckError as error:
            hint = "Write it in CEL over the declared fields, such as: amount <= 500 && currency == 'USD'"
            raise UsageError(f"predicate {predicate.id}: its `{key}` cannot be used: {error}", hint) from None

    def _text(self, predicate: Predicate) -> Text | None:
        if not self.settings.faithfulness:
            return None
        spoken_for = set(self._uses - Counter(self._read_by(predicate.id)))
        return Text(predicate.text, self.rules.fields, self.language, self.samples, spoken_for, self.settings.strict)

    def _scope(self, when: Node, check: Node | None, text: Text | None) -> Reading | Failure | None:
        applies = self.language.program(when)
        # The call of another tool lacks this one's arguments, and `tool == 'refund' && amount > 500` needs none of it.
        is_tried = (applies.names <= each.keys() or applies(each) is not False for each in self._values)
        places = [*compress(count(), is_tried)]
        if failure := refuse_fields(when, self.rules.fields) or self._try(when, places).failure(self.settings):
            return failure._replace(reason=f"`when`: {failure.reason}")
        scope = text.match_scope(when, check) if text else None
        return Failure("faithfulness", *scope) if isinstance(scope, Objection) else scope

    def _disagreement(self, candidates: Sequence[Candidate]) -> Failure | None:
        if not self.settings.agreement:
            return None
        if len(candidates) < 2:
            return Failure("agreement", "no second usable check was written, so none confirms this one")
        for one, other in combinations((self.language.parse(each.check) for each in candidates), 2):
            if found := difference(self.language, one, other, self.samples.strings):
                return Failure(
                    "agreement", f"`{one}` and `{other}` were both written for it, and disagree", found.record
                )
        return None

    def _may_be_reread(self, refused: Admission) -> bool:
        """Where the text could not be accounted for. No model overrules a counterexample."""
        return bool(self._readers) and refused.gate == "faithfulness" and refused.counterexample is None

    def _doubt(self, predicate: Predicate, check: Node, admitted: Admission, refused: Admission) -> Admission | Doubt:
        if idle := idle_condition(self.language, check, self.samples.strings):
            return _stopped(refused, Failure("faithfulness", f"`{idle}` can never change the verdict"))
        try:
            refuse_code(predicate.text)
        except Unreadable as error:
            return _unconfirmed(refused, error)
        return Doubt(predicate.text, check, self._written[predicate.id][1], admitted, refused)

    def _reread(self, doubt: Doubt, written: Sequence[Opinion]) -> Admission:
        text, check, when, admitted, refused, own = doubt
        whole = within(when, check)
        if when and any(reaches_beyond(each, when, self.language, self.samples.strings) for each in written):
            refused = replace(refused, when=None, surely=None)
        try:
            opinions = confirmed(written, whole, own, self.language, self.samples.strings, self._values)
            admitted, refused = (replace(each, readers=tuple(opinions)) for each in (admitted, refused))
            for each in (each for each in opinions if each.dissent):
                return _stopped(refused, Failure("readers", f"{each.model}: {each.dissent}", each.counterexample))
            reading = joint_reading(opinions, own, self.language)
            if failure := refuse_fields(self.language.parse(reading.possibly), self.rules.fields):
                return _stopped(refused, Failure("readers", f"what one of them wrote is refused: {failure.reason}"))
            if not own or (self.settings.strict and reading.presumed):
                refuse_reading(text, whole, reading.presumed, self.rules.fields, self.settings.strict)
        except (Unreadable, CheckError) as error:
            return _unconfirmed(refused, error)
        names = " and ".join(each.model for each in opinions)
        return self._routed(admitted, refused, reading, f"{names} each wrote a check that behaves as it does")

    def _routed(self, admitted: Admission, refused: Admission, reading: Reading, reason: str) -> Admission:
        unread = "; ".join(reading.unread)
        if unread and not self.settings.splitting:
            return _stopped(refused, Failure("faithfulness", f'only a judge can settle "{unread}"'))
        reason = f'code settles what it can, and a judge "{unread}"' if unread else reason
        return replace(
            admitted,
            route="split" if unread else "code",
            reason=f"{reason}. {reading.advice}" if reading.advice else reason,
            surely=reading.surely,
            possibly=reading.possibly,
            unread=reading.unread,
            presumed=reading.presumed,
        )


def _unconfirmed(refused: Admission, error: Exception) -> Admission:
    return _stopped(refused, Failure("faithfulness", f"no reader can confirm it: {error}"))


def _stopped(admission: Admission, failure: Failure) -> Admission:
    return replace(admission, gate=failure.gate, reason=failure.reason, counterexample=failure.counterexample)
