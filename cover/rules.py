"""Rulebooks: the fields of a record, and predicates over them."""

import re
import tomllib
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypeVar

import jmespath
import msgspec
import tomli_w
from msgspec import Struct

from jevctl.cover.dates import Calendar
from jevctl.cover.values import TYPES
from jevctl.errors import UsageError, suggest
from jevctl.jsonl import read_text

Label = Literal["decidable", "judgment"]
Table = TypeVar("Table", bound=Struct)

_RESERVED = re.compile(
    "as|break|const|continue|else|false|for|function|if|import|in|"
    "let|loop|namespace|null|package|return|true|var|void|while"
)


class _Strict(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Source(_Strict, frozen=True):
    """Where a log holds a field. Paths are JMESPath."""

    step: Literal["tool", "text", "calls"] | None = None
    argument: str | None = None
    result: str | None = None
    event: str | None = None
    tool: str | None = None
    where: dict[str, str] = {}  # a key of the result, and the field whose value it must hold


class Field(_Strict, frozen=True):
    type: str
    attested: bool = False
    description: str = ""
    values: tuple[str, ...] = ()  # all that a string may be
    source: Source | None = None

    @property
    def is_prose(self) -> bool:
        """What the agent says: evidence of its own form, and of nothing that it asserts."""
        return self.source is not None and self.source.step == "text"

    @property
    def is_evidence(self) -> bool:
        return self.attested and not self.is_prose

    def names_tool(self, name: str) -> bool:
        return self.source.step == "tool" if self.source else name in ("tool", "tool_name") and self.type == "string"


class Predicate(_Strict, frozen=True):
    id: str
    text: str
    check: str | None = None
    when: str | None = None
    label: Label | None = None  # the truth, for a study; no model or gate sees it


class Rules(_Strict, frozen=True):
    predicates: tuple[Predicate, ...] = ()
    fields: dict[str, Field] = {}
    timezone: str | None = None
    calendar: str | None = None
    holidays: tuple[date, ...] = ()

    def dates(self) -> Calendar:
        return Calendar(self.timezone, self.calendar, self.holidays)

    def to_toml(self) -> str:
        written = msgspec.to_builtins(self, builtin_types=[date])
        predicates = written.pop("predicates", ())
        tables = ["[[predicates]]\n" + tomli_w.dumps(predicate) for predicate in predicates]
        return "\n".join(filter(None, [tomli_w.dumps(written), *tables]))


def read_rules(file: Path) -> Rules:
    try:
        return parse_rules(tomllib.loads(read_text(file)))
    except tomllib.TOMLDecodeError as error:
        hint = "Correct that line. A check with quotes or backslashes is easiest between '''triple quotes'''."
        raise UsageError(f"{file}: not valid TOML: {error}", hint) from None
    except UsageError as error:
        cause = error.cause if str(file) in error.cause else f"{file}: {error.cause}"
        raise UsageError(cause, error.hint) from None


def parse_rules(written: dict[str, Any]) -> Rules:
    """From the tables of a rules file. Each is read apart, so that a fault is named by its predicate or field."""
    fields, predicates = written.get("fields"), written.get("predicates")
    for name, field in fields.items() if isinstance(fields, dict) else ():
        _table(field, Field, f"field {name}")
    for number, predicate in enumerate(predicates if isinstance(predicates, list) else (), 1):
        _table(
            predicate, Predicate, f"predicate {predicate.get('id', number) if isinstance(predicate, dict) else number}"
        )
    rules = _table(written, Rules, "the rulebook")
    validate(rules)
    return rules


def validate(rules: Rules) -> None:
    rules.dates()
    for name, field in rules.fields.items():
        _validate_field(name, field)
        if field.source:
            _validate_source(name, field.source, rules.fields)
    for name in rules.fields:
        _refuse_cycles((name,), rules.fields)
    for predicate in rules.predicates:
        if not (predicate.id.strip() and predicate.text.strip()):
            raise UsageError(
                f"predicate {predicate.id!r}: its id or text is empty", "Name it, and say what it requires."
            )
    for name, count in Counter(predicate.id for predicate in rules.predicates).items():
        if count > 1:
            raise UsageError(f"predicate {name}: {count} predicates have this id", "Give each an id of its own.")


def _table(written: object, kind: type[Table], what: str) -> Table:
    for key in written if isinstance(written, dict) else ():
        if key not in kind.__struct_fields__:
            raise UsageError(f"{what}: there is no key {key}", suggest(key, kind.__struct_fields__))
    try:
        return msgspec.convert(written, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        raise UsageError(f"{what}: {cause}", f"Its keys are: {', '.join(kind.__struct_fields__)}.") from None


def _validate_field(name: str, field: Field) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or _RESERVED.fullmatch(name):
        raise UsageError(f"field {name}: a check could not name it", "Use letters, digits and _, and no word of CEL.")
    if field.type not in TYPES:
        raise UsageError(f"field {name}: there is no type {field.type}", suggest(field.type, TYPES))
    if (field.values or field.is_prose) and field.type != "string":
        raise UsageError(f"field {name}: only a string has `values`, or holds a step's text", 'Set type = "string".')


def _validate_source(name: str, source: Source, fields: dict[str, Field]) -> None:
    paths = [path for path in (source.argument, source.result, source.event) if path is not None]
    if len(paths) + (source.step is not None) != 1:
        raise UsageError(f"field {name}: its source is not one place", "Give one of: step, argument, result, event.")
    if source.result and not source.tool:
        raise UsageError(f"field {name}: its source does not say whose result", 'Add tool = "NAME" to it.')
    if source.where and not source.result:
        raise UsageError(f"field {name}: `where` picks among results", "Give `result`, or remove `where`.")
    for other in source.where.values():
        if other not in fields:
            raise UsageError(f"field {name}: `where` names no field {other}", suggest(other, fields))
    for path in (*paths, *source.where):
        try:
            jmespath.compile(path)
        except ValueError as error:
            raise UsageError(f"field {name}: {error}", "Write a JMESPath, such as order.items[0].price.") from None


def _refuse_cycles(trail: tuple[str, ...], fields: dict[str, Field]) -> None:
    source = fields[trail[-1]].source
    for other in source.where.values() if source else ():
        if other in trail:
            cause = f"field {trail[0]}: its lookup goes in a circle: {' -> '.join((*trail, other))}"
            raise UsageError(cause, "Start the chain from an argument of the call.")
        _refuse_cycles((*trail, other), fields)
