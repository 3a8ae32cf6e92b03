"""Does a check say what the text says?"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from jevctl.cover.equivalence import difference, idle_condition
from jevctl.cover.language import Language
from jevctl.cover.reading.pieces import Unreadable
from jevctl.cover.reading.reader import Reading, read, read_scope
from jevctl.cover.rules import Field
from jevctl.cover.samples import Samples
from jevctl.cover.syntax import CheckError, Node, literal, simplified


class Objection(NamedTuple):
    reason: str
    counterexample: dict[str, Any] | None = None


class Text:
    """A predicate's text as it was read, for any number of checks to be held against."""

    def __init__(
        self,
        text: str,
        fields: Mapping[str, Field],
        language: Language,
        samples: Samples,
        spoken_for: Collection[str] = (),
        strict: bool = False,
    ) -> None:
        self._language, self._seen = language, samples.strings
        self.readings: list[Reading] = []
        self.scope: Reading | None = None
        self.trouble = ""
        try:
            self.scope = self._usable(read(text, fields, samples, spoken_for=spoken_for, strict=strict))
            self.readings.append(self.scope)
        except (Unreadable, CheckError) as error:
            self.trouble = f"the text cannot be read against the fields: {error}"
            with suppress(Unreadable):
                self.scope = read_scope(text, fields, samples)
        # "A refund must not exceed 500" need not name its tool, if the field is described as a refund's amount.
        others = {name: field for name, field in fields.items() if not field.names_tool(name)}
        if len(others) < len(fields):
            with suppress(Unreadable, CheckError):
                self.readings.append(self._usable(read(text, others, samples, strict=True)))

    def match(self, check: Node, when: Node | None) -> Reading | Objection:
        """The reading that the check agrees with at every boundary."""
        whole = Node("||", (Node("!", (when,)), check)) if when else check
        objections = []
        for reading in self.readings:
            if not (objection := self._objection(whole, reading)):
                idle = idle_condition(self._language, check, self._seen)
                return Objection(f"`{idle}` can never change the verdict") if idle else reading
            objections.append(objection)
        return objections[0] if objections else Objection(self.trouble)

    def match_scope(self, when: Node) -> Reading | Objection:
        """A `when` may set aside only records that comply, whatever else the text asks."""
        if self.scope is None:
            return Objection(self.trouble)
        covered = Node("||", (when, self._language.parse(self.scope.surely)))
        if found := difference(self._language, covered, literal(True), self._seen):
            return Objection("`when` sets aside a record that the text may apply to", found.record)
        return self.scope

    def _usable(self, reading: Reading) -> Reading:
        surely, possibly = (str(simplified(self._language.parse(each))) for each in (reading.surely, reading.possibly))
        # People do not write conditions that never matter, so one shows that the words were joined wrongly.
        if idle := idle_condition(self._language, self._language.parse(possibly), self._seen):
            raise Unreadable(f"it would read as `{possibly}`, in which `{idle}` never matters", [])
        return reading._replace(surely=surely, possibly=possibly)

    def _objection(self, check: Node, reading: Reading) -> Objection | None:
        parse, seen = self._language.parse, self._seen
        demanded, presumes = parse(reading.possibly), [parse(each) for each in reading.presumes]
        if found := difference(self._language, check, demanded, seen, presumes):
            if reading.possibly == "true":
                return _nothing_for_code(reading)
            says = "passes a record that the text forbids" if found.first else "fails a record that the text allows"
            return Objection(f"the check {says}; the text reads as `{demanded}`", found.record)
        if not difference(self._language, demanded, literal(True), seen, presumes, or_unseen=True):
            return _nothing_for_code(reading)
        return None


def _nothing_for_code(reading: Reading) -> Objection:
    if reading.unread:
        return Objection(f'only a judge can settle "{"; ".join(reading.unread)}"')
    return Objection("as it is read, the text forbids nothing")
