"""A compiled rulebook: the rules, and what was decided of each predicate."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from blake3 import blake3
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from jevctl.cover.gates import Settings
from jevctl.cover.opinions import Opinion
from jevctl.cover.panel import Votes
from jevctl.cover.rules import Predicate, Rules, validate
from jevctl.cover.synthesis import Slot
from jevctl.errors import UsageError
from jevctl.jsonl import read_text

RULEBOOK_FILE = "rulebook.json"

Route = Literal["code", "split", "judge"]


class Admission(Struct, frozen=True):
    id: str
    route: Route
    gate: str | None  # the first that failed
    reason: str
    check: str | None = None  # on the route `judge`, the one that was refused
    when: str | None = None  # only if it passed its own gates
    counterexample: dict[str, Any] | None = None
    surely: str | None = None  # the text as it was read; see Reading
    possibly: str | None = None
    unread: tuple[str, ...] = ()
    presumed: tuple[str, ...] = ()
    slots: tuple[Slot, ...] = ()
    nominated: bool = False
    votes: Votes = {}
    readers: tuple[Opinion, ...] | UnsetType = UNSET  # neither saved nor pinned unless they were asked
    pin: str = ""


class Rulebook(Struct, frozen=True):
    rules: Rules
    settings: Settings
    predicates: tuple[Admission, ...]

    @classmethod
    def load(cls, folder: Path | str) -> "Rulebook":
        """A predicate whose text, fields or check have changed since it was admitted goes to the judge."""
        file = Path(folder) / RULEBOOK_FILE
        hint = "Make one with: jevctl cover compile RULES --records FILE --out DIR"
        if not file.is_file():
            raise UsageError(f"{folder} is not a compiled rulebook", hint)
        try:
            stored = msgspec.json.decode(read_text(file), type=cls)
        except msgspec.DecodeError as error:
            raise UsageError(f"{file} is damaged: {error}", hint) from None
        validate(stored.rules)
        admissions = {each.id: each for each in stored.predicates}
        checked = (_checked(admissions.get(each.id), each, stored.rules) for each in stored.rules.predicates)
        return replace(stored, predicates=tuple(checked))

    def save(self, folder: Path | str) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        (Path(folder) / RULEBOOK_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def pinned(admission: Admission, predicate: Predicate, rules: Rules) -> Admission:
    """All fields count, since a new one can change how the text is read."""
    decided = replace(admission, pin="", counterexample=None)
    pin = blake3(msgspec.json.encode([predicate, replace(rules, predicates=()), decided], order="sorted")).hexdigest()
    return replace(admission, pin=pin)


def _checked(admission: Admission | None, predicate: Predicate, rules: Rules) -> Admission:
    if admission and pinned(admission, predicate, rules).pin == admission.pin:
        return admission
    return Admission(predicate.id, "judge", "pin", "its text, fields or check have changed; compile the rules again")
