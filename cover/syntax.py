"""CEL expressions as trees. They are decoded from the engine's own parse, so what is gated is what runs."""

import json
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

COMPARISONS = ("<", "<=", "==", "!=", ">=", ">")
ARITHMETIC = ("+", "-", "*", "/", "%")
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "&&": "||", "||": "&&"}
MACROS = (".all", ".exists", ".exists_one", ".filter", ".map")

_LEVELS = (("?:",), ("||",), ("&&",), (*COMPARISONS, "in"), ("+", "-"), ("*", "/", "%"), ("!", "neg"))
_BINDING = {op: level for level, ops in enumerate(_LEVELS) for op in ops}
_OPERATORS = {"_?_:_": "?:", "!_": "!", "-_": "neg", "@in": "in", "_[_]": "[]"}


class CheckError(Exception):
    """An expression that cannot be used as a check."""


class Node(Struct, frozen=True):
    """`op` is an operator, a function, a `.method`, or one of: literal, name, list, map."""

    op: str
    args: tuple["Node", ...] = ()
    text: str = ""  # a literal as JSON, a name, or a macro's variable

    @property
    def value(self) -> Any:
        return json.loads(self.text) if self.op == "literal" else None

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def names(self) -> set[str]:
        """The fields that it reads."""
        if self.op in MACROS:
            return self.args[0].names() | (self.args[1].names() - {self.text})
        return {self.text} if self.op == "name" else set().union(*(arg.names() for arg in self.args))

    def rebuilt(self, change: Callable[["Node"], "Node"]) -> "Node":
        return Node(self.op, tuple(map(change, self.args)), self.text)

    def __str__(self) -> str:
        op, plain = self.op, [str(arg) for arg in self.args]
        level = _BINDING.get(op, len(_LEVELS))
        tight = [
            f"({text})" if _BINDING.get(arg.op, 99) <= level and not arg.op == op in ("&&", "||") else text
            for arg, text in zip(self.args, plain, strict=True)
        ]
        match op:
            case "literal" | "name":
                return self.text
            case "list":
                return f"[{', '.join(plain)}]"
            case "map":
                return "{" + ", ".join(map(": ".join, zip(plain[::2], plain[1::2], strict=True))) + "}"
            case "!" | "neg":
                return ("!" if op == "!" else "-") + tight[0]
            case "?:":
                return "{} ? {} : {}".format(*tight)
            case "[]":
                return f"{tight[0]}[{plain[1]}]"
        if op in _BINDING:
            return f" {op} ".join(tight)
        if op.startswith("."):
            return f"{tight[0]}{op}({', '.join([self.text] * (op in MACROS) + plain[1:])})"
        return f"{op}({', '.join(plain)})"


def literal(value: object) -> Node:
    return Node("literal", text=json.dumps(value, ensure_ascii=False))


def within(when: Node | None, check: Node) -> Node:
    """A predicate as one condition, which the records that it does not apply to meet."""
    return Node("||", (Node("!", (when,)), check)) if when else check


def conditions(node: Node) -> Iterator[Node]:
    """What it joins with and, or, not and if."""
    if node.op in ("&&", "||", "!", "?:"):
        for arg in node.args:
            yield from conditions(arg)
    else:
        yield node


def simplified(node: Node, negated: bool = False) -> Node:
    """With every `!` moved inwards. It is the same condition, since no field is ever NaN."""
    if node.op == "!":
        return simplified(node.args[0], not negated)
    if node.op in ("&&", "||"):
        op = OPPOSITE[node.op] if negated else node.op
        return Node(op, tuple(simplified(arg, negated) for arg in node.args))
    if negated and node.op in COMPARISONS:
        return Node(OPPOSITE[node.op], node.args)
    return Node("!", (node,)) if negated else node


def decode(serialized: bytes) -> Node:
    """From an Any that holds a ParsedExpr. The engine has no classes for it; the numbers are syntax.proto's."""
    return _expression(_message(_message(serialized)[2][0])[2][0])


def _expression(data: bytes) -> Node:
    expr = _message(data)
    if 3 in expr:
        return _constant(_message(expr[3][0]))
    if 4 in expr:
        return Node("name", text=_message(expr[4][0])[1][0].decode())
    if 6 in expr:
        call = _message(expr[6][0])
        function, args = call[2][0].decode(), tuple(map(_expression, call[1] + call[3]))
        if call[1] and f".{function}" in MACROS:  # with the right arguments it would have come as a loop
            raise CheckError(f"`{function}` takes a name and a condition, as in items.{function}(x, x > 0)")
        if not call[1] and function.strip("_") in ("literal", "name", "list", "map", "neg"):  # the tree's own ops
            raise CheckError(f"there is no function {function}")
        if function == "size":
            return Node("size", args)
        return Node(f".{function}" if call[1] else _OPERATORS.get(function, function.strip("_")), args)
    if 7 in expr:
        return Node("list", tuple(map(_expression, _message(expr[7][0])[1])))
    if 8 in expr and not (made := _message(expr[8][0]))[1]:
        return Node("map", tuple(_expression(_message(entry)[part][0]) for entry in made[2] for part in (3, 4)))
    if 9 in expr:
        return _macro(_message(expr[9][0]))
    raise CheckError("it looks into an object, and fields hold only plain values and lists")


def _constant(constant: dict[int, list[Any]]) -> Node:
    match [(kind, values[0]) for kind, values in constant.items()]:
        case [(2, flag)]:
            return literal(bool(flag))
        case [(3, number)]:
            return literal(number - 2**64 if number >= 2**63 else number)
        case [(5, bits)]:
            return literal(struct.unpack("<d", bits)[0])
        case [(6, text)]:
            return literal(text.decode())
    raise CheckError("it uses null, bytes or an unsigned number; a null field escalates without any test for it")


def _macro(loop: dict[int, list[Any]]) -> Node:
    """Macros reach us as the loops that they stand for."""
    variable, (over, start, step) = loop[1][0].decode(), (_expression(loop[part][0]) for part in (2, 4, 6))
    if step.op in ("&&", "||"):
        return Node(".all" if step.op == "&&" else ".exists", (over, step.args[1]), variable)
    if step.op == "+":
        return Node(".map", (over, step.args[1].args[0]), variable)
    if start.op == "literal":
        return Node(".exists_one", (over, step.args[0]), variable)
    kept = Node(".filter", (over, step.args[0]), variable)
    added = step.args[1].args[1].args[0]
    return kept if added == Node("name", text=variable) else Node(".map", (kept, added), variable)


def _message(data: bytes) -> defaultdict[int, list[Any]]:
    """A protobuf message's values, by field number."""
    fields: defaultdict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        number, at = (8, at) if tag & 7 == 1 else _varint(data, at)
        fields[tag >> 3].append(data[at : at + number] if tag & 7 else number)
        at += number if tag & 7 else 0
    return fields


def _varint(data: bytes, start: int) -> tuple[int, int]:
    end = next(at for at in range(start, len(data)) if data[at] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(data[start:end])), end
