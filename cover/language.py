"""The language of checks: CEL with dates and fixed parsers. All that knows the engine is here."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from jevctl.cover import forms
from jevctl.cover.dates import Calendar, suggest_zone
from jevctl.cover.rules import Rules
from jevctl.cover.syntax import ARITHMETIC, COMPARISONS, MACROS, CheckError, Node, decode
from jevctl.cover.values import Record, element_of, reader_of
from jevctl.errors import suggest

_BOOL, _INT, _STRING, _TIME = cel.Type.BOOL, cel.Type.INT, cel.Type.STRING, cel.Type.TIMESTAMP
_TYPES = {"bool": _BOOL, "int": _INT, "float": cel.Type.DOUBLE, "string": _STRING, "timestamp": _TIME, "date": _TIME}
_KINDS = {kind.name(): name for name, kind in _TYPES.items() if name != "date"}
_LONGEST = 4000
# CEL's own names for types. A field can have one only inside a container, which the engine searches first.
_QUALIFIED = {
    name: f"record.{name}"
    for name in ("type", "list", "map", "bytes", "string", "int", "uint", "double", "bool", "dyn")
}
# Nothing here can make a value much longer than the check and its fields, as `replace` or `join` could.
_STANDARD = {
    *("literal", "name", "list", "map", "&&", "||", "!", "?:", "neg", "in", "[]", *COMPARISONS, *ARITHMETIC, *MACROS),
    *("size", "int", "double", "string", "timestamp", "duration", "matches"),
    *(".contains", ".startsWith", ".endsWith", ".matches", ".lowerAscii", ".upperAscii", ".trim", ".split"),
    *(".getFullYear", ".getMonth", ".getDate", ".getDayOfMonth", ".getDayOfWeek", ".getDayOfYear"),
    *(".getHours", ".getMinutes", ".getSeconds"),
}


class Program:
    def __init__(self, node: Node, expression: cel.Expression) -> None:
        self.node = node
        self.names = frozenset(node.names())
        self._evaluate = expression.eval
        self._renames = not self.names.isdisjoint(_QUALIFIED)

    def __call__(self, values: Record) -> Any:
        """Its value, or None for any error."""
        if self._renames:
            values = {_QUALIFIED.get(name, name): value for name, value in values.items()}
        try:
            value = self._evaluate(None, values).value()
        except RuntimeError:
            return None
        return None if type(value) is str else value  # the engine returns its errors, as text, and they are truthy


class Language:
    def __init__(
        self, types: Mapping[str, str], calendar: Calendar, allowed: Mapping[str, Collection[str]] | None = None
    ) -> None:
        self.types = dict(types)
        self._readers = [
            (name, reader_of(kind, calendar.zone, (allowed or {}).get(name, ()))) for name, kind in types.items()
        ]
        self.calendar = calendar
        functions = _functions(calendar)
        self._known = _STANDARD | set(functions)
        self._env = cel.NewEnv(
            container="record",
            variables={_QUALIFIED.get(name, name): _cel_type(kind) for name, kind in types.items()},
            extensions=[ext_strings.ExtStrings()],
            functions=list(functions.values()),
        )

    @classmethod
    def of(cls, rules: Rules) -> "Language":
        types = {name: field.type for name, field in rules.fields.items()}
        return cls(types, rules.dates(), {name: field.values for name, field in rules.fields.items()})

    def values(self, record: Record) -> dict[str, Any]:
        """Only those that are plainly of their types."""
        values = {}
        for name, read in self._readers:
            if (value := read(record.get(name))) is not None:
                values[name] = value
        return values

    def extended(self, types: Mapping[str, str]) -> "Language":
        return Language({**self.types, **types}, self.calendar)

    def parse(self, source: str) -> Node:
        """A well-typed condition, or a CheckError."""
        if len(source) > _LONGEST:
            raise CheckError(f"it is longer than {_LONGEST} characters")
        node = self.tree(source)
        for name in sorted(node.names() - set(self.types)):
            raise CheckError(f"there is no field {name}. {suggest(name, self.types)}")
        for part in node.walk():
            self._vet(part)
        node = self._widened(node)
        if (kind := self.type_of(node)) != "bool":
            raise CheckError(f"it gives a value of type {kind}, not true or false")
        return node

    def tree(self, source: str) -> Node:
        return decode(self._compile(source, disable_check=True).serialize())

    def program(self, node: Node) -> Program:
        return Program(node, self._compile(str(node)))

    def type_of(self, node: Node) -> str:
        name = self._compile(str(node)).return_type().name()
        inner = name.removeprefix("LIST<").removesuffix(">")
        return _KINDS.get(name, name.lower()) if inner == name else f"list[{_KINDS.get(inner, 'dyn')}]"

    def _vet(self, node: Node) -> None:
        if node.op not in self._known:
            if "business" in node.op and not self.calendar.has_business_days:
                raise CheckError('business days need a calendar: set `timezone`, and `calendar = "US"` or another')
            named = [name.lstrip(".") for name in self._known if name[-1].isalpha()]
            raise CheckError(f"there is no function {node.op.lstrip('.')}. {suggest(node.op.lstrip('.'), named)}")
        if not node.args or not isinstance((last := node.args[-1]).value, str):
            return
        if node.op in ("matches", ".matches") and (error := self._error_in(f"''.matches({last})")):
            raise CheckError(f"its pattern is not RE2: {error}")
        if node.op.startswith(".get") and self._error_in(f"timestamp(0).getHours({last})"):
            raise CheckError(f"there is no time zone {last.value}. {suggest_zone(last.value)}")

    def _error_in(self, source: str) -> str:
        value = self._compile(source).eval().value()
        return value.removeprefix("INVALID_ARGUMENT: ") if isinstance(value, str) else ""

    def _widened(self, node: Node) -> Node:
        """CEL never mixes integers with floats, and people write `amount <= 500` all the same."""
        if node.op in MACROS:
            over = self._widened(node.args[0])
            if (element := element_of(self.type_of(over)) or "dyn") == "dyn":
                raise CheckError(f"`{node.op[1:]}` needs a list whose items are of one type, which `{over}` is not")
            inside = self.extended({node.text: element})
            return Node(node.op, (over, inside._widened(node.args[1])), node.text)
        node = node.rebuilt(self._widened)
        if node.op == "in" and node.args[1].op == "list":
            first, *rest = self._alike((node.args[0], *node.args[1].args))
            return Node("in", (first, Node("list", tuple(rest))))
        if node.op == "?:":
            return Node("?:", (node.args[0], *self._alike(node.args[1:])))
        return Node(node.op, self._alike(node.args)) if node.op in (*COMPARISONS, *ARITHMETIC) else node

    def _alike(self, nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        kinds = [self.type_of(node) for node in nodes]
        if "float" not in kinds:
            return nodes
        return tuple(_as_float(node) if kind == "int" else node for node, kind in zip(nodes, kinds, strict=True))

    def _compile(self, source: str, disable_check: bool = False) -> cel.Expression:
        try:
            return self._env.compile(source, disable_check)
        except (RuntimeError, TypeError) as error:
            cause = str(error).splitlines()[0].split("<input>:")[-1].removesuffix(" [INVALID_ARGUMENT]")
            raise CheckError(cause.split(": ", 1)[-1]) from None


def _as_float(node: Node) -> Node:
    return Node("literal", text=f"{node.text}.0") if node.op == "literal" else Node("double", (node,))


def _cel_type(kind: str) -> cel.Type:
    element = element_of(kind)
    return cel.Type.List(_cel_type(element)) if element else _TYPES.get(kind, cel.Type.DYN)


def _functions(calendar: Calendar) -> dict[str, cel.FunctionDecl]:
    spans: list[Callable[..., Any]] = [calendar.days_between]
    shifts: list[Callable[..., Any]] = [calendar.add_days, calendar.add_months, calendar.add_years]
    if calendar.has_business_days:
        spans.append(calendar.business_days_between)
        shifts.append(calendar.add_business_days)
    families: list[tuple[Any, cel.Type, list[cel.Type]]] = [
        (spans, _INT, [_TIME, _TIME]),
        (shifts, _TIME, [_TIME, _INT]),
        ([calendar.day], _TIME, [_STRING]),
        (forms.COUNTS, _INT, [_STRING]),
        (forms.SEARCHES, _INT, [_STRING, _STRING]),
        (forms.TESTS, _BOOL, [_STRING]),
    ]
    return {
        each.__name__: cel.FunctionDecl(each.__name__, [cel.Overload(each.__name__, gives, takes, impl=each)])
        for family, gives, takes in families
        for each in family
    }
