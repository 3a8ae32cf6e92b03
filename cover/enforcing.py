"""Applying a compiled rulebook to records. Whatever code cannot settle is escalated."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Literal

from msgspec import Struct

from jevctl.cover.asking import Asker, as_json
from jevctl.cover.judge import judge_record
from jevctl.cover.language import Language
from jevctl.cover.rulebook import Admission, Rulebook
from jevctl.cover.syntax import Node, simplified
from jevctl.cover.synthesis import fill
from jevctl.cover.values import Record, shown
from jevctl.llm.chat import ChatModel

Verdict = Literal["pass", "violation", "not_applicable", "escalated"]

_VERDICTS: dict[int | None, Verdict] = {
    None: "escalated",
    0: "escalated",
    1: "pass",
    2: "violation",
    3: "not_applicable",
}
_CHUNK = 64  # records that are with the judge at once


class Grounds(Struct, frozen=True, omit_defaults=True):
    by: Literal["code", "judge"] | None  # None while it stays escalated
    clause: str | None = None
    values: dict[str, Any] = {}
    reason: str | None = None

    def __str__(self) -> str:
        return self.reason or f"`{self.clause}` with {as_json(self.values)}"


class Assessment(Struct, frozen=True):
    verdicts: dict[str, Verdict]
    grounds: dict[str, Grounds]

    @property
    def objections(self) -> list[str]:
        """The predicates that were violated, or that nobody could settle."""
        return [key for key, verdict in self.verdicts.items() if verdict in ("violation", "escalated")]


class Enforcer:
    def __init__(self, rulebook: Rulebook, judge: ChatModel | None = None, asker: Asker | None = None) -> None:
        """The judge also fills the slots of a rulebook that was compiled as in the paper."""
        self.rules, self.judge, self.asker = rulebook.rules, judge, asker or Asker()
        self._language = Language.of(self.rules)
        self._routes = [_Route(each, self._language) for each in rulebook.predicates]
        self._values = self._language.values
        self._programs = [(each.id, each.whole.names, each.whole, each.outside) for each in self._routes]

    def verdicts(self, record: Record) -> dict[str, Verdict]:
        """By code alone, with no grounds: the fast way."""
        values = self._values(record)
        present = values.keys()
        verdicts = {}
        for key, names, whole, outside in self._programs:
            verdicts[key] = _VERDICTS[whole(values) if names <= present else outside(values)]
        return verdicts

    def assess(self, record: Record) -> Assessment:
        """With grounds, and with the judge's answers if there is one."""
        verdicts, values = self.verdicts(record), self._values(record)
        grounds = {each.id: each.grounds(verdicts[each.id], values) for each in self._routes}
        if self.judge is None:
            return Assessment(verdicts, grounds)
        for route in (each for each in self._routes if each.admission.slots and verdicts[each.id] == "escalated"):
            filled = route.slots.values(fill(route.admission.slots, record, self.rules.fields, self.judge, self.asker))
            if route.check and route.check.names() <= filled.keys() and route.applies(values):
                verdicts[route.id] = _VERDICTS[{True: 1, False: 2}.get(route.run(route.check, filled))]
                grounds[route.id] = route.grounds(verdicts[route.id], filled)
        if escalated := [each for each in self.rules.predicates if verdicts[each.id] == "escalated"]:
            for key, ruling in judge_record(escalated, record, self.rules.fields, self.judge, self.asker).items():
                verdicts[key], grounds[key] = ruling.verdict, Grounds("judge", reason=ruling.reason)  # type: ignore[assignment]
        return Assessment(verdicts, grounds)

    def assess_all(self, records: Sequence[Record]) -> Iterator[Assessment]:
        for at in range(0, len(records), _CHUNK):
            chunk = records[at : at + _CHUNK]
            yield from self.asker.each(self.assess, chunk) if self.judge else map(self.assess, chunk)


class _Route:
    """One predicate as programs that give a key of _VERDICTS. Code decides only where check and text agree."""

    def __init__(self, admission: Admission, language: Language) -> None:
        self.id, self.admission, self._language = admission.id, admission, language
        self.slots = (
            Language({each.name: each.type for each in admission.slots}, language.calendar)
            if admission.slots
            else language
        )
        self.check = self.slots.parse(admission.check) if admission.check and admission.route != "judge" else None
        self.when = language.parse(admission.when) if admission.when else None
        self._applies = language.program(self.when) if self.when else None
        self._program, self._described = cache(self.slots.program), cache(_described)
        inside = "0"
        if self.check and not admission.slots:
            passes, fails = (self._confirmed(each) for each in (admission.surely, admission.possibly))
            if_true, if_false = f"({passes}) ? 1 : 0" if passes else 1, f"({fails}) ? 0 : 2" if fails else 2
            inside = f"({self.check}) ? ({if_true}) : ({if_false})"
        aside = f"(({admission.surely}) ? 3 : 0)" if admission.surely else "3"
        self.whole = language.program(language.tree(f"({self.when}) ? ({inside}) : {aside}" if self.when else inside))
        self._outside = language.program(language.tree(f"({self.when}) ? 0 : {aside}" if self.when else "0"))

    def outside(self, values: Record) -> int | None:
        """A record may lack some fields, if those that it has show that the predicate does not apply to it."""
        return self._outside(values) if self.when else None

    def applies(self, values: Record) -> bool:
        return self._applies is None or self._applies(values) is True

    def run(self, node: Node, values: Record) -> Any:
        return self._program(node)(values)

    def grounds(self, verdict: Verdict, values: Record) -> Grounds:
        if verdict == "escalated":
            return Grounds(None, reason=self._doubt(values))
        clause = self.when if verdict == "not_applicable" else self.check
        assert clause is not None
        written, names = self._described(clause if clause is self.when else self._deciding(clause, values))
        return Grounds("code", written, {name: shown(values[name]) for name in names if name in values})

    def _confirmed(self, reading: str | None) -> str | None:
        """None where there is no reading, or it is the check itself."""
        same = reading and self.check and simplified(self._language.parse(reading)) == simplified(self.check)
        return None if same else reading

    def _deciding(self, node: Node, values: Record) -> Node:
        """The one condition that settles it, where one does."""
        settling = node.op == "||"
        if node.op in ("&&", "||") and self.run(node, values) is settling:
            return self._deciding(next(arg for arg in node.args if self.run(arg, values) is settling), values)
        return node

    def _doubt(self, values: Record) -> str:
        if self.check is None:
            return self.admission.reason
        if self.admission.slots:
            return "its slots could not be filled"
        if missing := sorted(self.whole.names - values.keys()):
            return f"{', '.join(missing)}: missing, or not of the declared type"
        if self.whole(values) is None:
            return "the check ended in an error"
        if self.admission.unread:
            return f'only a judge can settle "{"; ".join(self.admission.unread)}"'
        other = "a second reader" if self.admission.readers else "the text"
        return f"the text leaves this record open, or the check and {other} disagree on it"


def _described(clause: Node) -> tuple[str, list[str]]:
    return str(clause), sorted(clause.names())
