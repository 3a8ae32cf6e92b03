"""Does a check say what the text says?"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from jevctl.cover.equivalence import difference, idle_condition, set_aside_wrongly
from jevctl.cover.language import Language
from jevctl.cover.reading.reader import Reading, read, read_scope
from jevctl.cover.reading.words import Unreadable
from jevctl.cover.rules import Field
from jevctl.cover.samples import Samples
from jevctl.cover.syntax import CheckError, Node, literal, simplified, within

_UNREADABLE = "the text cannot be read against the check"


class Objection(NamedTuple):
    reason: str
    counterexample: dict[str, Any] | None = None


class Text:
    """A predicate's text, for any number of checks to be held against."""

    def __init__(
        self,
        text: str,
        fields: Mapping[str, Field],
        language: Language,
        samples: Samples,
        spoken_for: Collection[str] = (),
        strict: bool = False,
    ) -> None:
        self._language, self._seen, self._fields = language, samples.strings, fields
        zone = language.calendar.timezone
        self._read = cache(
            partial(read, text, fields=fields, samples=samples, spoken_for=spoken_for, strict=strict, timezone=zone)
        )
        self._read_scope = partial(read_scope, text, fields=fields, samples=samples, timezone=zone)

    def of_form(self, check: Node) -> Collection[str]:
        """The fields whose very wording it may be about."""
        try:
            return self._read(check).of_form
        except Unreadable:
            return self._fields.keys()

    def match(self, check: Node, when: Node | None) -> Reading | Objection:
        """The reading, if the check agrees with it at every boundary."""
        whole = within(when, check)
        try:
            reading = self._usable(self._read(whole))
        except (Unreadable, CheckError) as error:
            return Objection(f"{_UNREADABLE}: {error}")
        demanded = self._language.parse(reading.possibly)
        has_leeway = not reading.unread and reading.surely != reading.possibly
        if has_leeway:  # a record that the text leaves open escalates, whatever the check says of it
            if not difference(self._language, self._language.parse(reading.surely), literal(False), self._seen):
                return Objection("as it is read, the text allows nothing")
            whole = Node("||", (whole, self._language.parse(f"({demanded}) && !({reading.surely})")))
        if found := difference(self._language, whole, demanded, self._seen):
            if reading.possibly == "true":
                return _nothing_for_code(reading)
            if not has_leeway and (idle := idle_condition(self._language, demanded, self._seen)):
                return Objection(f'as the text is read, `{idle}` never matters. If it is an exception, use "unless"')
            says = "passes a record that the text forbids" if found.first else "fails a record that the text allows"
            return Objection(f"the check {says}; the text reads as `{demanded}`", found.record)
        if self._always_holds(demanded):
            return _nothing_for_code(reading)
        # People do not write conditions that never matter, so one in the reading shows words that were joined wrongly.
        for node in (check,) if has_leeway else (check, demanded):
            if idle := idle_condition(self._language, node, self._seen):
                return Objection(f"`{idle}` can never change the verdict")
        return self._guarded(reading)

    def match_scope(self, when: Node, check: Node | None) -> Reading | Objection:
        """A `when` may set aside only records that comply, whatever else the text asks."""
        try:
            scope = self._usable(self._scope(when, check))
        except (Unreadable, CheckError) as error:
            return Objection(f"{_UNREADABLE}: {error}")
        # A record that the text leaves open escalates, on whichever side of `when` it lies.
        complies = self._language.parse(scope.surely if scope.unread else scope.possibly)
        if found := set_aside_wrongly(self._language, when, complies, self._seen):
            return Objection("`when` sets aside a record that the text may apply to", found.record)
        if self._always_holds(complies):
            return _nothing_for_code(scope)  # which any `when` would pass
        return self._guarded(scope)

    def _scope(self, when: Node, check: Node | None) -> Reading:
        if not check:
            return self._read_scope(when)
        try:
            return self._read(within(when, check))
        except Unreadable:
            with suppress(Unreadable):
                return self._read_scope(when)
            raise  # the first, which quotes the words that are in the way

    def _always_holds(self, test: Node) -> bool:
        return not difference(self._language, test, literal(True), self._seen, or_unseen=True)

    def _guarded(self, reading: Reading) -> Reading | Objection:
        """Probes know only the strings that were seen, so others that are much like them are left open afterwards."""
        try:
            surely = self._in_any_spelling(self._language.parse(reading.surely))
            guard = f" && !({reading.unseen_alike})" if reading.unseen_alike else ""
            return self._usable(reading._replace(surely=f"({surely}){guard}"))
        except CheckError as error:
            return Objection(f"{_UNREADABLE}: {error}")

    def _in_any_spelling(self, test: Node) -> Node:
        """What must not be "closed" is not surely allowed to be "Closed". Declared values admit no such spelling."""
        if test.op in ("&&", "||"):
            return test.rebuilt(self._in_any_spelling)
        if test.op != "!=" or test.args[0].op != "name" or not isinstance(value := test.args[1].value, str):
            return test
        name, parts = test.args[0].text, re.findall(r"[^\W_]+", value)
        if not parts or self._fields[name].values or self._fields[name].names_tool(name):
            return test
        # The engine compiles a pattern each time that it is tried, so a cheaper test comes first.
        pattern, part = r"[\W_]*".join(["(?i)^", *parts, "$"]), parts[0].encode().lower().decode()
        is_alike = f"{name}.lowerAscii().contains({literal(part)}) && {name}.matches({literal(pattern)})"
        return self._language.parse(f"{test} && !({is_alike})")

    def _usable(self, reading: Reading) -> Reading:
        surely, possibly = (str(simplified(self._language.parse(each))) for each in (reading.surely, reading.possibly))
        return reading._replace(surely=surely, possibly=possibly)


def _nothing_for_code(reading: Reading) -> Objection:
    if reading.unread:
        return Objection(f'only a judge can settle "{"; ".join(reading.unread)}"')
    return Objection("as it is read, the text forbids nothing")
