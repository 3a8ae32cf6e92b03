"""The paper's four gates: how a check behaves on sample records."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from msgspec import Struct

from jevctl.cover.equivalence import Seen, is_sensitive
from jevctl.cover.language import Language
from jevctl.cover.prose import is_sentence
from jevctl.cover.rules import Field
from jevctl.cover.syntax import Node
from jevctl.cover.synthesis import Slot
from jevctl.cover.values import Record

_VERDICT_WORDS = re.compile(
    r"\b(compliant|complies|violates|violation|(rule|policy|predicate) (is|was) (met|satisfied))\b"
)
_REWORDINGS = {"n't": " not", "'re": " are", "'ve": " have", "'ll": " will", " ok": " okay"}


class Settings(Struct, frozen=True):
    grounding: float = 1.0  # θG
    invariance: float = 1.0  # θI
    typed_slots: bool = True
    faithfulness: bool = True
    splitting: bool = True
    agreement: bool = True
    strict: bool = False  # presume no word of a text to describe the records


PAPER = Settings(typed_slots=False, faithfulness=False, splitting=False, agreement=False)


class Failure(NamedTuple):
    gate: str
    reason: str
    counterexample: dict[str, Any] | None = None


class Trial(NamedTuple):
    """What was measured of a check, so that any thresholds can be applied to it."""

    records: Sequence[Record] = ()
    verdicts: Sequence[bool | None] = ()  # None where a slot could not be read
    reworded: Sequence[bool | None] = ()
    refusal: Failure | None = None
    sensitive: bool = True

    def failure(self, settings: Settings) -> Failure | None:
        if self.refusal:
            return self.refusal
        unread = [record for record, verdict in zip(self.records, self.verdicts, strict=True) if verdict is None]
        if not self.records:
            return Failure("G1", "it applies to no sample record, so nothing shows that its slots can be read")
        if len(self.records) - len(unread) < settings.grounding * len(self.records):
            return Failure(
                "G1", f"it gives no answer on {len(unread)} of {len(self.records)} sample records", dict(unread[0])
            )
        if not self.sensitive:
            return Failure("G2", "no change to any slot changes its verdict")
        pairs = zip(self.records, self.verdicts, self.reworded, strict=True)
        changed = [record for record, before, after in pairs if before != after]
        if len(self.records) - len(changed) < settings.invariance * len(self.records):
            reason = f"rewording changes its verdict on {len(changed)} of {len(self.records)} sample records"
            return Failure("G3", reason, dict(changed[0]))
        return None


def try_check(
    check: Node,
    language: Language,
    seen: Seen,
    records: Sequence[Record],
    values: Iterable[Record],
    reworded: Iterable[Record],
) -> Trial:
    """`values` are the slots of each record, and `reworded` those that were read once it was reworded."""
    program = language.program(check)

    def verdicts(given: Iterable[Record]) -> list[bool | None]:
        return [program(each) if program.names <= each.keys() else None for each in given]

    return Trial(records, verdicts(values), verdicts(reworded), None, is_sensitive(language, check, seen))


def refuse_fields(check: Node, fields: Mapping[str, Field]) -> Failure | None:
    """G0 and G1, as far as they need no record."""
    names = sorted(check.names())
    if len(names) == 1 and fields[names[0]].type == "bool":
        described = f"{names[0].replace('_', ' ')} {fields[names[0]].description}".lower()
        if _VERDICT_WORDS.search(described):
            return Failure("G0", f"it only repeats {names[0]}, which is itself a verdict")
    if writable := [name for name in names if not fields[name].attested]:
        return Failure("G1", f"it reads {', '.join(writable)}, which the agent can write")
    return None


def refuse_slots(check: Node, slots: Sequence[Slot], text: str) -> Failure | None:
    """G0, where a model fills the slots."""
    read = [slot for slot in slots if slot.name in check.names()]
    echoes = any(
        slot.type == "bool" and SequenceMatcher(None, slot.question.lower().split(), text.lower().split()).ratio() > 0.7
        for slot in read
    )
    if echoes or (len(read) == 1 and read[0].type == "bool"):
        return Failure("G0", "it hands the whole predicate back to the model that fills its slots")
    return None


def reword(record: Record, verbatim: Collection[str] = ()) -> Record:
    """The same facts: in another order, another time zone, and other words. The `verbatim` fields are left alone."""
    return {name: value if name in verbatim else _reworded(value) for name, value in reversed(list(record.items()))}


def _reworded(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC).isoformat() if moment.tzinfo else value
    except (ValueError, OverflowError):
        if not is_sentence(value):
            return value
    for short, long in _REWORDINGS.items():
        value = re.sub(rf"{short}\b", long, value)
    return f"For the record: {value[0].lower()}{value[1:]}"
